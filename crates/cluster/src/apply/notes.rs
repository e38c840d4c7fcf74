//! What a run says beside its plan: what it takes over, what it leaves, and why.

use std::collections::BTreeMap;
use std::fmt::Display;

use runner_fleet_core::arc::key;
use runner_fleet_core::diagnostic::{Message, Path};
use runner_fleet_core::inspect::plan;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use smol_str::SmolStr;

use super::assessment::{Assessment, Item};
use super::dry_run::DryRun;
use super::options::Goal;
use super::survival::SetSurvival;
use super::versions::{self, Serving};
use crate::difference;
use crate::live::{Live, Phase};
use crate::ownership::WritePermission;
use crate::takeover::{self, Takeover};
use crate::wording::some_of;

/// The most added fields that a note names for one object.
const MOST_FIELDS: usize = 10;

pub fn all(assessment: &Assessment<'_>) -> Vec<Message> {
    let notes = |part: fn(&Assessment<'_>) -> Vec<String>| part(assessment).into_iter().map(Message::note).collect();
    [notes(about_versions), notes(about_inventory), takeovers(assessment), notes(left_alone), strays(assessment)]
        .concat()
}

fn about_versions(assessment: &Assessment<'_>) -> Vec<String> {
    let Assessment { desired, snapshot, observation, options, .. } = assessment;
    let (serving, mut notes) = (Serving::after(desired, snapshot), Vec::new());
    let is_crossing =
        |item: &&Item<'_>| item.live.is_some_and(|live| plan::crosses_minor_version(live.tree(), &item.manifest.tree));
    match &observation.survival {
        SetSurvival::Lost(why) => notes.push(format!("The sets cannot be kept through this change of version: {why}.")),
        SetSurvival::AfterRoleUpdate if options.goal == Goal::Plan => notes.push(
            "The controller may still delete sets. Unless `runner-fleet apply` applies this, first apply the fleet with its \
             old `arcVersion`, in a commit of its own."
                .to_owned(),
        ),
        SetSurvival::AfterRoleUpdate => notes.push("First the controller loses its right to delete sets, so that they keep serving.".to_owned()),
        _ if assessment.sets().filter(is_crossing).any(|set| serving.pod(&set.manifest.id.namespace).is_none()) => notes.push(
            "No controller can be seen. One of another version that may delete sets deletes these: service then stops until \
             their running jobs have finished and the fleet is applied again."
                .to_owned(),
        ),
        _ => {}
    }
    if observation.survival.keeps_sets() && options.goal != Goal::Teardown {
        let others = desired.controllers().flat_map(|controller| versions::left_behind(controller, snapshot));
        let is_other = |set: &&Item<'_>| {
            serving
                .version(&set.manifest.id.namespace)
                .is_some_and(|version| !version.spares(set.manifest.label(key::VERSION)))
        };
        let waiting = others
            .filter(|id| !assessment.has_set(id))
            .chain(assessment.sets().filter(is_other).map(|set| &set.manifest.id));
        notes.extend(some_of(waiting).map(|sets| {
            format!("{sets} is of another version than the controller. It goes on serving, but no change takes effect until they agree.")
        }));
    }
    if options.goal == Goal::Plan && !assessment.outlived().is_empty() {
        notes.push(
            "Afterwards run `runner-fleet doctor --fix`, which retires what the old controller has made.".to_owned(),
        );
    }
    notes
}

fn about_inventory(assessment: &Assessment<'_>) -> Vec<String> {
    let ownership = &assessment.ownership;
    let (identity, mut notes) = (&ownership.recorded.identity, Vec::new());
    let is_teardown = assessment.options.goal == Goal::Teardown;
    if let Some(own) = ownership.own {
        let recorded = &own.inventory.identity;
        if is_teardown {
            notes.push(format!(
                "The inventory {} is deleted last, unless something that it lists has to stay.",
                own.name()
            ));
        } else if !recorded.fleets.is_empty() && !recorded.has_names_of(identity)
            || recorded.environment != identity.environment
        {
            notes.push(format!("This takes the place of {own}."));
        }
    }
    for other in &ownership.others {
        let theirs = &other.inventory;
        let has_same_fleet_name = theirs.identity.has_names_of(identity) && ownership.own.is_none();
        let lists_ours = assessment
            .sets()
            .any(|set| theirs.declares(&set.manifest.id) && !matches!(set.permission, WritePermission::Refused(_)));
        if has_same_fleet_name || lists_ours {
            notes.push(format!("The cluster also has {other}. What only that one lists is left alone."));
        }
    }
    notes.extend(
        ownership.inventories.unreadable.iter().map(|(_, why)| format!("{why}, so what it lists is not known.")),
    );
    if ownership.may_miss_inventories() && ownership.inventories.unreadable.is_empty() {
        notes.push(
            "This account is forbidden to list ConfigMaps across the cluster, so inventories elsewhere are not known."
                .to_owned(),
        );
    }
    notes
}

fn ours<'a, 'b>(assessment: &'b Assessment<'a>) -> impl Iterator<Item = (&'b Item<'a>, &'a Live, Option<Takeover>)> {
    let written = assessment.items.iter().filter(|item| !matches!(item.permission, WritePermission::LeftTo(_)));
    written.filter_map(|item| item.live.map(|live| (item, live, Takeover::of(live, assessment.options.adopts))))
}

/// Notes on the objects whose fields change owner. A diff does not show that.
fn takeovers(assessment: &Assessment<'_>) -> Vec<Message> {
    let mut by_manager: BTreeMap<String, Vec<&ObjectId>> = BTreeMap::new();
    for (item, live, takeover) in
        ours(assessment).filter(|(item, ..)| item.is_due && assessment.options.goal == Goal::Apply)
    {
        let from = takeover.map(|takeover| takeover.from).unwrap_or_default();
        if !from.is_empty() {
            by_manager.entry(format!("from `{}`", from.join("` and `"))).or_default().push(&item.manifest.id);
        } else if live.our_fields().is_none() {
            by_manager.entry("as they are".to_owned()).or_default().push(&item.manifest.id);
        }
    }
    by_manager.into_iter().map(|(from, ids)| Message::list(format!("These are taken over {from}:"), ids)).collect()
}

/// Notes on the values that are not the fleet's, and that stay: those that others have added, and those that a webhook
/// puts in place of the fleet's.
pub fn deviations(assessment: &Assessment<'_>) -> Vec<Message> {
    let named = |fields: Vec<String>| {
        let more = if fields.len() > MOST_FIELDS { " and more" } else { "" };
        format!("{}{more}", fields[..fields.len().min(MOST_FIELDS)].join(", "))
    };
    let mut notes = Vec::new();
    for (item, live, takeover) in ours(assessment).filter(|(_, live, _)| !assessment.is_going(&live.id)) {
        // An edit of one of the fleet's own fields is undone, and is no longer the editor's after the dry run.
        let applied = match item.dry_run {
            DryRun::Settled(_) => live,
            DryRun::Outcome(outcome) => &outcome.applied,
            DryRun::Deferred | DryRun::Failed(_) => continue,
        };
        for (manager, paths) in takeover::additions(applied, takeover.as_ref()) {
            // A webhook may have made an edit of such a field equal to the fleet's value. That is named below.
            let added = paths.iter().filter(|path| item.manifest.tree.dig(&path.keys()).to_text().is_none());
            let fields = named(added.map(ToString::to_string).collect());
            if fields.is_empty() {
                continue;
            }
            notes.push(format!(
                "{} also has {fields}, set by `{manager}`. That stays, unless you add --adopt.",
                live.id
            ));
        }
    }
    let is_written =
        |item: &&Item<'_>| !matches!(item.permission, WritePermission::LeftTo(_)) && !item.manifest.id.is(Kind::CRD);
    for Item { manifest, outcome, .. } in assessment.items.iter().filter(is_written) {
        let described = |keys: Vec<SmolStr>| {
            let steps: Vec<_> = keys.iter().map(SmolStr::as_str).collect();
            let path = Path::of(steps.iter().copied());
            // Any other value may be a credential.
            match (outcome.dig(&steps).as_int(), manifest.tree.dig(&steps).as_int()) {
                (Some(stored), Some(wanted)) => format!("{path} ({stored} in place of {wanted})"),
                _ => path.to_string(),
            }
        };
        let mut fields: Vec<_> = difference::overridden(&manifest.tree, outcome).into_iter().map(described).collect();
        let minimum = assessment.observation.altered_minimums.get(&manifest.id);
        fields.extend(minimum.map(|kept| format!("spec.minRunners ({kept} in place of its schedule's)")));
        if !fields.is_empty() {
            notes.push(format!("The cluster's admission gives {} other values: {}.", manifest.id, named(fields)));
        }
    }
    notes.into_iter().map(Message::note).collect()
}

fn left_alone(assessment: &Assessment<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for item in &assessment.items {
        if let WritePermission::LeftTo(holder) = &item.permission {
            notes.push(format!("{} is left as it is: it belongs to {holder}.", item.manifest.id));
        }
    }
    let is_outdated = |item: &&Item<'_>| {
        let set = item.live.and_then(Live::as_set).filter(|set| set.tree()["spec"] == item.outcome["spec"]);
        set.is_some_and(|set| set.status.phase == Phase::Outdated)
    };
    notes.extend(some_of(assessment.sets().filter(is_outdated).map(|item| &item.manifest.id)).map(|sets| {
        format!("{sets} is out of service, since GitHub has refused its runner's version: see `runner-fleet status`.")
    }));
    let stays = assessment.decisions.iter().filter_map(|(live, decision)| Some((&live.id, decision.reason_to_stay()?)));
    notes.extend(stays.map(|(id, why)| format!("kept {id}: {why}")));
    if assessment.options.goal == Goal::Teardown {
        let listed = assessment.desired.objects.keys().filter(|id| !id.is(Kind::CRD));
        for live in listed
            .filter(|id| !assessment.ownership.recorded.entries.contains_key(id))
            .filter_map(|id| assessment.snapshot.get(id))
        {
            let why =
                assessment.ownership.reason_not_to_delete(live).unwrap_or("this fleet did not apply it".to_owned());
            notes.push(format!("kept {}: {why}", live.id));
        }
    }
    notes
}

fn strays(assessment: &Assessment<'_>) -> Vec<Message> {
    let (near, far) = (&assessment.strays.near, &assessment.strays.far);
    let kept = |what: &dyn Display, but: &str| Message::note(format!("kept {what}: it has the fleet's label, {but}"));
    let mut notes = Vec::new();
    if assessment.options.goal == Goal::Teardown {
        notes.extend(near.iter().map(|live| kept(&live.id, "but the file does not list it")));
    } else if !near.is_empty() {
        let title = "These have the fleet's label and are in no inventory, so they stay. --adopt takes them in and prunes them:";
        notes.push(Message::list(title, near.iter().map(|live| &live.id)));
    }
    notes.extend(assessment.strays.namespaces.iter().map(|namespace| kept(&namespace.id, "and is never pruned")));
    if let Some(sets) = some_of(far.iter().map(|live| &live.id)) {
        notes.push(kept(&sets, "but is in another namespace and in no inventory"));
    }
    notes
}
