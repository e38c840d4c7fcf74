//! Whether the cluster runs another environment of the fleet than the one that was asked for.

use std::collections::HashMap;

use super::search::{Ownership, mismatch};
use crate::arc::{ScaleSetIdentity, key};
use crate::cluster::inventory::Identity;
use crate::cluster::live::Live;
use crate::kubernetes::ObjectId;
use crate::yaml::Node;

/// Returns a message if the fleet's sets in the cluster belong to another environment.
pub fn other_environment(ownership: &Ownership<'_>) -> Option<String> {
    let (desired, identity) = (ownership.desired, ownership.desired.identity());
    if !desired.knows_environment() {
        return None;
    }
    let workloads = desired.sets().chain(desired.controllers().filter(|_| desired.sets().next().is_none()));
    let live = Vec::from_iter(workloads.filter_map(|manifest| ownership.snapshot.get(&manifest.id)));
    let holders =
        live.iter().filter_map(|live| ownership.other_owner_of(live)).map(|holder| &holder.inventory.identity);
    let is_other = |other: &&Identity| other.has_names_of(&identity) && other.environment != identity.environment;
    let found = match holders.clone().find(is_other) {
        Some(recorded) => recorded.clone(),
        None if live.iter().any(|live| ownership.own.is_some_and(|own| own.inventory.holds(live)))
            || holders.count() > 0 =>
        {
            return None;
        }
        None => Identity { environment: Some(best_match(ownership, &live)?.to_owned()), ..identity.clone() },
    };
    Some(mismatch(&found, &identity))
}

/// The environment whose sets the live ones resemble most. Where another tool applies the fleet, no inventory records
/// it.
fn best_match<'a>(ownership: &Ownership<'a>, live: &[&Live]) -> Option<&'a str> {
    let desired = ownership.desired;
    let labelled = live.iter().filter(|set| set.fleet().is_some_and(|name| ownership.recorded.has_label(name)));
    let labelled = HashMap::<_, _>::from_iter(labelled.filter_map(|set| Some((&set.id, set.as_set()?))));
    let likeness = |manifest: &Node| {
        labelled.get(&ObjectId::of(manifest)).map_or(0, |set| {
            let has_values = manifest.metadata().annotation(key::VALUES_HASH) == set.annotation(key::VALUES_HASH);
            usize::from(has_values) + usize::from(ScaleSetIdentity::of(manifest) == set.scale_set())
        })
    };
    let own: usize = desired.sets().map(|set| likeness(&set.tree)).sum();
    if own == 2 * labelled.len() {
        return None;
    }
    let others =
        desired.other_environments().iter().map(|(name, sets)| (sets.iter().map(likeness).sum::<usize>(), name));
    others.filter(|(score, _)| *score > own).max().map(|(_, name)| name.as_str())
}
