use crate::arc::metrics;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A metric has a label that differs for each branch and pull request. The listener never forgets a series, so its
    /// memory and Prometheus' grow without bound.
    ///
    /// ```yaml
    /// defaults: {listenerMetrics: {counters: {gha_started_jobs_total: {labels: [job_workflow_ref]}}}}
    /// checks: {unbounded-metric: warn}
    /// ```
    "unbounded-metric", Advice, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let labels = metrics::each(set.fields().listener_metrics()).flat_map(|(.., metric)| metric["labels"].items());
    for label in labels.filter(|label| matches!(label.text(), "job_workflow_ref" | "job_workflow_target")) {
        let message = format!("`{}` makes a new series for each branch and pull request", label.text());
        report.at(&label.origin, message, "write `job_workflow_name` or `job_name`");
    }
}
