//! The smallest layer that turns one tree into another.

use runner_fleet_core::diagnostic::Path;
use runner_fleet_core::schema::{Policy, Shape};
use runner_fleet_core::yaml::Node;

/// What to set and what to unset, over `base`, to get `target`.
pub(super) fn diff(shape: &Shape, base: &Node, target: &Node) -> (Node, Vec<Path>) {
    let mut unset = Vec::new();
    (descend(shape, base, target, &mut Vec::new(), &mut unset), unset)
}

fn descend<'a>(
    shape: &Shape,
    base: &'a Node,
    target: &'a Node,
    path: &mut Vec<&'a str>,
    unset: &mut Vec<Path>,
) -> Node {
    if base == target || target.is_null() && base.is_empty() {
        return Node::default();
    }
    let is_whole = !base.is_map() || shape.policy() == Policy::Replace || shape.replaces(base, target);
    if base.is_null() || is_whole && target.is_present() {
        return target.clone();
    }
    // Removing a whole collection would also remove what the preset gains in other modes.
    let is_collection =
        matches!(shape, Shape::Keyed(_)) || path.ends_with(&["pod"]) || path.ends_with(&["pod", "securityContext"]);
    if target.is_null() && !is_collection {
        unset.push(Path::of(path.iter().copied()));
        return Node::default();
    }
    let mut changes = Node::default();
    for (key, _) in target.entries().chain(base.entries().filter(|(key, _)| !target.has(key))) {
        path.push(key);
        changes.set(&[key], descend(shape.at(key), &base[key], &target[key], path, unset));
        path.pop();
    }
    changes.at(&target.origin)
}
