//! What all the sets reserve, at idle and at full scale.

use std::collections::BTreeSet;

use super::Side;
use crate::inspect::{is_gpu, sum};
use crate::resolve::{Measure, times};
use crate::yaml::Node;

const RESOURCES: [&str; 4] = ["pods", "cpu", "memory", "gpus"];

/// In thousandths; nothing is unlimited.
pub(super) struct Capacity {
    pub is_idle: bool,
    pub resource: &'static str,
    pub old: Option<u128>,
    pub new: Option<u128>,
}

/// Those that differ.
pub(super) fn changes(old: &Side, new: &Side) -> Vec<Capacity> {
    let (old, new) = (totals(old), totals(new));
    let kinds = [true, false].into_iter().flat_map(|is_idle| RESOURCES.map(|resource| (is_idle, resource)));
    let all = kinds.zip(old.concat()).zip(new.concat());
    let changed = all.filter(|((_, old), new)| old != new);
    changed.map(|(((is_idle, resource), old), new)| Capacity { is_idle, resource, old, new }).collect()
}

/// Each of [`RESOURCES`] at idle, and at full scale. An idle runner has no job pod.
fn totals(side: &Side) -> [[Option<u128>; 4]; 2] {
    let mut totals = [[Some(0); 4]; 2];
    for (_, set) in side.sets() {
        let count = |field| set["spec"][field].as_int().and_then(|count| u32::try_from(count).ok());
        let (pod, job) = (&set["spec"]["template"]["spec"], side.job_pod(set));
        let has_job = !job.is_null() || starts_job_pods(pod);
        let scales =
            [(Some(count("minRunners").unwrap_or(0)), [Some(0); 4]), (count("maxRunners"), requests(&job, has_job))];
        for (totals, (count, of_job)) in totals.iter_mut().zip(scales) {
            for ((total, of_pod), of_job) in totals.iter_mut().zip(requests(pod, true)).zip(of_job) {
                *total = sum([*total, times(sum([of_pod, of_job]), count)]);
            }
        }
    }
    totals
}

fn starts_job_pods(pod: &Node) -> bool {
    let mut variables = pod["containers"].items().iter().flat_map(|container| container["env"].items());
    variables.any(|variable| variable["name"].text() == "ACTIONS_RUNNER_CONTAINER_HOOKS")
}

fn requests(pod: &Node, exists: bool) -> [Option<u128>; 4] {
    let containers = pod["containers"].items().iter().chain(pod["initContainers"].items());
    let gpus: BTreeSet<_> =
        containers.flat_map(|container| container["resources"]["limits"].keys()).filter(|name| is_gpu(name)).collect();
    let request = |resource| Measure::Request(resource).of_spec(pod);
    [Some(u128::from(exists) * 1000), request("cpu"), request("memory"), sum(gpus.into_iter().map(request))]
}
