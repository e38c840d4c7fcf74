use crate::arc::HOOK_TEMPLATE_VARIABLE;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// Something under `job` has no effect: the runner mounts a job template by hand, or it is the image of a container
    /// that the workflow chooses.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {containers: {job: {image: "ubuntu:24.04"}}}
    /// ```
    "job-setting-ignored", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let written = runner.fields().job().0;
    match &runner.job {
        Some(job) => {
            for container in job
                .containers
                .iter()
                .filter(|container| job.only_patches(container) && container.fields().image().is_present())
            {
                report.at(
                    &container.fields().image().origin,
                    "the hooks ignore this image",
                    "remove it: the workflow's `container` and `services` choose theirs",
                );
            }
        }
        None if runner.mode().is_kubernetes() && !written.is_empty() => {
            let message = format!("`job` has no effect, since the runner sets {HOOK_TEMPLATE_VARIABLE} itself");
            report.at(
                &written.origin,
                message,
                "remove the variable and its mount, or write `unset: [job]` on the runner",
            );
        }
        None => {}
    }
}
