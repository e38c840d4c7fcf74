use super::{Report, rule};
use crate::resolve::{Fleet, Runner};

rule! {
    /// A kubernetes-mode set's name has 36 to 39 characters. A job pod is named after the first 54 characters of its
    /// runner pod's name, which then hold only part of what makes that unique.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, name: a-name-that-is-just-a-little-too-long}
    /// ```
    "job-pod-name", Warn, Runner
}

pub(super) const MAY_COLLIDE: usize = 36;
pub(super) const ALWAYS_COLLIDES: usize = 40;
pub(super) const HELP: &str =
    "shorten `name` to 35 characters; `runner-fleet plan` shows the safe steps for a live set";

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if runner.mode().is_kubernetes() && (MAY_COLLIDE..ALWAYS_COLLIDES).contains(&runner.name.len()) {
        report.at(
            &runner.tree["name"].origin,
            format!("the job pods of `{}` may get the same name", runner.name),
            HELP,
        );
    }
}
