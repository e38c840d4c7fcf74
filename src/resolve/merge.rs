//! How a higher layer goes over a lower one.

use serde::de::DeserializeOwned;

use super::layer::Layer;
use crate::api::{HANDLERS, Merge, Shape};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind};
use crate::yaml::{Map, Node};

/// The user's layers, merged. The preset depends on them, so it goes beneath them afterwards.
pub(super) struct Merged<'a> {
    shape: &'a Shape,
    pub tree: Node,
    unset: Vec<&'a Path>,
    nulls: Vec<&'a (Path, Origin)>,
}

impl<'a> Merged<'a> {
    pub fn new(shape: &'a Shape, layers: impl IntoIterator<Item = &'a Layer>, diagnostics: &mut Diagnostics) -> Self {
        let mut merged = Self { shape, tree: Map::default().into(), unset: Vec::new(), nulls: Vec::new() };
        for layer in layers {
            for path in &layer.unset {
                merged.tree.remove(&path.keys());
            }
            for (path, origin) in layer.nulls.iter().filter(|(path, _)| !merged.tree.dig(&path.keys()).is_null()) {
                diagnostics.push(null_over_value(path, origin));
            }
            merged.unset.extend(&layer.unset);
            merged.nulls.extend(&layer.nulls);
            merge(shape, &mut merged.tree, &layer.values);
        }
        merged
    }

    pub fn over(&self, preset: &Node) -> Node {
        let mut tree = preset.clone();
        for path in &self.unset {
            tree.remove(&path.keys());
        }
        merge(self.shape, &mut tree, &self.tree);
        tree
    }

    pub fn unset(&self) -> &[&'a Path] {
        &self.unset
    }

    /// Reports each null that stands over what a preset or `containerDefaults` put in `finished`.
    pub fn check_nulls(&self, finished: &Node, diagnostics: &mut Diagnostics) {
        for (path, origin) in &self.nulls {
            let keys = path.keys();
            let is_unset = || self.unset.iter().any(|unset| path.0.starts_with(&unset.0));
            if self.tree.dig(&keys).is_null() && !finished.dig(&keys).is_empty() && !is_unset() {
                diagnostics.push(null_over_value(path, origin));
            }
        }
    }
}

pub(super) fn null_over_value(path: &Path, origin: &Origin) -> Diagnostic {
    let help = match origin.path().keys().get(1) {
        Some(&"controller") => "write the value that you want, or delete this line".to_owned(),
        _ => format!("to remove it, write `unset: ['{path}']` in this layer; to keep it, delete this line"),
    };
    kind::NULL_VALUE.at(origin, "null does not remove an inherited value: kustomize patches drop nulls unseen", help)
}

/// The schema has checked the tree, so a failure here is a fault of ours; it still must not be a panic.
pub(super) fn deserialize<T: DeserializeOwned>(tree: &Node) -> Result<T, Diagnostic> {
    tree.to_typed()
        .map_err(|error| kind::WRONG_TYPE.at(&tree.origin, error.to_string(), "correct the other errors first"))
}

pub(super) fn merge(shape: &Shape, lower: &mut Node, higher: &Node) {
    if higher.is_null() {
        return;
    }
    if matches!(shape, Shape::List { adds: true, .. }) {
        *lower = lower.items().iter().chain(higher.items()).collect::<Node>().without_repeats().at(&higher.origin);
    } else if !higher.is_map() || replaces(shape, lower, higher) {
        *lower = higher.clone();
    } else {
        // A map is found where the user first declared it.
        lower.origin = lower.origin.or(&higher.origin).clone();
        if lower.is_empty() && !has_added_list(shape, higher) {
            lower.value = higher.value.clone();
            return;
        }
        if !lower.is_map() {
            lower.value = Node::from(Map::default()).value;
        }
        for (key, value) in higher.entries() {
            if let Some(map) = lower.map_mut() {
                merge(shape.child(key).unwrap_or(&Shape::Any), map.entry(key.clone()).or_default(), value);
            }
        }
    }
}

/// Whether `node` holds a list that may have repeats to drop, and so cannot be taken as it is.
fn has_added_list(shape: &Shape, node: &Node) -> bool {
    matches!(shape, Shape::List { adds: true, .. }) && node.items().len() > 1
        || node
            .entries()
            .any(|(key, child)| !child.is_empty() && shape.child(key).is_some_and(|shape| has_added_list(shape, child)))
}

fn replaces(shape: &Shape, lower: &Node, higher: &Node) -> bool {
    match shape.record().map(|record| record.merge) {
        // An entry that holds only its key was written `{}`, which merges nothing.
        Some(Merge::Whole) => {
            !lower.is_map()
                || higher.keys().any(|key| key != "name" && key != "mountPath")
                || higher.entries().len() > 1
        }
        Some(Merge::ByHandler) => HANDLERS.iter().any(|handler| higher.has(handler) && !lower.has(handler)),
        Some(Merge::ByField) | None => false,
    }
}
