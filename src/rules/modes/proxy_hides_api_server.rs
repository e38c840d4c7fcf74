use std::net::IpAddr;

use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A kubernetes-mode runner has a proxy, and nothing in `noProxy` can be the API server. The hooks reach it by
    /// its address, so every job would fail to start its pod.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   proxy: {https: {url: "http://proxy.example.com:3128"}}
    /// ```
    "proxy-hides-api-server", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (Some(proxy), true) = (&runner.settings.proxy, runner.mode().is_kubernetes()) else { return };
    let may_be_api_server = |entry: &str| {
        let address = entry.split('/').next().unwrap_or_default().trim_end_matches(":443");
        address.parse::<IpAddr>().is_ok_and(|address| !address.is_loopback())
            || entry == "*"
            || entry.contains("KUBERNETES_SERVICE_HOST")
            || entry.starts_with("kubernetes")
            || entry.ends_with("svc")
            || entry.ends_with("cluster.local")
    };
    let has_server = proxy.http.is_some() || proxy.https.is_some();
    if has_server && !proxy.no_proxy.iter().flat_map(|entry| entry.split(',')).map(str::trim).any(may_be_api_server) {
        let help = "add its address, from `kubectl get service kubernetes -n default`, and `.svc` to `proxy.noProxy`";
        report.at(
            &runner.tree["proxy"].origin,
            "the container hooks would reach the API server through the proxy",
            help,
        );
    }
}
