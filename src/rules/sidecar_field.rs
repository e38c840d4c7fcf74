use super::{Report, rule};
use crate::resolve::{Fleet, Pod};

rule! {
    /// A plain container has a sidecar's `restartPolicy: Always`, or an init container has probes or hooks without it. The
    /// first keeps a finished runner's pod alive where Kubernetes does not refuse it; the second is always refused.
    ///
    /// ```yaml
    /// defaults:
    ///   containers: {cache: {image: "redis:8", restartPolicy: Always}}
    /// ```
    "sidecar-field", Fixed, Pod
}

fn check(_: &Fleet, pod: &Pod, report: &mut Report<'_>) {
    for container in pod.containers.iter().filter(|container| container.is_sidecar()) {
        let help = "move the container to `initContainers`, or remove this; for the daemon, `dind.sidecar` does both";
        report.at(&container["restartPolicy"].origin, "`restartPolicy: Always` makes a sidecar only of an init container", help);
    }
    for init in pod.init_containers.iter().filter(|init| !init.is_sidecar()) {
        for field in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"].into_iter().filter(|field| init.has(field)) {
            report.at(&init[field].origin, format!("only a sidecar among the init containers may have `{field}`"), "add `restartPolicy: Always`, or remove this");
        }
    }
}
