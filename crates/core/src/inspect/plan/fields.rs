//! The fields in which two manifests differ.

use std::collections::{BTreeSet, HashSet};

use crate::api::{credential, key as ours};
use crate::arc::key;
use crate::diagnostic::{MASK, Path, Step, redact};
use crate::resolve::Hidden;
use crate::yaml::Node;

/// A value is null where the field is not set. No credential is in one.
pub(super) struct FieldChange {
    pub path: String,
    pub old: Node,
    pub new: Node,
}

/// A value, and the same as it may be shown.
#[derive(Clone, Copy)]
struct Pair<'a>(&'a Node, &'a Node);

impl<'a> Pair<'a> {
    const ABSENT: Self = Self(Node::ABSENT, Node::ABSENT);

    fn child(self, key: &str) -> Self {
        Self(&self.0[key], &self.1[key])
    }

    /// The items of a list by their names, if each has one of its own.
    fn named_items(self) -> Option<indexmap::IndexMap<&'a str, Self>> {
        let items = self.0.items().iter().zip(self.1.items());
        let named: Option<indexmap::IndexMap<_, _>> =
            items.map(|(item, shown)| Some((item["name"].as_str()?, Self(item, shown)))).collect();
        named.filter(|named| self.0.is_list() && named.len() == self.0.items().len())
    }
}

pub(super) fn between(before: &Node, after: &Node, hidden: &Hidden) -> Vec<FieldChange> {
    let [before, after] = [before, after].map(|manifest| {
        let mut manifest = manifest.clone();
        // It repeats the whole object, a Secret's values too.
        manifest.remove(&["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"]);
        // As a tree, a schedule shows which of its values change.
        let path = ["metadata", "annotations", ours::SCHEDULE];
        manifest.set(&path, serde_json::from_str::<Node>(manifest.dig(&path).text()).unwrap_or_default());
        (hidden.masked(&credential::masked("", &manifest)), manifest)
    });
    let mut changes = Vec::new();
    compare(Pair(&before.1, &before.0), Pair(&after.1, &after.0), &mut Path::default(), &mut changes);
    // These hashes follow other fields, and say something only when no other does.
    let is_hash = |change: &FieldChange| [ours::STAMP, key::VALUES_HASH].iter().any(|hash| change.path.contains(hash));
    if !changes.iter().all(is_hash) {
        changes.retain(|change| !is_hash(change));
    }
    changes
}

fn compare(old: Pair<'_>, new: Pair<'_>, path: &mut Path, changes: &mut Vec<FieldChange>) {
    if old.0 == new.0 {
        return;
    }
    let mut descend = |key: &str, old, new, changes: &mut Vec<FieldChange>| {
        path.0.push(Step::Key(key.into()));
        compare(old, new, path, changes);
        path.0.pop();
    };
    if old.0.is_map() && new.0.is_map() {
        for key in old.0.keys().chain(new.0.keys()).collect::<BTreeSet<_>>() {
            descend(key, old.child(key), new.child(key), changes);
        }
    } else if let Some((before, after)) = old.named_items().zip(new.named_items()) {
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [&before, &after].map(|items| items.get(name).copied().unwrap_or(Pair::ABSENT));
            descend(name, old, new, changes);
        }
        let kept: HashSet<_> = before.keys().filter(|name| after.contains_key(*name)).collect();
        let [old, new] =
            [&before, &after].map(|items| items.keys().filter(|name| kept.contains(name)).copied().collect::<Node>());
        if old != new {
            changes.push(FieldChange { path: redact(&format!("{path} (order)")), old, new });
        }
    } else {
        // Manifests do not say which variables went into them, so a value whose successor is masked may need it too.
        let is_masked = |pair: Pair<'_>| pair.0 != pair.1;
        let [old, new] = [(old, new), (new, old)].map(|(own, other)| {
            if is_masked(other) && !is_masked(own) && own.0.is_present() { MASK.into() } else { own.1.sorted() }
        });
        changes.push(FieldChange { path: redact(&path.to_string()), old, new });
    }
}
