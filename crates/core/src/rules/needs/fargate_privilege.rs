use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A pod is marked for EKS Fargate and has a privileged container, such as a Docker daemon. Fargate refuses those.
    ///
    /// ```yaml
    /// defaults: {containerMode: dind, pod: {labels: {eks.amazonaws.com/fargate-profile: ci}}}
    /// ```
    "fargate-privilege", Warn, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let selected =
        pod.spec().node_selector().get("eks.amazonaws.com/compute-type").filter(|value| value.text() == "fargate");
    let Some(mark) = pod.labels.get("eks.amazonaws.com/fargate-profile").or(selected) else { return };
    if let Some(container) = pod.all_containers().find(|container| container.fields().is_privileged()) {
        let help = "run it on a node group, or use `containerMode: kubernetes-novolume`";
        report.at(&mark.origin, format!("Fargate refuses the privileged container `{}`", container.name()), help);
    }
}
