use crate::resolve::{Fleet, RUNNER, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The runner container has GitHub's image and no command. That image has no entry point, so the pod exits at once
    /// and jobs stay queued.
    ///
    /// ```yaml
    /// defaults: {unset: [containers.runner.command]}
    /// ```
    "missing-command", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(container) = runner.pod.container(RUNNER) else { return };
    if container["image"].text().contains("actions/actions-runner")
        && container["command"].is_empty()
        && container["args"].is_empty()
    {
        report.at(
            &container["command"].origin,
            "the runner has no command",
            "keep the preset's: `command: [/home/runner/run.sh]`",
        );
    }
}
