use crate::api::ContainerMode;
use crate::arc::JOB_CONTAINER;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// In `kubernetes` mode a container step, such as `uses: docker://...`, runs as a Job from the same template as the
    /// job pod. A sidecar there keeps the step from ending, and `envFrom` replaces the step's own variables.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {containers: {cache: {image: "redis:7"}}}
    /// ```
    "container-steps", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(job), ContainerMode::Kubernetes) = (&set.job, set.mode()) else { return };
    for container in &job.containers {
        if !job.only_patches(container) {
            let help =
                "make it a `services` entry of the workflow; if no workflow has container steps, ignore this rule";
            report.at(
                &container.origin,
                format!("with the sidecar `{}`, container steps hang", container.name()),
                help,
            );
        } else if container.name() == JOB_CONTAINER && !container.fields().env_from().is_empty() {
            let help = "write each variable under `env`, with `valueFrom`";
            report.at(
                &container.fields().env_from().origin,
                "with `envFrom` here, container steps lose their variables",
                help,
            );
        }
    }
}
