use std::collections::HashMap;

use crate::resolve::{Fleet, Listen};
use crate::rules::{Report, rule};

rule! {
    /// Two of the controller's servers have one port. It cannot bind the second, and exits.
    ///
    /// ```yaml
    /// controller: {install: true, metrics: {enabled: true}, pprof: {addr: ":8080"}}
    /// ```
    "port-clash", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let (settings, written) = (&fleet.spec.controller, fleet.written().controller());
    if !settings.install {
        return;
    }
    let servers = [
        ("metrics", written.metrics().controller_manager_addr(), settings.metrics.enabled.then_some(":8080")),
        ("profiling", &written.pprof()["addr"], Some("")),
        ("probes", written.flags().health_probe_bind_address(), Some("")),
    ];
    let mut taken = HashMap::new();
    for (purpose, address, default) in servers {
        let port = default.and_then(|default| Listen(address.as_str().unwrap_or(default)).port());
        if let Some(port) = port
            && let Some(other) = taken.insert(port, purpose)
        {
            report.at(
                &address.origin,
                format!("the controller serves {other} on port {port} already"),
                "choose another port",
            );
        }
    }
}
