//! The two ways to give the repo-server this program. Each is a set of partial objects, to apply over Argo CD's.

use super::PLUGIN;
use crate::yaml::{self, Node, Style, node};

/// Where the image has the program.
const PROGRAM: &str = "/runner-fleet";

/// kustomize's legacy plugin convention: it needs `--enable-alpha-plugins` but no `--enable-exec`.
pub fn legacy_plugin(namespace: &str, image: &str) -> Vec<Node> {
    const PLUGIN_HOME: &str = "/kustomize-plugins";
    let mount =
        |read_only: bool| node!([{"name": PLUGIN, "mountPath": PLUGIN_HOME, "readOnly": (read_only.then_some(true))}]);
    let pod = node!({
        "initContainers": [{
            "name": PLUGIN,
            "image": image,
            "command": [PROGRAM, "install-plugin", PLUGIN_HOME],
            "securityContext": (confined()),
            "volumeMounts": (mount(false)),
        }],
        "containers": [{
            "name": "argocd-repo-server",
            "env": [{"name": "KUSTOMIZE_PLUGIN_HOME", "value": PLUGIN_HOME}],
            "volumeMounts": (mount(true)),
        }],
        "volumes": [{"name": PLUGIN, "emptyDir": {}}],
    });
    vec![
        super::settings(namespace, node!({"kustomize.buildOptions": "--enable-alpha-plugins"})),
        repo_server(namespace, pod),
    ]
}

/// A config management plugin. It has no discovery rule, so only an Application that names it uses it.
pub fn sidecar_plugin(namespace: &str, image: &str) -> Vec<Node> {
    const CONFIG: &str = "runner-fleet-plugin";
    const TMP: &str = "runner-fleet-tmp";
    let plugin = node!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ConfigManagementPlugin",
        "metadata": {"name": PLUGIN},
        "spec": {"generate": {"command": [PROGRAM, "render", "."]}},
    });
    let config_map = node!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": CONFIG, "namespace": namespace},
        "data": {"plugin.yaml": (yaml::to_yaml(&plugin, Style::Ordered))},
    });
    let pod = node!({
        "containers": [{
            "name": PLUGIN,
            "image": image,
            "command": ["/var/run/argocd/argocd-cmp-server"],
            "securityContext": (confined()),
            "volumeMounts": [
                {"name": "var-files", "mountPath": "/var/run/argocd"},
                {"name": "plugins", "mountPath": "/home/argocd/cmp-server/plugins"},
                {"name": CONFIG, "mountPath": "/home/argocd/cmp-server/config/plugin.yaml", "subPath": "plugin.yaml"},
                {"name": TMP, "mountPath": "/tmp"},
            ],
        }],
        "volumes": [{"name": CONFIG, "configMap": {"name": CONFIG}}, {"name": TMP, "emptyDir": {}}],
    });
    vec![config_map, repo_server(namespace, pod)]
}

/// As Argo CD's own user, which a sidecar has to be to share its socket.
fn confined() -> Node {
    node!({
        "runAsNonRoot": true,
        "runAsUser": 999,
        "readOnlyRootFilesystem": true,
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

fn repo_server(namespace: &str, pod: Node) -> Node {
    node!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "argocd-repo-server", "namespace": namespace},
        "spec": {"template": {"spec": pod}},
    })
}
