use crate::api::ContainerMode;
use crate::kubernetes::OS_LABEL;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// In `kubernetes` mode a job pod selects nodes that its runner does not, so that the runner's node may refuse it. The
    /// hooks put it there to share the work volume, also with `ACTIONS_RUNNER_USE_KUBE_SCHEDULER`, unless
    /// `job.pod.affinity` then takes the place of theirs.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {pod: {nodeSelector: {pool: gpu}}}
    /// ```
    "job-placement", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(job), Some(container), ContainerMode::Kubernetes) = (&set.job, set.container(), set.mode()) else {
        return;
    };
    // In another image the hooks may be of a version that leaves the choice to the scheduler.
    if container.has_scheduled_jobs() && (!job.spec().affinity().0.is_empty() || !container.has_githubs_image()) {
        return;
    }
    for (label, value) in job.spec().node_selector().entries() {
        // A runner of this mode runs on no other system.
        let is_certain = label == OS_LABEL && value.text() == "linux";
        if set.pod.spec().node_selector()[label] != *value && !is_certain {
            let message = format!("job pods run on their runner's node, which need not have this `{label}`");
            let help =
                "give `pod.nodeSelector` the same label, or use `kubernetes-novolume`, whose job pods run anywhere";
            report.at(&value.origin, message, help);
        }
    }
}
