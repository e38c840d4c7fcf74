use std::collections::HashMap;

use crate::resolve::{Fleet, Listen};
use crate::rules::{Report, rule};
use crate::view::ControllerFields;

rule! {
    /// Two of the controller's servers have one port. It cannot bind the second, and exits.
    ///
    /// ```yaml
    /// controller: {install: true, metrics: {enabled: true}, pprof: {addr: ":8080"}}
    /// ```
    "port-clash", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let (settings, written) = (&fleet.spec.controller, fleet.written().controller().0);
    let servers = [
        (
            "metrics",
            ControllerFields(written).metrics().controller_manager_addr(),
            settings.metrics.enabled.then_some(":8080"),
        ),
        ("profiling", &ControllerFields(written).pprof()["addr"], Some("")),
        ("probes", ControllerFields(written).flags().health_probe_bind_address(), Some("")),
    ];
    let mut taken = HashMap::new();
    if settings.install {
        for (purpose, address, default) in servers.into_iter() {
            let Some(port) = default.and_then(|default| Listen(address.as_str().unwrap_or(default)).port()) else {
                continue;
            };
            if let Some(other) = taken.insert(port, purpose) {
                report.at(
                    &address.origin,
                    format!("the controller serves {other} on port {port} already"),
                    "choose another port",
                );
            }
        }
    }
}
