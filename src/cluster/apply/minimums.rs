//! The minimums that an apply gives to scheduled sets, as the agent would.

use super::assessment::{Assessment, Item};
use super::options::Goal;
use crate::cluster::live::Set;
use crate::cluster::minimum;
use crate::cluster::ownership::Standing;
use crate::cluster::step::Step;
use crate::kubernetes::ObjectId;
use crate::view::SetSpec;
use crate::yaml::Node;

/// The steps that set the minimums which are due. They come before the sets are applied: a lowered maximum then meets a
/// minimum that fits, and a new schedule takes the field over without a gap. A minimum above the old maximum is set at
/// the next look.
pub fn steps(assessment: &Assessment<'_>) -> Vec<Step> {
    let step = |item: &Item<'_>| {
        let set = kept_set(assessment, item)?;
        let due = minimum::due(&item.manifest.tree, assessment.observation.now).ok()?;
        match due.map(|due| due.min(set.spec.max_runners.unwrap_or(i64::MAX))) {
            // The set's manifest is about to be applied, and may have a minimum of its own.
            None if item.is_due => None,
            Some(due) if item.is_due && !minimum::is_held(&set) && set.spec.min_runners.is_some() => {
                Some(Step::Minimum(set.live.clone(), Some(due)))
            }
            due => minimum::step(set, due),
        }
    };
    assessment.sets().filter_map(step).collect()
}

/// Adds to `outcome`, the set as applying its manifest leaves it, the minimum that it will have when the run ends.
pub fn in_outcome(assessment: &Assessment<'_>, item: &Item<'_>, mut outcome: Node) -> Node {
    let due = minimum::due(&item.manifest.tree, assessment.observation.now);
    let Some(due) = due.ok().filter(|_| assessment.options.goal == Goal::Apply) else { return outcome };
    let changes = match kept_set(assessment, item) {
        Some(set) => {
            minimum::step(set, due).is_some() || item.is_due && due.is_some() && set.spec.min_runners.is_some()
        }
        None => item.is_due && due.is_some(),
    };
    if changes {
        outcome.remove(&["spec", "minRunners"]);
        outcome.set(&["spec", "minRunners"], due.or(SetSpec::of(&item.manifest.tree).min_runners().as_int()));
    }
    outcome
}

/// The plan's line for a set that is made, and then given its minimum.
pub fn of_new_set(assessment: &Assessment<'_>, id: &ObjectId) -> Option<String> {
    let manifest = assessment.desired.objects.get(id).filter(|_| assessment.options.goal == Goal::Apply)?;
    let due = minimum::due(&manifest.tree, assessment.observation.now).ok()??;
    Some(format!("spec.minRunners: {due}, by its schedule"))
}

fn kept_set<'a>(assessment: &Assessment<'a>, item: &Item<'a>) -> Option<Set<'a>> {
    let id = &item.manifest.id;
    let stays = !assessment.is_going(id) && !assessment.successors.contains_key(id);
    item.live?.as_set().filter(|_| stays && matches!(item.standing, Standing::Ours))
}
