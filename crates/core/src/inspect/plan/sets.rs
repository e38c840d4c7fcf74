//! What ARC does when a set changes.

use std::collections::{BTreeSet, HashMap};

use super::{Action, Side, Verdict};
use crate::arc::{Feature, RollRules, ScaleSetIdentity, Version, key, runs_on};
use crate::kubernetes::ObjectId;
use crate::view::SetSpec;
use crate::yaml::{Node, digest, node};

/// The set that has each scale set at GitHub.
pub(super) struct Owners<'a>(HashMap<ScaleSetIdentity, &'a ObjectId>);

impl<'a> Owners<'a> {
    pub fn among(side: &'a Side) -> Self {
        Self(side.sets().map(|(id, set)| (ScaleSetIdentity::of(set), id)).collect())
    }

    /// The one that has the scale set which `set` adopts.
    pub fn of(&self, set: &Node) -> Option<&'a ObjectId> {
        self.0.get(&ScaleSetIdentity::of(set)).copied()
    }
}

/// The sets that a change removes, by all that their pods may do and for whom.
pub(super) struct Removed<'a>(HashMap<String, &'a ObjectId>);

impl<'a> Removed<'a> {
    pub fn between(old: &'a Side, new: &Side) -> Self {
        let removed = old.sets().filter(|(id, _)| !new.objects.contains_key(id));
        Self(removed.map(|(id, set)| (Self::key(set), id)).collect())
    }

    /// The one that differs from `set` only in its names and its size.
    pub fn like(&self, set: &Node) -> Option<&'a ObjectId> {
        self.0.get(&Self::key(set)).copied()
    }

    fn key(set: &Node) -> String {
        let spec = SetSpec::of(set);
        let (runner, listener) = (spec.pod().spec().0, spec.listener().spec().0);
        digest(&node!([(set.metadata().namespace()), (spec.url()), (spec.group()), runner, listener]), 32)
    }
}

/// `keeps_sets` says whether a set outlives a change of minor version.
pub(super) fn verdict(
    id: &ObjectId,
    before: Option<&Node>,
    after: Option<&Node>,
    [old_owners, new_owners]: [&Owners<'_>; 2],
    keeps_sets: bool,
) -> Verdict {
    let Some(after) = after else {
        let lost = before.filter(|before| new_owners.of(before).is_none()).map(|before| {
            format!("Jobs with `runs-on: {}` will stay queued, unless another runner has that name.", runs_on(before))
        });
        let removal = "Running jobs finish, and its scale set is removed from GitHub.".to_owned();
        return Some((Action::Delete, [removal].into_iter().chain(lost).collect()));
    };
    let identity = ScaleSetIdentity::of(after);
    match (old_owners.0.get(&identity).filter(|owner| **owner != id), before) {
        (Some(owner), _) if before.is_none_or(|before| ScaleSetIdentity::of(before) != identity) => {
            takeover(owner, after)
        }
        (_, Some(before)) => replacement(before, after)
            .or_else(|| lost_in_upgrade(before, after).filter(|_| !keeps_sets))
            .or_else(|| update(before, after)),
        (_, None) => Some((Action::Create, Vec::new())),
    }
}

fn two_steps(first: &str) -> String {
    format!(
        "Safe steps: 1. {first}, and have the set deleted: by a sync that prunes, or by `kubectl delete`, but never by \
         `kubectl apply --prune`, which takes namespaces too. 2. Wait until the set is gone. 3. Apply this change. \
         `runner-fleet apply` takes them for you."
    )
}

fn takeover(owner: &ObjectId, set: &Node) -> Verdict {
    let ObjectId { namespace, name, .. } = owner;
    let notes = vec![
        format!(
            "It would adopt the scale set `{}` of {namespace}/{name}, whose deletion then removes it from GitHub for \
                both.",
            runs_on(set)
        ),
        two_steps("Give the old runner `enabled: false`"),
        format!("Or keep the object as it is: `name: {name}`, `namespace: {namespace}`."),
    ];
    Some((Action::Unsafe, notes))
}

fn label(set: &Node) -> &str {
    set.metadata().label(key::VERSION)
}

fn has(set: &Node, feature: Feature) -> bool {
    Version::parse(label(set)).unwrap_or(Version::NEWEST).has(feature)
}

pub fn crosses_minor_version(before: &Node, after: &Node) -> bool {
    let spares = |controller, set| Version::parse(label(controller)).is_some_and(|version| version.spares(label(set)));
    label(before) != label(after) && !(spares(after, before) && spares(before, after))
}

/// Why the set has to go before the new one can come, if it has to.
pub fn replacement(before: &Node, after: &Node) -> Verdict {
    let (was, is) = (ScaleSetIdentity::of(before), ScaleSetIdentity::of(after));
    if was.url != is.url {
        let cause = format!("Its URL changes to {}, but it would keep the id of the scale set at {}.", is.url, was.url);
        return Some((Action::Unsafe, vec![cause, two_steps("Give the runner `enabled: false` at its old URL")]));
    }
    if was.group != is.group && SetSpec::of(after).group().text().is_empty() {
        let group = SetSpec::of(before).group().text();
        let cause = format!("Its runner group is removed, but the scale set would stay in `{group}` at GitHub.");
        return Some((
            Action::Unsafe,
            vec![cause, "Safe steps: write `runnerGroup: Default`, which moves it.".to_owned()],
        ));
    }
    if scale_set_labels(before) != scale_set_labels(after) && has(after, Feature::ScaleSetLabels) {
        let cause =
            "GitHub takes scale set labels only when a scale set is first made, so this one would keep its own.";
        return Some((Action::Unsafe, vec![cause.to_owned(), two_steps("Give the runner `enabled: false`")]));
    }
    None
}

/// GitHub heeds neither their order nor their case.
fn scale_set_labels(set: &Node) -> BTreeSet<String> {
    SetSpec::of(set).scale_set_labels().items().iter().map(|label| label.text().to_lowercase()).collect()
}

fn lost_in_upgrade(before: &Node, after: &Node) -> Verdict {
    let note = || {
        let (old, new) = (label(before), label(after));
        format!("ARC {old} becomes {new}. Service stops: no job starts on it until its running jobs have finished.")
    };
    crosses_minor_version(before, after).then(|| (Action::Recreate, vec![note()]))
}

/// What ARC does for a change in place.
pub fn update(before: &Node, after: &Node) -> Verdict {
    let (old, new) = (&before["spec"], &after["spec"]);
    let changed: BTreeSet<_> = old.keys().chain(new.keys()).filter(|field| old[field] != new[field]).collect();
    let mut notes = Vec::new();
    if !runs_on(before).eq_ignore_ascii_case(runs_on(after)) {
        let (was, is) = (runs_on(before), runs_on(after));
        notes.push(format!("It is renamed at GitHub: workflows must say `runs-on: {is}` in place of `{was}`."));
    }
    // The controller then looks for its listener under another name.
    let is_renamed = match [before, after].map(|set| has(set, Feature::ListenerNamedByGroup)) {
        [true, true] => changed.contains("runnerGroup") || changed.contains("githubConfigUrl"),
        [was, is] => was != is,
    };
    if is_renamed && !has(after, Feature::OneEphemeralSet) {
        notes.push("Its old listener is left behind: run `runner-fleet doctor --fix` afterwards.".to_owned());
    }
    let rules = RollRules::of(Version::parse(label(after)).unwrap_or(Version::NEWEST));
    let differs = |path: &[&str]| before["metadata"].dig(path) != after["metadata"].dig(path);
    let restarts_listener = changed.iter().any(|field| rules.restarts_listener(field))
        || if rules.reads_values_hash { differs(&["annotations", key::VALUES_HASH]) } else { differs(&["labels"]) };
    let action = if changed.iter().any(|field| rules.rolls_runners(field)) {
        let listener = if restarts_listener { " and the listener" } else { "" };
        notes.push(format!("Idle runners{listener} are replaced; running jobs finish."));
        Action::Roll
    } else if restarts_listener {
        Action::RestartListener
    } else if differs(&[]) || !changed.is_empty() {
        Action::Update
    } else {
        return None;
    };
    Some((action, notes))
}
