use std::collections::HashSet;

use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container and an init container have one name. Kubernetes refuses the pod.
    ///
    /// ```yaml
    /// defaults:
    ///   initContainers: {runner: {image: "busybox:1.37"}}
    /// ```
    "container-clash", Fixed, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let names: HashSet<_> = pod.containers.iter().map(|container| container.name()).collect();
    for init in pod.init_containers.iter().filter(|init| names.contains(init.name())) {
        report.at(&init.origin, format!("`{}` is both a container and an init container", init.name()), "rename one");
    }
}
