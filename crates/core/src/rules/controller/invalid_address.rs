use crate::resolve::{Fleet, Listen};
use crate::rules::{Report, rule};

rule! {
    /// An address for metrics, profiling or probes has no port.
    ///
    /// ```yaml
    /// controller:
    ///   install: true
    ///   metrics: {enabled: true, listenerAddr: "8080"}
    /// ```
    "invalid-address", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let controller = fleet.written().controller();
    let metrics = controller.metrics();
    // `0`, or nothing, turns one of the two metrics servers off.
    let servers = [metrics.controller_manager_addr(), metrics.listener_addr()]
        .into_iter()
        .filter(|address| !matches!(address.text(), "0" | ""));
    for address in servers.chain([&controller.pprof()["addr"], controller.flags().health_probe_bind_address()]) {
        if address.as_str().is_some_and(|address| Listen(address).port().is_none()) {
            report.at(
                &address.origin,
                "this is not an address to listen on",
                "write a colon and a port, in quotes: \":8080\"",
            );
        }
    }
}
