use crate::api::ContainerMode;
use crate::resolve::view::Toleration;
use crate::resolve::{Pod, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// In `kubernetes` mode a job pod selects nodes that its runner does not, or lacks one of its tolerations. The hooks
    /// put it on the runner's node to share the work volume, also with `ACTIONS_RUNNER_USE_KUBE_SCHEDULER`, unless
    /// `job.pod.affinity` then takes the place of theirs.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {pod: {nodeSelector: {pool: gpu}}}
    /// ```
    "job-placement", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(job), ContainerMode::Kubernetes) = (&set.job, set.mode()) else { return };
    let Some(container) = set.container() else { return };
    let variable = container.variable("ACTIONS_RUNNER_USE_KUBE_SCHEDULER");
    let is_scheduled = variable.value().text() == "true" || !variable.source().is_null();
    // In another image the hooks may be of a version that leaves the choice to the scheduler.
    if is_scheduled && (!job.spec().affinity().0.is_empty() || !container.has_githubs_image()) {
        return;
    }
    for (label, value) in job.spec().node_selector().entries() {
        if set.pod.spec().node_selector()[label] != *value {
            let help =
                "give `pod.nodeSelector` the same label, or use `kubernetes-novolume`, whose job pods run anywhere";
            report.at(
                &value.origin,
                format!("job pods run on their runner's node, which need not have this `{label}`"),
                help,
            );
        }
    }
    for toleration in tolerations(&set.pod).filter(|own| !tolerations(job).any(|other| covers(other, *own))) {
        // A pod that is given its node passes the scheduler by. Kubernetes tolerates its own taints unasked.
        let is_needed = match toleration.effect().text() {
            "NoExecute" => true,
            "PreferNoSchedule" => false,
            _ => is_scheduled,
        };
        if is_needed && !toleration.key().text().starts_with("node.kubernetes.io/") {
            let message = "job pods run on their runner's node, and do not tolerate this taint";
            report.at(&toleration.0.origin, message, "write the same in `job.pod.tolerations`");
        }
    }
}

fn tolerations(pod: &Pod) -> impl Iterator<Item = Toleration<'_>> {
    pod.spec().tolerations().items().iter().map(Toleration)
}

/// Whether `one` may tolerate the taint that `other` is for.
fn covers(one: Toleration<'_>, other: Toleration<'_>) -> bool {
    let agree = |one: &str, other: &str| one.is_empty() || other.is_empty() || one == other;
    let takes_any_value = [one, other].iter().any(|toleration| toleration.operator().text() == "Exists");
    agree(one.key().text(), other.key().text())
        && agree(one.effect().text(), other.effect().text())
        && (takes_any_value || one.value().text() == other.value().text())
}
