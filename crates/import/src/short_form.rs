//! A tree as a person would write it: maps, short forms, and the telling fields first.

use runner_fleet_core::resolve::DIND_CONTAINERS;
use runner_fleet_core::schema::{Keyed, Shape};
use runner_fleet_core::yaml::{Node, Value, node};

/// Other fields follow these, by name; `runners` comes last.
const LEADING: &str = "install extends name runsOn namespace githubServerUrl githubConfigSecret runnerGroup minRunners \
    maxRunners serviceAccountName containerMode dind unset image command args requests limits";

pub(super) fn shorten(shape: &Shape, node: &Node) -> Node {
    let shortened = match shape {
        Shape::Keyed(keyed) if node.is_map() => collection(keyed, node),
        Shape::List { item, .. } if node.is_list() => node.items().iter().map(|node| shorten(item, node)).collect(),
        Shape::Quantity => node
            .text()
            .parse()
            .ok()
            .filter(|number: &i64| number.to_string() == node.text())
            .map_or_else(|| node.clone(), Node::from),
        _ if node.is_map() => {
            let mut entries: Vec<_> = node.entries().collect();
            let rank = |key: &str| shape.record().and(LEADING.split_whitespace().position(|field| field == key));
            entries.sort_by_cached_key(|(key, _)| (*key == "runners", rank(key).unwrap_or(usize::MAX), *key));
            Node::map(entries.into_iter().map(|(key, value)| (key.clone(), shorten(shape.at(key), value))))
        }
        _ => node.clone(),
    };
    shortened.at(&node.origin)
}

fn collection(keyed: &Keyed, entries: &Node) -> Node {
    let is_ordered = keyed.entry.child("before").is_some()
        && entries.keys().filter(|name| !DIND_CONTAINERS.contains(name)).count() > 1;
    if is_ordered {
        let item = |(name, entry): (&smol_str::SmolStr, &Node)| {
            shorten(&keyed.entry, &entry.overlaid(&node!({(&keyed.key): (name.as_str())})).at(&entry.origin))
        };
        return entries.entries().map(item).collect();
    }
    let entry = |entry: &Node| {
        let mut fields = entry.clone();
        fields.remove(&[&keyed.key]);
        match keyed.short_form.as_deref() {
            Some(field) if fields.keys().eq([field]) => fields[field].clone(),
            // `{}` would merge nothing over a preset's variable.
            Some(_) if fields.is_empty() => Node::new(Value::Text("".into()), &entry.origin),
            _ => shorten(&keyed.entry, &fields),
        }
    };
    let mut shortened: Vec<_> = entries.entries().map(|(key, value)| (key.clone(), entry(value))).collect();
    shortened.sort_by(|(one, _), (other, _)| (one != "runner", one).cmp(&(other != "runner", other)));
    Node::map(shortened)
}
