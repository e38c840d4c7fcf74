//! The minimums that an apply gives to scheduled sets, as the agent would.

use super::assessment::{Assessment, Item};
use crate::live::Set;
use crate::minimum;
use crate::ownership::WritePermission;
use crate::step::Step;

/// The steps that set the minimums which are due. They come before the sets are applied: a lowered maximum then meets a
/// minimum that fits, and a new schedule takes the field over without a gap. A minimum above the old maximum is set at
/// the next look.
pub fn steps(assessment: &Assessment<'_>) -> Vec<Step> {
    let step = |item: &Item<'_>| {
        let (set, id) = (kept_set(assessment, item)?, &item.manifest.id);
        let due = minimum::due_before_applying(&item.manifest.tree, set, assessment.observation.now).ok()?;
        match assessment.observation.altered_minimums.get(id).copied().or(due) {
            // The set's manifest is about to be applied, and may have a minimum of its own.
            None if item.is_due => None,
            Some(due) if item.is_due && !minimum::is_held(&set) && set.min_runners().is_some() => {
                Some(Step::Minimum(set.live.clone(), Some(due)))
            }
            due => minimum::step(set, due),
        }
    };
    assessment.sets().filter_map(step).collect()
}

fn kept_set<'a>(assessment: &Assessment<'a>, item: &Item<'a>) -> Option<Set<'a>> {
    let id = &item.manifest.id;
    let stays = !assessment.is_going(id) && !assessment.successors.contains_key(id);
    item.live?.as_set().filter(|_| stays && matches!(item.permission, WritePermission::Ours))
}
