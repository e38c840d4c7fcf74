use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A dind runner has a proxy, and its daemon has none. The controller gives the proxy to the runner container only,
    /// so image pulls would go direct.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: dind
    ///   proxy: {https: {url: "http://proxy.example.com:3128"}}
    /// ```
    "dind-without-proxy", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(daemon) = set.daemon() else { return };
    let proxy = set.fields().proxy();
    let is_configured = daemon["env"].keys().any(|name| name.eq_ignore_ascii_case("https_proxy"))
        || daemon.has("envFrom")
        || set.fields().dind().daemon().has("proxies");
    if (proxy.has("http") || proxy.has("https")) && !is_configured {
        let help = "set `HTTPS_PROXY` and `NO_PROXY` in `containers.dind.env`, or `proxies` in `dind.daemon`";
        report.at(&proxy.origin, "the Docker daemon does not get this proxy", help);
    }
}
