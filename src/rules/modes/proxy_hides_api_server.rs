use std::net::IpAddr;

use crate::arc::Proxy;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A kubernetes-mode runner has a proxy, and nothing in `noProxy` can be the API server. The hooks reach it by
    /// its address, so every job would fail to start its pod.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   proxy: {https: {url: "http://proxy.example.com:3128"}}
    /// ```
    "proxy-hides-api-server", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Ok(Some(proxy)), true) = (set.fields().proxy().to_typed::<Option<Proxy>>(), set.mode().is_kubernetes()) else {
        return;
    };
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
            &set.fields().proxy().origin,
            "the container hooks would reach the API server through the proxy",
            help,
        );
    }
}
