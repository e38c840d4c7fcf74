use crate::arc::LISTENER_CONTAINER;
use crate::resolve::{Fleet, RUNNER, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The container `runner` or `listener` was unset. ARC looks for exactly those names.
    ///
    /// ```yaml
    /// defaults: {unset: [containers.runner]}
    /// ```
    "missing-container", Fixed, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    for (pod, name) in [(&runner.pod, RUNNER), (&runner.listener, LISTENER_CONTAINER)] {
        if !pod.containers.iter().any(|container| container.name() == name) {
            report.at(
                &runner.origin,
                format!("the pod has no container `{name}`"),
                "unset the container's fields, not the container",
            );
        }
    }
}
