//! What Argo CD needs: health checks and ignore rules, an Application, and the repo-server's set-up.

mod application;
mod config;
mod plugin;

pub use application::Application;
pub use config::config;
pub use plugin::{RepoServer, legacy_plugin, sidecar_plugin};

use crate::yaml::{Node, node};

/// The name of the config management plugin, and of what the set-up adds to the repo-server.
const PLUGIN: &str = "runner-fleet";

/// A patch for `argocd-cm`. Argo CD reads only a ConfigMap that has this label.
///
/// No patch has an `apiVersion`, so that kubectl refuses to apply it. That would remove all that the patch leaves out.
fn settings(namespace: &str, data: Node) -> Node {
    node!({
        "kind": "ConfigMap",
        "metadata": {"name": "argocd-cm", "namespace": namespace, "labels": {"app.kubernetes.io/part-of": "argocd"}},
        "data": data,
    })
}
