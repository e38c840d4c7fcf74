//! How a stored object differs from what was sent.

use std::collections::BTreeSet;

use runner_fleet_core::api::Amount;
use runner_fleet_core::yaml::Node;
use serde_json::{Value as Json, json};
use smol_str::SmolStr;

/// Whether `copy` has the values of `wanted`. A server or a controller leaves out what is zero or empty, and spells
/// quantities in its own way.
pub fn has_all_of(wanted: &Node, copy: &Node) -> bool {
    let amount = |node: &Node| Amount::parse(&node.to_text()?);
    match wanted.to_text() {
        Some(text) if copy.is_null() => ["", "0", "false"].contains(&text.as_str()),
        Some(_) => wanted == copy || amount(wanted).is_some() && amount(wanted) == amount(copy),
        None => {
            wanted.entries().all(|(key, value)| has_all_of(value, &copy[key]))
                && wanted.items().len() == copy.items().len()
                && wanted.items().iter().zip(copy.items()).all(|(wanted, copy)| has_all_of(wanted, copy))
        }
    }
}

/// The fields of `manifest` to which `stored` gives another value. What it merely adds does not count.
pub fn overridden(manifest: &Node, stored: &Node) -> Vec<Vec<SmolStr>> {
    let below = |key: &str, wanted: &Node, copy: &Node| {
        overridden(wanted, copy).into_iter().map(|rest| (SmolStr::new(key), rest)).collect::<Vec<_>>()
    };
    let is_named = |item: &Node| item["name"].as_str().is_some_and(|name| manifest.named(name) == Some(item));
    let children: Vec<_> = if manifest == stored {
        Vec::new()
    } else if manifest.is_map() {
        manifest.entries().flat_map(|(key, value)| below(key, value, &stored[key])).collect()
    } else if manifest.is_list() && manifest.items().iter().all(is_named) {
        let of_item =
            |item: &Node| below(item["name"].text(), item, stored.named(item["name"].text()).unwrap_or(Node::ABSENT));
        manifest.items().iter().flat_map(of_item).collect()
    } else {
        let is_there = |item: &Node| stored.items().iter().any(|copy| has_all_of(item, copy));
        let is_kept =
            if manifest.is_list() { manifest.items().iter().all(is_there) } else { has_all_of(manifest, stored) };
        return if is_kept { Vec::new() } else { vec![Vec::new()] };
    };
    children.into_iter().map(|(key, rest)| [vec![key], rest].concat()).collect()
}

/// The JSON merge patch that turns `from` into `to`.
pub fn merge_patch(from: &Node, to: &Node) -> Json {
    if !from.is_map() || !to.is_map() {
        return json!(to);
    }
    let changed = from.keys().chain(to.keys()).collect::<BTreeSet<_>>().into_iter().filter(|key| from[key] != to[key]);
    changed.map(|key| (key, merge_patch(&from[key], &to[key]))).collect()
}

#[cfg(test)]
mod tests {
    use runner_fleet_core::yaml::node;

    use super::has_all_of;

    #[test]
    fn the_controllers_copy_of_a_pod_may_be_spelt_otherwise() {
        let wanted = node!({"hostNetwork": false, "containers": [{"image": "a", "cpu": "0.5", "args": []}]});
        assert!(has_all_of(&wanted, &node!({"containers": [{"image": "a", "cpu": "500m", "resources": {}}]})));
        assert!(!has_all_of(&wanted, &node!({"containers": [{"image": "b", "cpu": "500m"}]})));
        assert!(!has_all_of(&wanted, &node!({"containers": [{"image": "a", "cpu": "1"}]})));
        assert!(!has_all_of(&wanted, &node!({"containers": []})));
    }
}
