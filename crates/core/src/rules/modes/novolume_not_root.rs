use crate::api::ContainerMode;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A `kubernetes-novolume` runner does not run as root, which GitHub's manual asks for. With the hooks 0.8.1 that is
    /// needless: on a node, script and container steps ran as user 1001, in a job that made files as root.
    ///
    /// ```yaml
    /// checks: {novolume-not-root: warn}
    /// defaults: {containerMode: kubernetes-novolume}
    /// ```
    "novolume-not-root", Ignore, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(container), ContainerMode::KubernetesNovolume) = (set.container(), set.mode()) else {
        return;
    };
    if set.pod.user_of(container).as_int() != Some(0) {
        let help = "give `containers.runner` `securityContext: {runAsUser: 0}`";
        report.at(&set.fields().mode().origin, "this runner is not root", help);
    }
}
