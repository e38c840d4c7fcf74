use crate::arc::LISTENER_CONTAINER;
use crate::resolve::{RUNNER, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// The container `runner` or `listener` was unset. ARC looks for exactly those names.
    ///
    /// ```yaml
    /// defaults: {unset: [containers.runner]}
    /// ```
    "missing-container", Fixed, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    for (pod, name) in [(&set.pod, RUNNER), (&set.listener, LISTENER_CONTAINER)] {
        if !pod.containers.iter().any(|container| container.name() == name) {
            report.at(
                &set.origin,
                format!("the pod has no container `{name}`"),
                "unset the container's fields, not the container",
            );
        }
    }
}
