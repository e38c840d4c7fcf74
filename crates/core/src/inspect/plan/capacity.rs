//! What all the sets reserve, at idle and at full scale.

use std::collections::BTreeSet;

use super::Side;
use crate::api::key as ours;
use crate::arc;
use crate::inspect::{is_gpu, sum};
use crate::resolve::{Measure, times};
use crate::schedule::{Minimum, Schedule};
use crate::view::{ContainerFields, PodFields, PodTemplate, Variable};
use crate::yaml::Node;

const RESOURCES: [&str; 4] = ["pods", "cpu", "memory", "gpus"];
pub(super) const IDLE_HOURS: &str = "runner-hours a week";

/// In thousandths; `None` means unlimited.
pub(super) struct Capacity {
    pub is_idle: bool,
    pub resource: &'static str,
    pub old: Option<u128>,
    pub new: Option<u128>,
}

/// Those that differ.
pub(super) fn changes(old: &Side, new: &Side) -> Vec<Capacity> {
    let kinds = [true, false].into_iter().flat_map(|is_idle| RESOURCES.map(|resource| (is_idle, resource)));
    let amounts = kinds.zip(totals(old).concat()).zip(totals(new).concat());
    let mut all: Vec<_> =
        amounts.map(|(((is_idle, resource), old), new)| Capacity { is_idle, resource, old, new }).collect();
    if old.sets().chain(new.sets()).any(|(_, set)| set.metadata().annotations().has(ours::SCHEDULE)) {
        let hours =
            |side: &Side| side.sets().map(|(_, set)| of_minimum(set, |minimum| minimum.idle_hours_in_a_week())).sum();
        all.push(Capacity { is_idle: true, resource: IDLE_HOURS, old: Some(hours(old)), new: Some(hours(new)) });
    }
    all.retain(|capacity| capacity.old != capacity.new);
    all
}

fn count(set: &Node, field: &str) -> Option<u32> {
    set["spec"][field].as_int().and_then(|count| u32::try_from(count).ok())
}

/// A schedule that cannot be read changes nothing, so the set's own minimum counts then.
fn of_minimum<T>(set: &Node, measure: impl Fn(Minimum<'_>) -> T) -> T {
    match Schedule::of_set(set) {
        Ok(Some(schedule)) => measure(Minimum::Scheduled(&schedule)),
        Ok(None) | Err(_) => measure(Minimum::Fixed(count(set, "minRunners").unwrap_or(0))),
    }
}

/// Each of [`RESOURCES`] at idle, and at full scale. An idle runner has no job pod.
fn totals(side: &Side) -> [[Option<u128>; 4]; 2] {
    let mut totals = [[Some(0); 4]; 2];
    for (_, set) in side.sets() {
        let (pod, job) = (PodTemplate::of(set).spec().0, side.job_pod(set));
        let has_job = job.is_present() || starts_job_pods(pod);
        let scales = [
            (Some(of_minimum(set, |minimum| minimum.highest())), [Some(0); 4]),
            (count(set, "maxRunners"), requests(PodFields(&job), has_job)),
        ];
        for (totals, (count, of_job)) in totals.iter_mut().zip(scales) {
            for ((total, of_pod), of_job) in totals.iter_mut().zip(requests(PodFields(pod), true)).zip(of_job) {
                *total = sum([*total, times(sum([of_pod, of_job]), count)]);
            }
        }
    }
    totals
}

fn starts_job_pods(pod: &Node) -> bool {
    let mut variables =
        PodFields(pod).containers().items().iter().flat_map(|container| ContainerFields(container).env().items());
    variables.any(|variable| Variable(variable).name().text() == arc::HOOKS_VARIABLE)
}

fn requests(pod: PodFields<'_>, exists: bool) -> [Option<u128>; 4] {
    let containers = pod.containers().items().iter().chain(pod.init_containers().items());
    let gpus: BTreeSet<_> = containers
        .flat_map(|container| ContainerFields(container).resources().limits().keys())
        .filter(|name| is_gpu(name))
        .collect();
    let request = |resource| Measure::Request(resource).of_spec(pod.0);
    [Some(u128::from(exists) * 1000), request("cpu"), request("memory"), sum(gpus.into_iter().map(request))]
}
