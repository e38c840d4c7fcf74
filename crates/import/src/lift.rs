//! Moves what several layers have in common into the layer beneath them, without changing a byte of the result.

use std::collections::BTreeSet;

use runner_fleet_core::schema::{Policy, Shape};
use runner_fleet_core::yaml::Node;

/// Containers that presets declare, and so keep their place whichever layer mentions them.
const PLACED_BY_PRESET: [&str; 2] = ["runner", "listener"];

/// Takes the common part out of `layers`, and returns it.
pub(super) fn lift(shape: &Shape, layers: &mut [Node]) -> Node {
    if layers.len() < 2 {
        return Node::default();
    }
    let common = common(shape, &layers.iter().collect::<Vec<_>>());
    for layer in layers {
        *layer = without(shape, layer, &common).unwrap_or_else(|| Node::map([]).at(&layer.origin));
    }
    common
}

/// Whether a higher layer's value is merged with a lower one's, key by key.
fn merges_by_key(shape: &Shape, node: &Node) -> bool {
    node.is_map() && shape.policy() == Policy::ByKey
}

fn common(shape: &Shape, nodes: &[&Node]) -> Node {
    let (Some(first), false) = (nodes.first(), nodes.iter().any(|node| node.is_null())) else {
        return Node::default();
    };
    if are_identical(nodes) {
        return (*first).clone();
    }
    if !nodes.iter().all(|node| merges_by_key(shape, node)) {
        return majority(shape, nodes);
    }
    let of_key = |key: &str| {
        let children: Vec<_> = nodes.iter().map(|node| &node[key]).collect();
        match key {
            "unset" => shared_items(&children),
            // The order of init containers matters, and only one list in one layer can keep it.
            "initContainers" if children.iter().any(|child| child.entries().len() > 1) => {
                are_identical(&children).then_some(&first[key]).into()
            }
            _ => common(shape.at(key), &children),
        }
    };
    let entries = match shape {
        Shape::Keyed(keyed) => leading_entries(nodes, &keyed.key, of_key),
        _ => first.entries().map(|(key, _)| (key.clone(), of_key(key))).collect(),
    };
    Node::map(entries).at(&first.origin).or_absent()
}

/// A lower layer's entries come out first, so only a leading run of the sorted keys can move down.
fn leading_entries(nodes: &[&Node], key_field: &str, of_key: impl Fn(&str) -> Node) -> Vec<(smol_str::SmolStr, Node)> {
    let keys: BTreeSet<_> = nodes.iter().flat_map(|node| node.keys()).collect();
    let is_worthwhile = |entry: &Node| entry.keys().any(|field| field != key_field);
    let (placed, others): (Vec<_>, Vec<_>) =
        keys.into_iter().partition(|key| PLACED_BY_PRESET.contains(key) && key_field == "name");
    let mut run: Vec<_> = others
        .into_iter()
        .take_while(|key| nodes.iter().all(|node| node.has(key)))
        .map(|key| (key, of_key(key)))
        .collect();
    while run.pop_if(|(_, entry)| !is_worthwhile(entry)).is_some() {}
    // An entry that differs in every layer still moves down with one of its values, to keep its position. The layers
    // then replace it.
    let hold_place = |(key, entry): (_, Node)| (key, if entry.is_null() { nodes[0][key].clone() } else { entry });
    let placed = placed.into_iter().map(|key| (key, of_key(key))).filter(|(_, entry)| is_worthwhile(entry));
    placed.chain(run.into_iter().map(hold_place)).map(|(key, entry)| (key.into(), entry)).collect()
}

/// Equal, and with their keys in the same order.
fn are_identical(nodes: &[&Node]) -> bool {
    nodes.first().is_none_or(|first| nodes.iter().all(|node| node == first && node.keys().eq(first.keys())))
}

/// The value of most layers, if the others can replace it.
fn majority(shape: &Shape, nodes: &[&Node]) -> Node {
    if !nodes.iter().all(|node| shape.replaces(Node::ABSENT, node)) || shape.policy() == Policy::ByHandler {
        return Node::default();
    }
    let has_majority = |candidate: &&&Node| 2 * nodes.iter().filter(|node| node == candidate).count() > nodes.len();
    // If a majority exists, one of its members is among the first half plus one.
    nodes.iter().take(nodes.len() / 2 + 1).find(has_majority).copied().into()
}

fn shared_items(lists: &[&Node]) -> Node {
    let first = lists.first().map(|list| list.items()).unwrap_or_default();
    first.iter().filter(|item| lists.iter().all(|list| list.items().contains(item))).collect::<Node>().or_absent()
}

/// What is left of `node` once `lifted` lies beneath it.
fn without(shape: &Shape, node: &Node, lifted: &Node) -> Option<Node> {
    if node == lifted {
        return None;
    }
    if lifted.is_null() || !merges_by_key(shape, node) {
        return Some(node.clone());
    }
    let rest = |(key, value): (&smol_str::SmolStr, &Node)| match key.as_str() {
        "unset" => Some((
            key.clone(),
            value.items().iter().filter(|path| !lifted[key].items().contains(path)).collect::<Node>().or_absent(),
        )),
        _ => Some((key.clone(), without(shape.at(key), value, &lifted[key])?)),
    };
    Some(Node::map(node.entries().filter_map(rest)).at(&node.origin)).filter(|rest| !rest.is_empty())
}
