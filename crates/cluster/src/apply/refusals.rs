//! Why a run may not go on. It is asked at every look, and not only at the first.

use std::collections::{BTreeMap, BTreeSet};

use runner_fleet_core::api::Amount;
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::{Diagnostic, kind};
use runner_fleet_core::kubernetes::{Deployer, Kind, ObjectId};

use super::assessment::Assessment;
use super::observe::flux_source;
use super::options::Goal;
use super::survival::SetSurvival;
use super::versions::{self, VersionFacts};
use crate::live::Live;
use crate::ownership::{self, Objection, Owner, Ownership, WritePermission};
use crate::snapshot::Snapshot;
use crate::takeover;
use crate::wording::{refusal, some_of};

pub fn all(assessment: &Assessment<'_>) -> Vec<Diagnostic> {
    match assessment.options.goal {
        Goal::Apply => of_apply(assessment),
        Goal::Plan => Vec::new(),
        Goal::Teardown => of_teardown(assessment),
    }
}

/// Refuses a run for the wrong fleet or environment. It comes first, because every other refusal would be a consequence
/// of it. Once a run `has_begun`, its own steps may have removed what showed that it is for the right fleet.
pub fn wrong_fleet(assessment: &Assessment<'_>, has_begun: bool) -> Vec<Diagnostic> {
    let Assessment { desired, options, snapshot, .. } = assessment;
    let ownership = as_stored(assessment);
    let (environment, identity) = match options.goal {
        Goal::Plan => (ownership.another_environment(""), None),
        Goal::Apply if options.allows_replace => (None, doubt_about_identity(assessment)),
        Goal::Apply => {
            (ownership.another_environment("; to replace it, add `--allow-replace`"), doubt_about_identity(assessment))
        }
        Goal::Teardown => {
            let is_here = desired.objects.keys().any(|id| !id.is(Kind::NAMESPACE) && snapshot.get(id).is_some());
            let mut doubts = vec![ownership.address_in_doubt()];
            if !is_here {
                doubts.push(ownership.namesake_without_inventory());
            }
            if !ownership.has_recorded_identity() {
                doubts.push(ownership.keeps_no_set("to remove that fleet, give its own file"));
            }
            if !options.adopts {
                doubts.push(ownership.set_of_unknown_environment());
            }
            (ownership.another_environment(""), doubts.into_iter().flatten().next())
        }
    };
    let has_own_address = desired.inventory.is_some() || environment.is_none();
    environment.into_iter().chain(identity.filter(|_| has_own_address && !has_begun)).collect()
}

/// Why `apply` cannot take the inventory at the fleet's address, or the lack of one, as it is.
pub fn doubt_about_identity(assessment: &Assessment<'_>) -> Option<Diagnostic> {
    let (ownership, options) = (as_stored(assessment), assessment.options);
    let doubt = ownership.address_in_doubt().or_else(|| ownership.namesake_without_inventory());
    if options.allows_replace {
        doubt
    } else {
        doubt.or_else(|| ownership.keeps_no_set("if they are to be deleted, add `--allow-replace`"))
    }
}

/// The fleet's ownership before the run takes in anything that merely has its label.
fn as_stored<'a>(assessment: &Assessment<'a>) -> Ownership<'a> {
    Ownership::of(assessment.desired, assessment.snapshot, &assessment.observation.inventories)
}

fn deleted<'a>(assessment: &Assessment<'a>) -> impl Iterator<Item = &'a Live> {
    assessment.decisions.iter().filter(|(_, decision)| decision.is_deletion()).map(|(live, _)| *live)
}

/// One message for all the objects that have the same objection.
pub fn objections(assessment: &Assessment<'_>) -> Vec<Diagnostic> {
    let mut grouped: BTreeMap<Objection, Vec<&ObjectId>> = BTreeMap::new();
    // Sets first, so that the message names one.
    for item in assessment.items.iter().rev() {
        if let WritePermission::Refused(objection) = &item.permission {
            grouped.entry(objection.clone()).or_default().push(&item.manifest.id);
        }
    }
    for live in deleted(assessment) {
        if let Some(tool) = ownership::reconciler(live) {
            grouped.entry(Objection::Reconciler(tool)).or_default().push(&live.id);
        }
    }
    grouped.iter().filter_map(|(objection, ids)| Some(objection.refusal(&some_of(ids.iter().copied())?))).collect()
}

fn of_apply(assessment: &Assessment<'_>) -> Vec<Diagnostic> {
    let Assessment { desired, snapshot, ownership, options, .. } = assessment;
    let mut refusals = objections(assessment);
    if let Some(manifest) = ownership.address.as_ref().and_then(|id| desired.objects.get(id)) {
        let (message, help) =
            (format!("{} is the inventory", manifest.id), "rename it, or name another with `--inventory`");
        refusals.push(kind::INVALID_VALUE.at(&manifest.tree.origin, message, help));
    }
    let in_the_way = assessment.foreign_sets_in_the_way();
    if let Some((first, named)) = in_the_way.first().zip(some_of(in_the_way.iter().map(|set| &set.live.id))) {
        let way_on = match ownership.owner_of(first.live) {
            Owner::OtherInventory(other_owner) => {
                format!(
                    "\nit belongs to {other_owner}: if this is that fleet, add `--inventory {}`",
                    other_owner.name()
                )
            }
            Owner::Labelled => "\nit has this fleet's label: `--adopt` deletes it, and then makes yours".to_owned(),
            _ => String::new(),
        };
        refusals.push(refusal(
            format!("{named} has the `runs-on` of one of these sets, and is not in the inventory"),
            format!(
                "both would share one scale set at GitHub: delete that set first, or choose another `runsOn`{way_on}"
            ),
        ));
    }
    let homes: BTreeSet<_> = desired.sets().map(|set| set.id.namespace.as_str()).collect();
    if let Some(why) = homes.iter().find_map(|home| snapshot.blind_spot(&[arc::SET], home))
        && snapshot.serves(arc::SET)
    {
        refusals.push(refusal(why, "grant that right: a set could otherwise take another's scale set"));
    }
    let mut releases = assessment.items.iter().filter_map(|item| takeover::helm_release(item.live?));
    if options.adopts
        && let Some(why) = releases.find_map(|(namespace, _)| snapshot.blind_spot(&[Kind::SECRET], namespace))
    {
        refusals.push(refusal(
            why,
            "grant that right: by its record there, `helm uninstall` would delete what this takes over",
        ));
    }
    refusals.extend(lack_of_room(assessment));
    let facts = VersionFacts {
        loss: if let SetSurvival::Lost(why) = &assessment.observation.survival { Some(why) } else { None },
        is_fleets_set: &|id| assessment.has_set(id),
        is_serving: &|id| snapshot.get(id).is_some() && !assessment.successors.contains_key(id),
        allows_replace: options.allows_replace,
    };
    refusals.extend(versions::refusals(desired, snapshot, &facts));
    refusals
}

/// Refuses to delete sets whose successors a quota has no room for. Each dry run asks only whether there is room for one.
fn lack_of_room(assessment: &Assessment<'_>) -> Option<Diagnostic> {
    let Assessment { desired, snapshot, successors, options, .. } = assessment;
    let namespaces: BTreeSet<_> = successors
        .iter()
        .filter(|(new, old)| new.namespace != old.id.namespace)
        .map(|(new, _)| &new.namespace)
        .collect();
    namespaces.into_iter().find_map(|namespace| {
        let is_there = |id: &&ObjectId| id.namespace == *namespace;
        let new = desired.sets().map(|set| &set.id).filter(|id| snapshot.get(id).is_none()).filter(is_there).count();
        let replaced: BTreeSet<_> =
            successors.values().map(|old| &old.live.id).filter(|id| !desired.objects.contains_key(id)).collect();
        let needed =
            new + snapshot.of(arc::SET).map(|set| &set.id).filter(is_there).filter(|id| !replaced.contains(id)).count();
        if let Some(why) = snapshot.blind_spot(&[Kind::QUOTA], namespace)
            && new > 1
            && !options.skips_preflight
        {
            return Some(refusal(
                format!("whether the sets that move have room is unknown: {why}"),
                "grant that right, or add `--skip-preflight`",
            ));
        }
        let mut quotas: BTreeMap<_, _> = snapshot.of(Kind::QUOTA).map(|quota| (&quota.id, quota.tree())).collect();
        quotas.extend(
            desired.objects.values().filter(|wanted| wanted.id.is(Kind::QUOTA)).map(|quota| (&quota.id, &quota.tree)),
        );
        // The controller makes an ephemeral set for each set.
        let counts =
            ["autoscalingrunnersets", "ephemeralrunnersets"].map(|resource| format!("count/{resource}.{}", arc::GROUP));
        quotas.into_iter().filter(|(id, _)| is_there(id)).find_map(|(id, quota)| {
            let Amount(thousandths) =
                counts.iter().filter_map(|count| Amount::of(&quota["spec"]["hard"][count.as_str()])).min()?;
            let most = usize::try_from(thousandths / 1000).ok().filter(|most| *most < needed)?;
            let message =
                format!("{id} has room for {most} of the {needed} sets that would be there, so no set was deleted");
            Some(refusal(message, "raise that quota, or move fewer sets"))
        })
    })
}

fn of_teardown(assessment: &Assessment<'_>) -> Vec<Diagnostic> {
    let Assessment { snapshot, ownership, options, .. } = assessment;
    let mut refusals = Vec::new();
    let homes: BTreeSet<_> =
        ownership.recorded.entries.keys().filter(|id| id.is(arc::SET)).map(|id| &id.namespace).collect();
    if let Some(why) = homes.iter().find_map(|home| snapshot.blind_spot(&[arc::SET, arc::EPHEMERAL_SET], home)) {
        refusals.push(refusal(
            format!("what is still needed is unknown: {why}"),
            "nothing more is deleted until that is put right",
        ));
    }
    if !options.adopts {
        for tool in [Deployer::ArgoCd, Deployer::Flux] {
            let managed =
                deleted(assessment).filter(|live| live.deployer() == tool && !is_suspended_in_flux(live, snapshot));
            if let Some(objects) = some_of(managed.map(|live| &live.id)) {
                let first =
                    if tool == Deployer::Flux { "suspend its Kustomization" } else { "delete its Application instead" };
                let help = format!("{first}; or, once that tool no longer applies the fleet, add `--adopt`");
                refusals.push(refusal(format!("{tool} manages {objects}, and would bring it back"), help));
            }
        }
    }
    refusals
}

/// Whether Flux has been suspended for `live`. There is no such check for Argo CD, which may run in another cluster.
fn is_suspended_in_flux(live: &Live, snapshot: &Snapshot) -> bool {
    flux_source(live).is_some_and(|(kind, id)| {
        let is_suspended = snapshot.get(&id).is_some_and(|source| source.tree()["spec"]["suspend"].is_true());
        is_suspended || snapshot.lacks(&id) || !snapshot.serves(kind)
    })
}
