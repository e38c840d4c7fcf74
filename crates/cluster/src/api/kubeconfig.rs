//! Which server to talk to, and as whom. It never falls back on a pod's account: a tool that deletes must be told.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

/// The error is a message.
pub(super) async fn load(file: Option<&Path>, context: Option<&str>) -> Result<kube::Config, String> {
    let kubeconfig = read(file).map_err(explained)?;
    let names_proxy = names_proxy(&kubeconfig, context);
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(explained)?;
    // Like kubectl, send nothing for this machine to the proxy in `HTTPS_PROXY`.
    if !names_proxy && config.cluster_url.host().is_some_and(is_loopback) {
        config.proxy_url = None;
    }
    Ok(config)
}

/// Like kubectl, it passes over the files in `KUBECONFIG` that do not exist, if any does.
fn read(file: Option<&Path>) -> Result<Kubeconfig, KubeconfigError> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let listed: Vec<PathBuf> = std::env::split_paths(&listed).filter(|path| path.exists()).collect();
    match file {
        Some(file) => Kubeconfig::read_from(file),
        None if listed.is_empty() => Kubeconfig::read(),
        None => listed.iter().try_fold(Kubeconfig::default(), |all, file| all.merge(Kubeconfig::read_from(file)?)),
    }
}

fn names_proxy(kubeconfig: &Kubeconfig, context: Option<&str>) -> bool {
    let proxy = || {
        let name = context.or(kubeconfig.current_context.as_deref())?;
        let context = kubeconfig.contexts.iter().find(|context| context.name == name)?.context.as_ref()?;
        let cluster = kubeconfig.clusters.iter().find(|cluster| cluster.name == context.cluster)?;
        cluster.cluster.as_ref()?.proxy_url.as_ref()
    };
    proxy().is_some_and(|url| !url.is_empty())
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn explained(error: KubeconfigError) -> String {
    match error {
        // A parser's message quotes the line, which may be a token.
        KubeconfigError::Parse(_) => "the kubeconfig is malformed".to_owned(),
        KubeconfigError::ParseNoProxy(_) => {
            "`NO_PROXY` has an entry that is empty or malformed: remove it, or the comma at its end".to_owned()
        }
        other => format!("cannot use the kubeconfig: {other}"),
    }
}
