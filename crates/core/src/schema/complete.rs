//! Required fields, which only a merged tree has to have.

use super::shape::Shape;
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::yaml::Node;

/// Reports each record in `tree` that lacks a required field, and takes it out so that the rest deserializes.
pub fn require_fields(shape: &Shape, tree: &mut Node, fallback: &Origin, diagnostics: &mut Diagnostics) {
    if let Some(pruned) = (Checker { fallback, diagnostics }).prune(shape, tree) {
        *tree = pruned;
    }
}

struct Checker<'a> {
    fallback: &'a Origin,
    diagnostics: &'a mut Diagnostics,
}

impl Checker<'_> {
    /// What to put in place of `node`, null included, if anything in it is incomplete.
    fn prune(&mut self, shape: &Shape, node: &Node) -> Option<Node> {
        if let Shape::List { item: shape, .. } = shape {
            let pruned: Vec<_> = node.items().iter().map(|item| self.prune(shape, item)).collect();
            let changed = pruned.iter().any(Option::is_some);
            let items =
                pruned.into_iter().zip(node.items()).map(|(pruned, item)| pruned.unwrap_or_else(|| item.clone()));
            return changed.then(|| Node::list(items).at(&node.origin));
        }
        let mut pruned: Option<Node> = None;
        for (key, child) in node.entries().filter(|(_, child)| child.is_map() || child.is_list()) {
            if let Some(child) = shape.child(key).and_then(|shape| self.prune(shape, child)) {
                let pruned = pruned.get_or_insert_with(|| node.clone());
                pruned.remove(&[key]);
                pruned.set(&[key], child);
            }
        }
        let required = shape.record().map(|record| record.required.as_slice()).unwrap_or_default();
        for field in required.iter().filter(|field| !node.has(field)) {
            let origin = node.origin.or(self.fallback);
            let help = format!("add `{field}` here, or in another layer that sets this");
            self.diagnostics.push(kind::MISSING_FIELD.at(origin, format!("`{field}` is required"), help));
        }
        let is_complete = required.iter().all(|field| pruned.as_ref().unwrap_or(node).has(field));
        if is_complete { pruned } else { Some(Node::default()) }
    }
}
