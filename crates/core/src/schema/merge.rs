//! One tree over another, by the policy of each place.

use super::shape::{Policy, Shape};
use crate::yaml::{Map, Node};

pub fn merge(shape: &Shape, lower: &mut Node, higher: &Node) {
    if higher.is_null() {
        return;
    }
    if shape.policy() == Policy::Add {
        *lower = lower.items().iter().chain(higher.items()).collect::<Node>().without_repeats().at(&higher.origin);
    } else if shape.replaces(lower, higher) {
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
                merge(shape.at(key), map.slot(key.clone()), value);
            }
        }
    }
}

/// Whether `node` holds a list that may have repeats to drop, and so cannot be taken as it is.
fn has_added_list(shape: &Shape, node: &Node) -> bool {
    shape.policy() == Policy::Add && node.items().len() > 1
        || node
            .entries()
            .any(|(key, child)| !child.is_empty() && shape.child(key).is_some_and(|shape| has_added_list(shape, child)))
}
