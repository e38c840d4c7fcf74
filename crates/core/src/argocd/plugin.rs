//! The two ways to give the repo-server this program. Each is a set of partial objects, to patch Argo CD's with.

use super::PLUGIN;
use crate::yaml::{self, Node, Style, node};

/// Where the image has the program.
const PROGRAM: &str = "/runner-fleet";

/// Where Argo CD's repo-server runs.
pub struct RepoServer<'a> {
    pub namespace: &'a str,
    /// If Argo CD's Helm chart installed it.
    pub helm_release: Option<&'a str>,
}

impl RepoServer<'_> {
    fn deployment(&self) -> String {
        match self.helm_release {
            None => "argocd-repo-server".to_owned(),
            Some(release) if release.contains("argocd") => format!("{release}-repo-server"),
            Some(release) => format!("{release}-argocd-repo-server"),
        }
    }

    fn container(&self) -> &'static str {
        if self.helm_release.is_some() { "repo-server" } else { "argocd-repo-server" }
    }

    /// Like that for `argocd-cm`, it has no `apiVersion`.
    fn patch(&self, pod: Node) -> Node {
        node!({
            "kind": "Deployment",
            "metadata": {"name": (self.deployment()), "namespace": (self.namespace)},
            "spec": {"template": {"spec": pod}},
        })
    }
}

/// kustomize's legacy plugin convention: it needs `--enable-alpha-plugins` but no `--enable-exec`.
///
/// The setting is one line, so a patch has to repeat the `build_options` that it holds already.
pub fn legacy_plugin(server: &RepoServer<'_>, image: &str, build_options: &str) -> [Node; 2] {
    const FLAG: &str = "--enable-alpha-plugins";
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
            "name": (server.container()),
            "env": [{"name": "KUSTOMIZE_PLUGIN_HOME", "value": PLUGIN_HOME}],
            "volumeMounts": (mount(true)),
        }],
        "volumes": [{"name": PLUGIN, "emptyDir": {}}],
    });
    let options: Vec<_> = build_options.split_whitespace().filter(|option| *option != FLAG).chain([FLAG]).collect();
    [super::settings(server.namespace, node!({"kustomize.buildOptions": (options.join(" "))})), server.patch(pod)]
}

/// A config management plugin. It has no discovery rule, so only an Application that names it uses it.
///
/// Our image has no kustomize, so an init container copies the one in `argocd_image`.
pub fn sidecar_plugin(server: &RepoServer<'_>, image: &str, argocd_image: &str) -> [Node; 2] {
    const CONFIG: &str = "runner-fleet-plugin";
    const TMP: &str = "runner-fleet-tmp";
    const TOOLS: &str = "runner-fleet-tools";
    const TOOLS_FOLDER: &str = "/runner-fleet-tools";
    let plugin = node!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ConfigManagementPlugin",
        "metadata": {"name": PLUGIN},
        "spec": {"generate": {"command": [PROGRAM, "render", "."]}},
    });
    let config_map = node!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": CONFIG, "namespace": (server.namespace)},
        "data": {"plugin.yaml": (yaml::to_yaml(&plugin, Style::Ordered))},
    });
    let pod = node!({
        "initContainers": [{
            "name": "runner-fleet-kustomize",
            "image": argocd_image,
            "command": ["cp", "/usr/local/bin/kustomize", TOOLS_FOLDER],
            "securityContext": (confined()),
            "volumeMounts": [{"name": TOOLS, "mountPath": TOOLS_FOLDER}],
        }],
        "containers": [{
            "name": PLUGIN,
            "image": image,
            "command": ["/var/run/argocd/argocd-cmp-server"],
            "env": [{"name": "PATH", "value": TOOLS_FOLDER}],
            "securityContext": (confined()),
            "volumeMounts": [
                {"name": "var-files", "mountPath": "/var/run/argocd"},
                {"name": "plugins", "mountPath": "/home/argocd/cmp-server/plugins"},
                {"name": CONFIG, "mountPath": "/home/argocd/cmp-server/config/plugin.yaml", "subPath": "plugin.yaml"},
                {"name": TMP, "mountPath": "/tmp"},
                {"name": TOOLS, "mountPath": TOOLS_FOLDER, "readOnly": true},
            ],
        }],
        "volumes": [{"name": CONFIG, "configMap": {"name": CONFIG}}, {"name": TMP, "emptyDir": {}}, {"name": TOOLS, "emptyDir": {}}],
    });
    [config_map, server.patch(pod)]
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
