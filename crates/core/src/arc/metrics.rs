//! The listener's metrics: those that it has, those that a set gets unasked, and what crashes it.

use std::collections::HashSet;

use crate::yaml::{Node, node};

const GAUGES: [&str; 8] = [
    "gha_assigned_jobs",
    "gha_busy_runners",
    "gha_desired_runners",
    "gha_idle_runners",
    "gha_max_runners",
    "gha_min_runners",
    "gha_registered_runners",
    "gha_running_jobs",
];

/// Every metric that a listener has, with the labels that all versions from 0.11 know.
pub fn defaults() -> Node {
    let labelled = |extra: &[&str]| {
        let labels = ["enterprise", "organization", "repository"].iter().chain(extra).copied();
        node!({"labels": (labels.into_iter().collect::<Node>())})
    };
    let started = labelled(&["job_name", "event_name"]);
    let completed = labelled(&["job_name", "event_name", "job_result"]);
    let gauge = labelled(&["name", "namespace"]);
    node!({
        "counters": {"gha_started_jobs_total": (&started), "gha_completed_jobs_total": (&completed)},
        "gauges": (Node::map(GAUGES.map(|name| (name.into(), gauge.clone())))),
        "histograms": {"gha_job_startup_duration_seconds": started, "gha_job_execution_duration_seconds": completed},
    })
}

pub struct Known {
    /// Its field of `listenerMetrics`.
    pub section: &'static str,
    pub name: &'static str,
    has_result: bool,
}

impl Known {
    pub fn labels(&self) -> impl Iterator<Item = &'static str> {
        let own: &[_] = match self.section {
            "gauges" => &["name", "namespace"],
            _ => &["job_name", "job_workflow_ref", "job_workflow_name", "job_workflow_target", "event_name"],
        };
        let all = ["enterprise", "organization", "repository"].into_iter().chain(own.iter().copied());
        all.chain(self.has_result.then_some("job_result"))
    }
}

pub fn known() -> impl Iterator<Item = Known> {
    let of_jobs = [
        ("counters", "gha_started_jobs_total", false),
        ("counters", "gha_completed_jobs_total", true),
        ("histograms", "gha_job_startup_duration_seconds", false),
        ("histograms", "gha_job_execution_duration_seconds", true),
    ];
    let all = of_jobs.into_iter().chain(GAUGES.map(|name| ("gauges", name, false)));
    all.map(|(section, name, has_result)| Known { section, name, has_result })
}

/// The section, name and settings of each metric in a `listenerMetrics`.
pub fn each(written: &Node) -> impl Iterator<Item = (&str, &str, &Node)> {
    let sections = written.entries();
    sections.flat_map(|(section, own)| own.entries().map(|(name, metric)| (section.as_str(), name.as_str(), metric)))
}

/// What in a `listenerMetrics` makes Prometheus' library panic: the place, the fault and its cure.
pub fn crashes(written: &Node) -> Vec<(&Node, &'static str, &'static str)> {
    let mut crashes = Vec::new();
    let is_registered = |section, name| known().any(|known| (known.section, known.name) == (section, name));
    for (section, _, metric) in each(written).filter(|(section, name, _)| is_registered(*section, *name)) {
        let mut seen = HashSet::new();
        for label in metric["labels"].items() {
            if !seen.insert(label.text()) {
                crashes.push((label, "this label is repeated", "remove it"));
            } else if label.text().is_empty() || section == "histograms" && label.text() == "le" {
                crashes.push((label, "Prometheus does not allow this label", "remove it"));
            }
        }
        let bound = |bucket: &Node| bucket.to_typed::<f64>().ok();
        if metric["buckets"].items().array_windows().any(|[lower, upper]| bound(lower) >= bound(upper)) {
            crashes.push((&metric["buckets"], "these buckets do not rise", "write each once, the smallest first"));
        }
    }
    crashes
}
