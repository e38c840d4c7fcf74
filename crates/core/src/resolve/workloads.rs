//! The pods among the user's `objects`.

use std::collections::HashSet;

use super::fleet::{Fleet, Workload};
use super::pod::{Pod, PodRole};
use crate::diagnostic::Diagnostics;
use crate::kubernetes::pod_template_of;
use crate::yaml::node;

/// Each once, however many runners have it.
pub(super) fn of(fleet: &Fleet, diagnostics: &mut Diagnostics) -> Vec<Workload> {
    let (mut workloads, mut seen) = (Vec::new(), HashSet::new());
    for (position, runner) in fleet.runners.iter().enumerate() {
        for (key, (id, written)) in runner.fields().objects().keys().zip(runner.objects()) {
            let Some(path) = pod_template_of(&id).filter(|_| seen.insert(id.clone())) else { continue };
            let mut pod = Pod::of_template(PodRole::Own, written.dig(path), diagnostics);
            for claim in written["spec"]["volumeClaimTemplates"].items() {
                let name = claim.metadata().name().text();
                pod.volumes.set(&[name], node!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
            }
            let spec = written.dig(path.split_last().map_or(&[], |(_, spec)| spec));
            let count = spec["replicas"].as_int().or(spec["parallelism"].as_int());
            workloads.push(Workload {
                id,
                pod,
                replicas: count.and_then(|count| count.try_into().ok()).unwrap_or(1),
                runner: position,
                is_teams: runner.layers.iter().any(|layer| layer.is_teams() && layer.fields().objects().has(key)),
            });
        }
    }
    workloads
}
