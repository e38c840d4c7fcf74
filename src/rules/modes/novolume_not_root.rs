use crate::api::ContainerMode;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A `kubernetes-novolume` runner does not run as root. GitHub's manual requires that, for the hooks to copy files
    /// to and from job pods; the preset, like the chart, leaves the decision to you.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes-novolume}
    /// ```
    "novolume-not-root", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(container), ContainerMode::KubernetesNovolume) = (set.container(), set.mode()) else {
        return;
    };
    if set.pod.user_of(container).as_int() != Some(0) {
        let help = "give `containers.runner` `securityContext: {runAsUser: 0}`";
        report.at(&set.fields().mode().origin, "in this mode the runner must run as root", help);
    }
}
