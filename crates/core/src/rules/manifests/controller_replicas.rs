use crate::arc::ControllerPod;
use crate::resolve::PodRole;
use crate::rules::{Manifests, Report, rule};

rule! {
    /// The controller has more than one replica and no leader election, so each replica makes runners for the same jobs.
    ///
    /// ```yaml kustomization
    /// generators: [fleet.yaml]
    /// replicas: [{name: arc-gha-rs-controller, count: 2}]
    /// ```
    "controller-replicas", Error, Manifests
}

fn check(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    for (_, deployment) in manifests.workloads(PodRole::Controller) {
        let replicas = &deployment["spec"]["replicas"];
        let elects =
            ControllerPod::of_deployment(deployment).flag("enable-leader-election").any(|value| value != "false");
        if replicas.as_int().is_some_and(|count| count > 1) && !elects {
            let help = "write `controller.replicas` in the fleet instead, which turns leader election on";
            report.at(&replicas.origin, "these replicas of the controller elect no leader", help);
        }
    }
}
