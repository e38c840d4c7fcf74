//! A stack of layers, with their `unset` and their nulls.

use serde::de::DeserializeOwned;

use super::layer::Layer;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind};
use crate::schema::{Shape, merge};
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
            for (path, _) in &layer.unset {
                merged.tree.remove(&path.keys());
            }
            for (path, origin) in layer.nulls.iter().filter(|(path, _)| merged.tree.dig(&path.keys()).is_present()) {
                diagnostics.push(null_over_value(shape, path, origin));
            }
            diagnostics.extend(mixed_objects(&merged.tree, &layer.values));
            merged.unset.extend(layer.unset.iter().map(|(path, _)| path));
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
                diagnostics.push(null_over_value(self.shape, path, origin));
            }
        }
    }
}

/// An error for each key of `objects` that two layers use for different kinds.
pub(super) fn mixed_objects<'a>(lower: &'a Node, higher: &'a Node) -> impl Iterator<Item = Diagnostic> + 'a {
    higher["objects"].entries().filter_map(|(key, object)| {
        let (first, second) = (lower["objects"][key].kind(), object.kind());
        (first.is_present() && second.is_present() && first != second).then(|| {
            let message = format!("this {} is merged with a {} that has the same key", second.text(), first.text());
            let help =
                format!("give it another key, or write `unset: [objects.{key}]`; the other is at {}", first.origin);
            kind::MIXED_OBJECT.at(&second.origin, message, help)
        })
    })
}

/// `shape` is that of the layer.
pub(super) fn null_over_value(shape: &Shape, path: &Path, origin: &Origin) -> Diagnostic {
    let help = match shape.child("unset") {
        None => "write the value that you want, or delete this line".to_owned(),
        Some(_) => format!("to remove it, write `unset: ['{path}']` in this layer; to keep it, delete this line"),
    };
    kind::NULL_VALUE.at(origin, "null does not remove an inherited value: kustomize patches drop nulls unseen", help)
}

/// The schema has checked the tree, so a failure here is a fault of ours; it still must not be a panic.
pub(super) fn deserialize<T: DeserializeOwned>(tree: &Node) -> Result<T, Diagnostic> {
    tree.to_typed()
        .map_err(|error| kind::WRONG_TYPE.at(&tree.origin, error.to_string(), "correct the other errors first"))
}
