use crate::arc::metrics;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// Metrics are on, and `listenerMetrics` would crash the listener: a repeated label as it starts, and buckets that do
    /// not rise, or a histogram's label `le`, at the first job.
    ///
    /// ```yaml
    /// controller: {install: true, metrics: {enabled: true}}
    /// defaults: {listenerMetrics: {gauges: {gha_idle_runners: {labels: [name, name]}}}}
    /// ```
    "listener-crash", Error, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let written = &runner.tree["listenerMetrics"];
    if fleet.spec.controller.metrics.enabled && !written.origin.is_built_in() {
        for (at, fault, cure) in metrics::crashes(written) {
            report.at(&at.origin, format!("{fault}, which crashes the listener"), cure);
        }
    }
}
