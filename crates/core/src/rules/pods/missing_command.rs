use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner container has GitHub's image and no command. That image has no entry point, so the pod exits at once
    /// and jobs stay queued.
    ///
    /// ```yaml
    /// defaults: {unset: [containers.runner.command]}
    /// ```
    "missing-command", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(container) = set.container() else { return };
    if container.has_githubs_image() && container.fields().command().is_empty() && container.fields().args().is_empty()
    {
        report.at(
            &container.fields().command().origin,
            "the runner has no command",
            "keep the preset's: `command: [/home/runner/run.sh]`",
        );
    }
}
