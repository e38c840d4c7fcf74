use crate::api::ContainerMode;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A `kubernetes-novolume` runner does not run as root. GitHub's manual requires that, for the hooks to copy files
    /// to and from job pods; the preset, like the chart, leaves the decision to you.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes-novolume}
    /// ```
    "novolume-not-root", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (Some(container), ContainerMode::KubernetesNovolume) = (runner.container(), runner.mode()) else {
        return;
    };
    if runner.pod.user_of(container).as_int() != Some(0) {
        let help = "give `containers.runner` `securityContext: {runAsUser: 0}` and `env: {RUNNER_ALLOW_RUNASROOT: 1}`";
        report.at(&runner.tree["containerMode"].origin, "in this mode the runner must run as root", help);
    }
}
