use crate::arc::metrics;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// Metrics are on, and `listenerMetrics` would crash the listener: a repeated label as it starts, and buckets that do
    /// not rise, or a histogram's label `le`, at the first job.
    ///
    /// ```yaml
    /// controller: {install: true, metrics: {enabled: true}}
    /// defaults: {listenerMetrics: {gauges: {gha_idle_runners: {labels: [name, name]}}}}
    /// ```
    "listener-crash", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let written = set.fields().listener_metrics();
    if platform.has_metrics {
        for (at, fault, cure) in metrics::crashes(written) {
            report.at(&at.origin, format!("{fault}, which crashes the listener"), cure);
        }
    }
}
