//! The minimum of a scheduled set.
//!
//! It has a field manager of its own. So an apply of the set's manifest, which lacks the field, leaves the value; and
//! when that manager lets go, the field is the fleet's again.

use jiff::Timestamp;
use runner_fleet_core::schedule::Schedule;
use runner_fleet_core::view::SetSpec;
use runner_fleet_core::yaml::Node;

use super::api::{Cluster, Error};
use super::live::{Live, Phase, SCHEDULE_MANAGER, Set};
use super::step::Step;

/// What the schedule of `set`, a manifest or a live object, asks for. It is `None` without a schedule, and the error says
/// why the schedule cannot be read.
pub fn due(set: &Node, time: Timestamp) -> Result<Option<i64>, String> {
    // A listener does not start with a minimum above the maximum.
    let most = SetSpec::of(set).max_runners().as_int().unwrap_or(i64::MAX);
    Ok(Schedule::of_set(set)?.map(|schedule| most.min(schedule.minimum_at(time).into())))
}

/// What the schedule of `manifest` asks for, within the maximum that `set` has until that manifest is applied.
pub fn due_before_applying(manifest: &Node, set: Set<'_>, time: Timestamp) -> Result<Option<i64>, String> {
    Ok(due(manifest, time)?.map(|due| due.min(set.max_runners().unwrap_or(i64::MAX))))
}

/// The minimum that a webhook would put in place of `due`, by a dry run. The real write reports any refusal.
pub fn altered(cluster: &Cluster<'_>, set: Set<'_>, due: Option<i64>) -> Result<Option<i64>, Error> {
    let Some((due, step)) = due.zip(step(set, due)) else { return Ok(None) };
    match cluster.send(step.request().dry_run()) {
        Ok(Some(tried)) => {
            Ok(Some(SetSpec::of(tried.tree()).min_runners().as_int().unwrap_or(0)).filter(|minimum| *minimum != due))
        }
        Err(error) if error.is_fatal() => Err(error),
        _ => Ok(None),
    }
}

/// Whether the set's present minimum was written by a schedule.
pub fn is_held(set: &Live) -> bool {
    set.managers()
        .iter()
        .any(|manager| manager.name() == SCHEDULE_MANAGER && manager.fields()["f:spec"].has("f:minRunners"))
}

/// The step that gives `set` the minimum that is `due`, unless it has that already.
///
/// An Outdated set is left alone: any change revives it, and it then takes a job that it cannot run.
pub fn step(set: Set<'_>, due: Option<i64>) -> Option<Step> {
    let differs = due.map_or_else(|| is_held(&set), |due| due != set.min_runners().unwrap_or(0));
    (differs && !set.is_terminating() && set.status.phase != Phase::Outdated)
        .then(|| Step::Minimum(set.live.clone(), due))
}
