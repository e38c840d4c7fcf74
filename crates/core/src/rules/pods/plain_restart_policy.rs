use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A plain container has a sidecar's `restartPolicy: Always`. It does not become a sidecar: by its version,
    /// Kubernetes refuses the pod, drops the field, or restarts the container after the job has ended.
    ///
    /// ```yaml
    /// defaults:
    ///   containers: {cache: {image: "redis:8", restartPolicy: Always}}
    /// ```
    "plain-restart-policy", Error, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    for container in pod.containers.iter().filter(|container| container.is_sidecar()) {
        let help = "move the container to `initContainers`, or remove this; for the daemon, `dind.sidecar` does both";
        let message = "`restartPolicy: Always` makes a sidecar only of an init container";
        report.at(&container.fields().restart_policy().origin, message, help);
    }
}
