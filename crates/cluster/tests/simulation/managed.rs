//! An object with its field managers. It shares no code with the product's `field_set`, which it is there to check.
//!
//! Every list counts as one value, except for finalizers.

use std::collections::{BTreeMap, BTreeSet};

use runner_fleet_core::yaml::{Map, Node, node};
use smol_str::SmolStr;

pub type Leaf = Vec<SmolStr>;

const UNMANAGED: [&str; 8] = [
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "managedFields",
];

fn is_finalizer(leaf: &[SmolStr]) -> bool {
    leaf.len() == 3 && leaf[0] == "metadata" && leaf[1] == "finalizers"
}

/// Each value that a manager can own, by its path.
pub fn leaves(object: &Node) -> BTreeMap<Leaf, &Node> {
    fn walk<'a>(node: &'a Node, path: &mut Leaf, found: &mut BTreeMap<Leaf, &'a Node>) {
        if *path == ["metadata", "finalizers"] {
            found.extend(node.items().iter().map(|item| ([&path[..], &[item.text().into()]].concat(), item)));
        } else if !node.is_map() || node.is_empty() {
            found.insert(path.clone(), node);
        }
        for (key, child) in node.entries() {
            let is_managed = match path.as_slice() {
                [] => !["apiVersion", "kind", "status"].contains(&key.as_str()),
                [first] if first == "metadata" => !UNMANAGED.contains(&key.as_str()),
                _ => true,
            };
            if is_managed {
                path.push(key.clone());
                walk(child, path, found);
                path.pop();
            }
        }
    }
    let mut found = BTreeMap::new();
    walk(object, &mut Vec::new(), &mut found);
    found
}

fn put(object: &mut Node, leaf: &[SmolStr], value: Option<&Node>) {
    let path = Vec::from_iter(leaf.iter().map(SmolStr::as_str));
    if is_finalizer(leaf) {
        let old = object.remove(&path[..2]);
        let kept = old.items().iter().filter(|item| item.text() != path[2]);
        object.set(&path[..2], Node::from_iter(kept.chain(value)).or_absent());
    } else if let Some(value) = value {
        object.set(&path, value);
    } else {
        object.remove(&path);
        for length in (1..path.len()).rev() {
            if object.dig(&path[..length]).is_empty() {
                object.remove(&path[..length]);
            }
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Managed {
    pub tree: Node,
    /// By the manager's name, and whether it applied them.
    pub owners: BTreeMap<(String, bool), BTreeSet<Leaf>>,
}

impl Managed {
    pub fn empty(like: &Node) -> Self {
        let metadata = node!({"name": (&like["metadata"]["name"]), "namespace": (&like["metadata"]["namespace"])});
        let tree = node!({"apiVersion": (&like["apiVersion"]), "kind": (&like["kind"]), "metadata": metadata});
        Self { tree, owners: BTreeMap::new() }
    }

    /// A server-side apply, forced.
    pub fn apply(&mut self, manifest: &Node, manager: &str) {
        let (old_tree, new) = (self.tree.clone(), leaves(manifest));
        let (old, key) = (leaves(&old_tree), (manager.to_owned(), true));
        let before = self.owners.remove(&key).unwrap_or_default();
        for leaf in before.iter().filter(|leaf| !new.contains_key(*leaf)) {
            if !self.owners.values().any(|fields| fields.contains(leaf)) {
                put(&mut self.tree, leaf, None);
            }
        }
        for (leaf, value) in new.iter().filter(|(leaf, value)| old.get(*leaf) != Some(value)) {
            put(&mut self.tree, leaf, Some(value));
            self.disown(leaf);
        }
        if !new.is_empty() {
            self.owners.insert(key, new.into_keys().collect());
        }
    }

    /// Any other write. The manager gets the fields that it changes.
    pub fn update(&mut self, to: &Node, manager: &str) {
        let old_tree = self.tree.clone();
        let (old, new) = (leaves(&old_tree), leaves(to));
        if to["metadata"].has("managedFields") {
            self.owners = to["metadata"]["managedFields"].items().iter().map(read_owner).collect();
        }
        for leaf in old.keys().filter(|leaf| !new.contains_key(*leaf)) {
            put(&mut self.tree, leaf, None);
            self.disown(leaf);
        }
        for (leaf, value) in new.iter().filter(|(leaf, value)| old.get(*leaf) != Some(value)) {
            put(&mut self.tree, leaf, Some(value));
            self.disown(leaf);
            self.owners.entry((manager.to_owned(), false)).or_default().insert(leaf.clone());
        }
    }

    fn disown(&mut self, leaf: &Leaf) {
        self.owners.retain(|_, fields| !fields.remove(leaf) || !fields.is_empty());
    }

    /// With `managedFields`, as a client gets it.
    pub fn served(&self) -> Node {
        let entry = |((name, is_apply), owned): (&(String, bool), &BTreeSet<Leaf>)| {
            let mut fields = Node::default();
            for leaf in owned {
                let mut path = Vec::from_iter(leaf.iter().map(|key| format!("f:{key}")));
                if is_finalizer(leaf) {
                    path[2] = format!("v:\"{}\"", leaf[2]);
                }
                fields.set(&Vec::from_iter(path.iter().map(String::as_str)), Map::default());
            }
            node!({"manager": name, "operation": (if *is_apply { "Apply" } else { "Update" }), "fieldsV1": fields})
        };
        let mut tree = self.tree.clone();
        tree.set(&["metadata", "managedFields"], Node::from_iter(self.owners.iter().map(entry)));
        tree
    }
}

fn read_owner(entry: &Node) -> ((String, bool), BTreeSet<Leaf>) {
    fn below(fields: &Node) -> Vec<Leaf> {
        let of_child = |(key, child): (&SmolStr, &Node)| {
            let step = SmolStr::new(key[2..].trim_matches('"'));
            below(child).into_iter().map(move |rest| [vec![step.clone()], rest].concat())
        };
        if fields.is_empty() { vec![Vec::new()] } else { fields.entries().flat_map(of_child).collect() }
    }
    let is_apply = entry["operation"].text() == "Apply";
    ((entry["manager"].text().to_owned(), is_apply), below(&entry["fieldsV1"]).into_iter().collect())
}

pub fn merge_patched(object: &Node, patch: &serde_json::Value) -> Node {
    let Some(entries) = patch.as_object() else { return Node::from_typed(patch) };
    let mut result = if object.is_map() { object.clone() } else { Map::default().into() };
    for (key, value) in entries {
        let child = result.remove(&[key]);
        result.set(&[key], merge_patched(&child, value));
    }
    result
}
