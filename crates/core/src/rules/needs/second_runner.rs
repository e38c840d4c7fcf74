use crate::arc::RUNNER_HOME;
use crate::resolve::{RUNNER, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container with another name than `runner` starts the runner. ARC registers only `runner`, so this one fails,
    /// and the preset's takes the jobs.
    ///
    /// ```yaml
    /// defaults: {containers: {mine: {image: "example.com/runner:7", command: [/home/runner/run.sh]}}}
    /// ```
    "second-runner", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    for container in set.pod.all_containers().filter(|container| container.name() != RUNNER) {
        if container
            .start_script()
            .is_some_and(|script| script.starts_with(RUNNER_HOME) || container.has_githubs_image())
        {
            let message = format!("`{}` starts the runner, but only `{RUNNER}` gets a registration", container.name());
            report.at(&container.origin, message, format!("call this container `{RUNNER}`"));
        }
    }
}
