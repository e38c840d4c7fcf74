//! Minimums that are not what a schedule or the fleet means them to be.

use runner_fleet_core::api::key as ours;

use super::{Context, Finding, Problem};
use crate::live::Set;
use crate::minimum;
use crate::snapshot::Lives;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let sets = context.snapshot.sets().living();
    sets.flat_map(|set| [of_schedule(context, set), above_maximum(set)]).flatten().collect()
}

fn of_schedule(context: &Context<'_>, set: Set<'_>) -> Option<Finding> {
    match minimum::due(set.tree(), context.now) {
        Ok(Some(_)) => None,
        Ok(None) => {
            let release = minimum::step(set, None)?;
            let cause = "its schedule has been removed, and it still has the last minimum of that";
            let cure = "the agent's next run gives the field back to the fleet, as do `apply` and `doctor --fix`";
            Some(Problem::LeftoverMinimum.at(&set.id, cause, cure).repaired_by(release))
        }
        Err(why) => {
            let cause = format!("its minimum stays as it is, since {} cannot be read: {why}", ours::SCHEDULE);
            let cure = "apply the fleet again, and give the agent the release of runner-fleet that renders it";
            Some(Problem::UnreadableSchedule.at(&set.id, cause, cure))
        }
    }
}

fn above_maximum(set: Set<'_>) -> Option<Finding> {
    let (least, most) = set.min_runners().zip(set.max_runners()).filter(|(least, most)| least > most)?;
    let cause = format!("its minimum is {least} and its maximum {most}, so its listener does not start");
    let cure = "if it has a schedule, the agent's next run lowers the minimum; otherwise apply the fleet";
    Some(Problem::MinimumAboveMaximum.at(&set.id, cause, cure).stopping_service())
}
