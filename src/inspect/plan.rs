//! What ARC will do when one set of manifests is applied over another.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::arc::{self, Feature, RollRules, ScaleSetIdentity, Version, key};
use crate::diagnostic::redact;
use crate::kubernetes::ObjectId;
use crate::yaml::Node;

pub struct Plan {
    pub text: String,
    /// False if applying it in one go would destroy or strand a scale set at GitHub.
    pub is_safe: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Unsafe,
    Recreate,
    Delete,
    Create,
    Roll,
    RestartListener,
    Update,
    Unchanged,
}

impl Action {
    fn as_str(self) -> &'static str {
        match self {
            Self::Unsafe => "UNSAFE",
            Self::Recreate => "delete and re-create",
            Self::Delete => "delete",
            Self::Create => "create",
            Self::Roll => "roll runners",
            Self::RestartListener => "restart listener",
            Self::Update => "update metadata",
            Self::Unchanged => "unchanged",
        }
    }
}

type Change = (Action, Vec<String>);
type Objects = BTreeMap<ObjectId, Node>;

pub fn plan(old: &[Node], new: &[Node]) -> Plan {
    let index = |manifests: &[Node]| {
        manifests.iter().map(|manifest| (ObjectId::of(manifest), manifest.without_nulls())).collect::<Objects>()
    };
    let (old, new) = (index(old), index(new));
    let is_set = |(id, _): &(&ObjectId, &Node)| id.kind == arc::SET.name;
    let owners: HashMap<_, _> = old.iter().filter(is_set).map(|(id, set)| (identity(set), id)).collect();
    let mut changes: BTreeMap<_, Change> = old.iter().filter(is_set).map(|(id, _)| (id, deletion())).collect();
    for (id, set) in new.iter().filter(is_set) {
        let change = match (owners.get(&identity(set)).filter(|owner| **owner != id), old.get(id)) {
            (Some(owner), before) if before.is_none_or(|before| identity(before) != identity(set)) => {
                takeover(owner, set)
            }
            (_, Some(before)) => change(before, set),
            (_, None) => (Action::Create, Vec::new()),
        };
        changes.insert(id, change);
    }
    let mut text = String::new();
    let mut counts: BTreeMap<Action, usize> = BTreeMap::new();
    for (id, (action, notes)) in &changes {
        *counts.entry(*action).or_default() += 1;
        if *action != Action::Unchanged {
            text += &format!("{}/{}: {}\n", id.namespace, id.name, action.as_str());
            notes.iter().for_each(|note| text += &format!("    {note}\n"));
        }
    }
    let summary: Vec<_> = counts.iter().map(|(action, count)| format!("{count} {}", action.as_str())).collect();
    text += &controller(&old, &new);
    text += &format!("Sets: {}.\n", if summary.is_empty() { "none".to_owned() } else { summary.join(", ") });
    text += &others(&old, &new);
    if counts.contains_key(&Action::Recreate) {
        text += "The controller deletes every set of another version, whichever is applied first; running jobs \
            finish.\n\
                 Wait until the sets are gone, then apply a second time. Argo CD's self-heal does that for you.\n\
                 Apply the new version's CRDs first: `runner-fleet crds`.\n";
    }
    Plan { text: redact(&text), is_safe: !counts.contains_key(&Action::Unsafe) }
}

fn runs_on(set: &Node) -> &str {
    set["spec"]["runnerScaleSetName"].as_str().unwrap_or(set["metadata"]["name"].text())
}

fn identity(set: &Node) -> ScaleSetIdentity {
    ScaleSetIdentity::new(set["spec"]["githubConfigUrl"].text(), set["spec"]["runnerGroup"].as_str(), runs_on(set))
}

fn deletion() -> Change {
    (Action::Delete, vec!["Running jobs finish, and its scale set is removed from GitHub.".to_owned()])
}

fn two_steps(first: &str) -> String {
    format!("Safe steps: 1. {first}, and apply with pruning. 2. Wait until the set is gone. 3. Apply this change.")
}

fn takeover(owner: &ObjectId, set: &Node) -> Change {
    let notes = vec![
        format!(
            "It would adopt the scale set `{}` of {}/{}, whose deletion then removes it from GitHub for both.",
            runs_on(set),
            owner.namespace,
            owner.name
        ),
        two_steps("Give the old runner `enabled: false`"),
        format!("Or keep the object as it is: `name: {}`, `namespace: {}`.", owner.name, owner.namespace),
    ];
    (Action::Unsafe, notes)
}

fn change(before: &Node, after: &Node) -> Change {
    let (was, is) = (identity(before), identity(after));
    let (old, new) = (&before["spec"], &after["spec"]);
    if was.url != is.url {
        let cause = format!("Its URL changes to {}, but it would keep the id of the scale set at {}.", is.url, was.url);
        return (Action::Unsafe, vec![cause, two_steps("Give the runner `enabled: false` at its old URL")]);
    }
    if was.group != is.group && new["runnerGroup"].text().is_empty() {
        let cause = format!(
            "Its runner group is removed, but the scale set would stay in `{}` at GitHub.",
            old["runnerGroup"].text()
        );
        return (Action::Unsafe, vec![cause, "Safe steps: write `runnerGroup: Default`, which moves it.".to_owned()]);
    }
    let [old_label, new_label] = [before, after].map(|set| set["metadata"]["labels"][key::VERSION].text());
    let spares = |controller, label| Version::parse(controller).is_some_and(|controller| controller.spares(label));
    if old_label != new_label && !(spares(new_label, old_label) && spares(old_label, new_label)) {
        return (Action::Recreate, vec![format!("ARC {old_label} becomes {new_label}, which needs a second apply.")]);
    }
    let changed: BTreeSet<_> = old.keys().chain(new.keys()).filter(|field| old[field] != new[field]).collect();
    let mut notes = Vec::from_iter(
        (!changed.is_empty()).then(|| format!("Changed: {}.", Vec::from_iter(changed.iter().copied()).join(", "))),
    );
    if was.name != is.name {
        notes.push(format!(
            "It is renamed at GitHub: workflows must say `runs-on: {}` in place of `{}`.",
            runs_on(after),
            runs_on(before)
        ));
    }
    if changed.contains("runnerScaleSetLabels") {
        notes.push(
            "GitHub takes scale set labels only when a scale set is first made, so this one keeps its own.".to_owned(),
        );
    }
    let is_named_by_group = Version::parse(new_label).is_some_and(|version| version.has(Feature::ListenerNamedByGroup));
    if is_named_by_group && (changed.contains("runnerGroup") || changed.contains("githubConfigUrl"))
        || crosses_listener_rename(old_label, new_label)
    {
        notes.push("Its old listener is left behind: run `runner-fleet doctor --fix` afterwards.".to_owned());
    }
    let [old_hash, new_hash] = [before, after].map(|set| &set["metadata"]["annotations"][key::VALUES_HASH]);
    let rules = RollRules::of(Version::parse(new_label).unwrap_or(Version::NEWEST));
    let action = match () {
        () if changed.iter().any(|field| rules.rolls_runners(field)) => {
            notes.push("Idle runners and the listener are replaced; running jobs finish.".to_owned());
            Action::Roll
        }
        () if changed.iter().any(|field| rules.restarts_listener(field))
            || rules.reads_values_hash && old_hash != new_hash =>
        {
            Action::RestartListener
        }
        () if before["metadata"] != after["metadata"] => Action::Update,
        () => Action::Unchanged,
    };
    (action, notes)
}

/// A patch upgrade keeps the set, but the new controller looks for its listener under another name.
fn crosses_listener_rename(old: &str, new: &str) -> bool {
    let [old, new] =
        [old, new].map(|label| Version::parse(label).map(|version| version.has(Feature::ListenerNamedByGroup)));
    old != new
}

fn is_controller(id: &ObjectId, manifest: &Node) -> bool {
    id.kind == "Deployment" && manifest["metadata"]["labels"][key::PART_OF].text() == key::CONTROLLER_PART
}

fn controller(old: &Objects, new: &Objects) -> String {
    let ids: BTreeSet<_> =
        old.iter().chain(new).filter(|(id, manifest)| is_controller(id, manifest)).map(|(id, _)| id).collect();
    let line = |id: &ObjectId| {
        let action = match (old.get(id).map(|before| &before["spec"]), new.get(id).map(|after| &after["spec"])) {
            (None, _) => "create",
            (_, None) => {
                "no longer rendered. If it is pruned while a set is left, that set hangs: see `runner-fleet teardown`"
            }
            (Some(before), Some(after)) if before["selector"] != after["selector"] => {
                "refused, since a selector cannot change. Write the old one as `controller.selector`"
            }
            (Some(before), Some(after)) if before["template"] != after["template"] => "restart",
            _ => return None,
        };
        Some(format!("Controller {}/{}: {action}.\n", id.namespace, id.name))
    };
    ids.into_iter().filter_map(line).collect()
}

fn others(old: &Objects, new: &Objects) -> String {
    let is_other = |(id, manifest): &(&ObjectId, &Node)| id.kind != arc::SET.name && !is_controller(id, manifest);
    let counts = [
        (new.iter().filter(is_other).filter(|(id, _)| !old.contains_key(id)).count(), "new"),
        (
            new.iter()
                .filter(is_other)
                .filter(|(id, after)| old.get(id).is_some_and(|before| before != *after))
                .count(),
            "changed",
        ),
        (old.iter().filter(is_other).filter(|(id, _)| !new.contains_key(id)).count(), "no longer rendered"),
    ];
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if counts.is_empty() { String::new() } else { format!("Other objects: {}.\n", counts.join(", ")) }
}
