//! Sets that a fleet once had. `kubectl apply` never removes one.

use std::collections::HashSet;

use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc;

use super::{Context, Finding, Problem};
use crate::live::Live;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let runners = context.fleets.iter().flat_map(|fleet| &fleet.runners);
    let listed: HashSet<_> = runners.map(|runner| arc::SET.id(&runner.namespace, &runner.name)).collect();
    let is_stray = |set: &&Live| {
        let has_label = context.fleets.iter().any(|fleet| fleet.name == set.label(ours::FLEET));
        has_label && !listed.contains(&set.id) && !set.is_terminating()
    };
    let finding = |set: &Live| {
        let cause = format!("it has the label of the fleet `{}`, whose file does not list it", set.label(ours::FLEET));
        let cure = format!(
            "unless another fleet of that name has it: `kubectl delete autoscalingrunnerset {} -n {}`; its jobs finish",
            set.id.name, set.id.namespace
        );
        Problem::StraySet.at(&set.id, cause, cure)
    };
    context.snapshot.of(arc::SET).filter(is_stray).map(finding).collect()
}
