use super::job_pod_name::{ALWAYS_COLLIDES, HELP};
use super::{Report, rule};
use crate::resolve::{Fleet, Runner};

rule! {
    /// A kubernetes-mode set's name has 40 characters or more. All its job pods get one name, so only one job can run
    /// at a time and the others fail.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, name: a-name-that-leaves-no-room-for-any-suffix}
    /// ```
    "job-pod-collision", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if runner.mode().is_kubernetes() && runner.name.len() >= ALWAYS_COLLIDES {
        report.at(
            &runner.tree["name"].origin,
            format!("the job pods of `{}` all get the same name", runner.name),
            HELP,
        );
    }
}
