use crate::arc::Feature;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// On ARC 0.11, metrics are on and a set has had its `listenerMetrics` unset. Its listener crashes.
    ///
    /// ```yaml
    /// arcVersion: 0.11.0
    /// controller: {metrics: {enabled: true}}
    /// defaults: {unset: [listenerMetrics]}
    /// ```
    "listener-without-metrics", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let needs_them =
        platform.version.has(Feature::ListenerMetrics) && !platform.version.has(Feature::DefaultListenerMetrics);
    if needs_them && platform.has_metrics && set.fields().listener_metrics().is_empty() {
        report.at(
            &set.origin,
            "this version's listener crashes without `listenerMetrics`",
            "stop unsetting it, or turn metrics off",
        );
    }
}
