//! Keyed lists, which are maps while kustomize has the fleet: a patch merges a map, and would replace a list.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use crate::api;
use crate::diagnostic::{Diagnostics, Path, kind};
use crate::schema::{self, Keyed, Schema, Shape};
use crate::yaml::{Map, Node};

type Visit<'a> = dyn FnMut(&Shape, &Keyed, &mut Node, &[SmolStr]) + 'a;

/// Visits each keyed collection of a fleet or a team, the innermost first. A path has keys, whatever the form.
fn each_keyed(document: &mut Node, visit: &mut Visit<'_>) {
    fn walk(shape: &Shape, node: &mut Node, path: &mut Vec<SmolStr>, visit: &mut Visit<'_>) {
        let keys: Vec<_> = match shape {
            Shape::Keyed(keyed) if node.is_list() => {
                node.items().iter().map(|item| item[&keyed.key].to_text().unwrap_or_default()).collect()
            }
            Shape::Keyed(_) | Shape::Map(_) | Shape::Record(_) => node.entries().map(|(key, _)| key.clone()).collect(),
            _ => return,
        };
        for (key, child) in
            keys.into_iter().zip(node.children_mut()).filter(|(_, child)| child.is_map() || child.is_list())
        {
            if let Some(shape) = shape.child(&key) {
                path.push(key);
                walk(shape, child, path, visit);
                path.pop();
            }
        }
        if let Shape::Keyed(keyed) = shape {
            visit(shape, keyed, node, path);
        }
    }
    let shape = if api::is_team(document) { &Schema::get().team } else { &Schema::get().fleet };
    walk(shape, document, &mut Vec::new(), visit);
}

fn name_of(path: &[SmolStr]) -> String {
    Path::of(path.iter().cloned()).to_string()
}

/// Adds to `orders` the keys of each list, by its path: kustomize sorts a map, and a list's order reaches the pod.
pub(super) fn to_maps(document: &mut Node, orders: &mut Node, diagnostics: &mut Diagnostics) {
    each_keyed(document, &mut |shape, keyed, list, path| {
        if !list.is_list() {
            return;
        }
        let items: Vec<_> = list.items().iter().filter(|item| item.is_present()).collect();
        let map: Map = items.iter().filter_map(|item| entry(keyed, item)).collect();
        if map.entries().len() < items.len() {
            // An item has no key, or shares one. Reading the list says which.
            let _reported = schema::read(shape, list, diagnostics);
            return;
        }
        *list = Node::from(map).at(&list.origin);
        orders.set(&[&name_of(path)], list.keys().collect::<Node>());
    });
}

/// In its short form where it has one, since that is what a patch will have, and kustomize merges only like with like.
fn entry(keyed: &Keyed, item: &Node) -> Option<(SmolStr, Node)> {
    let mut value = item.clone();
    let key = value.remove(&[&keyed.key]).to_text()?;
    let short = keyed.short_form.as_ref().filter(|field| value.keys().eq([field.as_str()]) && value.has(field));
    Some((key, short.map_or_else(|| value.clone(), |field| value[field].clone())))
}

/// Undoes [`to_maps`]. What a patch has added comes last.
pub(super) fn to_lists(document: &mut Node, orders: &Node) {
    if orders.is_empty() {
        return;
    }
    each_keyed(document, &mut |_, keyed, map, path| {
        if !map.is_map() {
            return;
        }
        let Some(order) = orders.get(&name_of(path)) else { return };
        let mut rest: Map = map.entries().map(|(key, value)| (key.clone(), value.clone())).collect();
        let first: Vec<_> =
            order.items().iter().filter_map(|key| Some((key.to_text()?, rest.remove(key.text())?))).collect();
        let item = |(key, value): &(SmolStr, Node)| {
            let mut item = match &keyed.short_form {
                Some(field) if !value.is_map() && value.is_present() => Node::map([(field.into(), value.clone())]),
                _ => value.clone(),
            };
            if item.is_map() && !item.has(&keyed.key) {
                item.set(&[&keyed.key], key.as_str());
            }
            item
        };
        *map = first.iter().chain(rest.entries()).map(item).collect();
    });
}

/// A list that came after the first pass may have replaced another, and nothing would show it.
pub(super) fn refuse_new_lists(document: &Node, orders: &Node, diagnostics: &mut Diagnostics) {
    each_keyed(&mut document.clone(), &mut |_, keyed, list, path| {
        if list.is_list() && !list.is_empty() && !orders.has(&name_of(path)) {
            let message = "this list came after the component `function-config`, and a patch replaces a list whole";
            let help = format!("write it as a map, with each entry's `{}` as its key", keyed.key);
            diagnostics.push(kind::OVERLAY.at(&list.origin, message, help));
        }
    });
}

/// The keyed lists of `written` that `patched` has otherwise.
pub fn replaced_lists(written: &Node, patched: &Node) -> Vec<Node> {
    let lists_of = |document: &Node| {
        let mut lists = BTreeMap::new();
        each_keyed(&mut document.clone(), &mut |_, _, list, path| {
            if list.is_list() {
                lists.insert(path.to_vec(), list.clone());
            }
        });
        lists
    };
    let now = lists_of(patched);
    lists_of(written)
        .into_iter()
        .filter(|(path, list)| now.get(path).is_some_and(|now| now != list))
        .map(|(_, list)| list)
        .collect()
}
