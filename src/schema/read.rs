//! Checks a partial tree against the schema and brings it to one form.

use std::rc::Rc;

use smol_str::SmolStr;

use super::shape::{Keyed, Shape};
use super::{hints, scalar};
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::yaml::{Map, Node, Value};

/// `node` with scalars converted, short forms written out, keyed lists made maps, and maps sorted by key.
///
/// What is wrong is reported and left out, so that the rest can still be checked. Nulls in maps stay, since
/// whether one is a mistake depends on the layers beneath it.
pub fn read(shape: &Shape, node: &Node, diagnostics: &mut Diagnostics) -> Result<Node, Reported> {
    let value = match (shape, &node.value) {
        (_, Value::Null) => Value::Null,
        (Shape::List { item, .. }, Value::List(items)) => list(item, items, diagnostics),
        (Shape::Any, Value::List(items)) => list(shape, items, diagnostics),
        (Shape::Keyed(keyed), Value::List(items)) => keyed_list(keyed, items, diagnostics),
        (Shape::Keyed(keyed), Value::Map(_)) => keyed_map(keyed, node, diagnostics),
        (Shape::Map(_) | Shape::Record(_) | Shape::Any, Value::Map(_)) => map(shape, node, diagnostics),
        _ => diagnostics.require(scalar::convert(shape, node))?,
    };
    Ok(Node::new(value, &node.origin))
}

fn list(shape: &Shape, items: &[Node], diagnostics: &mut Diagnostics) -> Value {
    let items = items.iter().filter_map(|item| read(shape, item, diagnostics).ok());
    Node::list(items.map(|item| item.without_nulls())).value
}

fn map(shape: &Shape, node: &Node, diagnostics: &mut Diagnostics) -> Value {
    let mut map = Map::with_capacity_and_hasher(node.entries().len(), Default::default());
    for (key, value) in node.entries() {
        match shape.child(key) {
            Some(shape) => map.extend(read(shape, value, diagnostics).map(|value| (key.clone(), value))),
            None if diagnostics.is_full() => {}
            None => diagnostics.push(hints::unknown_field(shape, key, value)),
        }
    }
    map.sort_unstable_keys();
    Value::Map(Rc::new(map))
}

fn keyed_map(keyed: &Keyed, node: &Node, diagnostics: &mut Diagnostics) -> Value {
    let mut entries = Map::default();
    for (key, written) in node.entries() {
        let mut entry = written.clone();
        if let Some(field) = &keyed.short_form
            && !written.is_map()
            && !written.is_null()
        {
            entry = Node::map([(field.into(), entry)]).at(&written.origin);
        }
        let own_key = &entry[&keyed.key];
        if !own_key.is_null() && keyed.canonical(scalar_text(own_key).text()) != keyed.canonical(key) {
            let message = format!("`{}` differs from the entry's key `{key}`", keyed.key);
            diagnostics.push(kind::INVALID_VALUE.at(&own_key.origin, message, "remove it: the key says it"));
        }
        add(keyed, key, &entry, &mut entries, diagnostics);
    }
    entries.sort_unstable_keys();
    Value::Map(Rc::new(entries))
}

fn keyed_list(keyed: &Keyed, items: &[Node], diagnostics: &mut Diagnostics) -> Value {
    let mut entries = Map::default();
    for item in items.iter().filter(|item| !item.is_null()) {
        match scalar_text(&item[&keyed.key]).as_str() {
            Some(key) => add(keyed, key, item, &mut entries, diagnostics),
            None => diagnostics.push(kind::MISSING_FIELD.at(
                &item.origin,
                format!("this entry has no `{}`", keyed.key),
                format!("add `{0}`, or write the collection as a map keyed by {0}", keyed.key),
            )),
        }
    }
    Value::Map(Rc::new(entries))
}

fn scalar_text(node: &Node) -> Node {
    node.to_text().map(Value::Text).into()
}

fn add(keyed: &Keyed, key: &str, written: &Node, entries: &mut Map, diagnostics: &mut Diagnostics) {
    let key = SmolStr::new(keyed.canonical(key));
    let Ok(mut entry) = read(&keyed.entry, written, diagnostics) else { return };
    if !entry.is_null() {
        let origin = written[&keyed.key].origin.or(&written.origin);
        entry.set(&[&keyed.key], Node::new(Value::Text(key.clone()), origin));
    }
    if entries.insert(key.clone(), entry).is_some() {
        let message = format!("two entries have the {} `{key}`", keyed.key);
        diagnostics.push(kind::DUPLICATE_KEY.at(&written.origin, message, "keep one, or merge the two"));
    }
}
