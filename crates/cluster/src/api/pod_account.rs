//! The account of the pod that the program runs in. Only `agent --in-cluster` asks for it.

use std::path::Path;

use serde_json::json;

/// `folder` has the account's `token` and `ca.crt`. The error is a message.
pub(super) async fn load(folder: &Path) -> Result<kube::Config, String> {
    let variable = |name| std::env::var(name).map_err(|_| format!("{name} is not set, as it would be in a pod"));
    let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let kubeconfig = json!({
        "current-context": "pod",
        "contexts": [{"name": "pod", "context": {"cluster": "pod", "user": "pod"}}],
        "clusters": [{"name": "pod", "cluster": {"server": format!("https://{host}:{port}"), "certificate-authority": folder.join("ca.crt").to_string_lossy()}}],
        "users": [{"name": "pod", "user": {"tokenFile": folder.join("token").to_string_lossy()}}],
    });
    let unusable = |error: &dyn std::fmt::Display| format!("cannot use the account in {}: {error}", folder.display());
    let kubeconfig = serde_json::from_value(kubeconfig).map_err(|error| unusable(&error))?;
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await;
    let mut config = config.map_err(|error| unusable(&error))?;
    // A proxy in the pod's variables is for the way out of the cluster.
    config.proxy_url = None;
    Ok(config)
}
