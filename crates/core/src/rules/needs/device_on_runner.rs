use crate::arc;
use crate::kubernetes::is_gpu;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// In a kubernetes mode the runner has a GPU, and the job pod has none. Steps run in the job pod, while the idle
    /// runner holds the device.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, containers: {runner: {resources: {limits: {nvidia.com/gpu: 1}}}}}
    /// ```
    "device-on-runner", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some((container, job)) = set.container().zip(set.job.as_ref()) else { return };
    // Otherwise a job without a container runs in the runner.
    if container.variable(arc::REQUIRE_CONTAINER_VARIABLE).value().text() != "true" {
        return;
    }
    for (resource, amount) in container.fields().resources().limits().entries().filter(|(name, _)| is_gpu(name)) {
        if amount.text() != "0" && job.containers.iter().all(|job_container| job_container.limit(resource).is_none()) {
            let message = format!("steps run in the job pod, which gets no `{resource}`");
            report.at(&amount.origin, message, "move this to `job.containers.job.resources`");
        }
    }
}
