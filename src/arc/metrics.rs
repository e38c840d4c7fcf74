//! The listener metrics that a set gets when metrics are on and it names none.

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
    let labelled = |own: &[&str]| {
        let labels = ["enterprise", "organization", "repository"].iter().chain(own).copied();
        node!({"labels": (Node::from_iter(labels))})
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
