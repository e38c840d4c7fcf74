use crate::arc::Feature;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// On ARC 0.11, metrics are on and a set has had its `listenerMetrics` unset. Its listener crashes.
    ///
    /// ```yaml
    /// arcVersion: 0.11.0
    /// controller: {metrics: {enabled: true}}
    /// defaults: {unset: [listenerMetrics]}
    /// ```
    "listener-without-metrics", Error, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let needs_them = fleet.version.has(Feature::ListenerMetrics) && !fleet.version.has(Feature::DefaultListenerMetrics);
    if needs_them && fleet.spec.controller.metrics.enabled && runner.tree["listenerMetrics"].is_empty() {
        report.at(
            &runner.origin,
            "this version's listener crashes without `listenerMetrics`",
            "stop unsetting it, or turn metrics off",
        );
    }
}
