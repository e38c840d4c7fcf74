//! Sets of fields, in the form in which Kubernetes records who manages what.
//!
//! A set is a tree. The key `f:NAME` is a field, `k:JSON` the item of a list that has those fields, `v:JSON` the item
//! that has that value, and `.` the parent itself. An empty map is a leaf, and stands for all that is below it.

use runner_fleet_core::diagnostic::{Path, Step};
use runner_fleet_core::yaml::Node;
use smol_str::SmolStr;

const ITSELF: &str = ".";

fn children(fields: &Node) -> impl Iterator<Item = (&SmolStr, &Node)> {
    fields.entries().filter(|(key, _)| *key != ITSELF)
}

pub fn union<'a>(sets: impl IntoIterator<Item = &'a Node>) -> Node {
    fn add(into: &mut Node, fields: &Node) {
        if into.is_null() {
            *into = fields.clone();
        } else if let Some(map) = into.map_mut() {
            for (key, child) in fields.entries() {
                add(map.slot(key.clone()), child);
            }
        }
    }
    let mut all = Node::default();
    for fields in sets {
        add(&mut all, fields);
    }
    all
}

/// The part of `fields` at or below the paths that `matches`, and the rest. A part that is empty is null.
pub fn split(fields: &Node, matches: &dyn Fn(&[&str]) -> bool) -> (Node, Node) {
    fn below<'a>(fields: &'a Node, path: &mut Vec<&'a str>, matches: &dyn Fn(&[&str]) -> bool) -> (Node, Node) {
        if matches(path) {
            return (fields.clone(), Node::default());
        } else if children(fields).next().is_none() {
            return (Node::default(), fields.clone());
        }
        let (mut matching, mut rest) = (Node::default(), Node::default());
        for (key, child) in children(fields) {
            path.push(key);
            let (one, other) = below(child, path, matches);
            path.pop();
            matching.set(&[key], one);
            rest.set(&[key], other);
        }
        if rest.is_present() {
            rest.set(&[ITSELF], &fields[ITSELF]);
        }
        (matching, rest)
    }
    let (matching, rest) = below(fields, &mut Vec::new(), matches);
    (matching, rest.or_absent())
}

/// The position in `list` of the item that a `k:` or `v:` key names.
fn position(list: &Node, key: &str) -> Option<usize> {
    let (prefix, json) = key.split_once(':')?;
    let wanted: Node = serde_json::from_str(json).ok()?;
    let is_it = |item: &Node| match prefix {
        "k" => wanted.entries().all(|(name, value)| item[name] == *value),
        _ => *item == wanted,
    };
    list.items().iter().position(is_it)
}

/// The values that `object` has in `fields`, under the keys of that set.
pub fn values(object: &Node, fields: &Node) -> Node {
    if children(fields).next().is_none() {
        return object.clone();
    }
    let value = |(key, below): (&SmolStr, &Node)| {
        let item = || position(object, key).and_then(|at| object.items().get(at));
        let child = key.strip_prefix("f:").map_or_else(item, |name| object.get(name));
        (key.clone(), child.map(|child| values(child, below)).unwrap_or_default())
    };
    Node::map(children(fields).map(value))
}

/// `object` after a manager has let go of `dropped`. As on the server, a field goes unless something in it is `kept`.
pub fn without(object: &Node, dropped: &Node, kept: &Node) -> Node {
    let mut result = object.clone();
    for (key, below) in children(dropped) {
        // The object's name is in no set, and stays.
        let stays = kept.has(key) || key == "f:metadata" && object.has("kind");
        if let Some(name) = key.strip_prefix("f:") {
            match result.get_mut(name) {
                Some(child) if stays => *child = without(child, below, &kept[key]),
                _ => drop(result.remove(&[name])),
            }
        } else if let Some(at) = position(&result, key) {
            let edited = result.items().iter().enumerate().map(|(index, item)| match (index == at, stays) {
                (false, _) => item.clone(),
                (true, true) => without(item, below, &kept[key]),
                (true, false) => Node::default(),
            });
            result = Node::list(edited);
        }
    }
    result
}

/// The outermost fields of `fields` that `other` has nothing in, as a user would name them.
pub fn beyond(fields: &Node, other: &Node) -> Vec<Path> {
    let mut paths = Vec::new();
    for (key, below) in children(fields) {
        let name = key.get(2..).unwrap_or_default();
        let item = serde_json::from_str::<Node>(name).ok().filter(|_| !key.starts_with("f:"));
        let step = item.and_then(|item| item.values().next().unwrap_or(&item).to_text()).unwrap_or(name.into());
        let is_leaf = children(below).next().is_none();
        let inner = match other.get(key) {
            None if is_leaf || !key.starts_with("f:") => vec![Path::default()],
            _ => beyond(below, &other[key]),
        };
        paths.extend(inner.into_iter().map(|inner| Path([vec![Step::Key(step.clone())], inner.0].concat())));
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(json: &str) -> Node {
        serde_json::from_str(json).unwrap()
    }

    const POD: &str = r#"{"kind": "Pod", "metadata": {"name": "p", "labels": {"a": "1"}, "finalizers": ["x", "y"]},
        "spec": {"containers": [{"name": "one", "image": "i", "tty": true}, {"name": "two", "image": "j"}]}}"#;
    const THEIRS: &str = r#"{"f:metadata": {"f:labels": {".": {}, "f:a": {}}, "f:finalizers": {"v:\"x\"": {}}},
        "f:spec": {"f:containers": {"k:{\"name\":\"one\"}": {".": {}, "f:image": {}, "f:tty": {}},
        "k:{\"name\":\"two\"}": {".": {}, "f:image": {}}}}}"#;
    const OURS: &str = r#"{"f:spec": {"f:containers": {"k:{\"name\":\"one\"}": {".": {}, "f:image": {}}}}}"#;

    #[test]
    fn a_field_or_an_item_goes_with_its_last_manager() {
        let kept = union([&tree(OURS), &tree(r#"{"f:metadata": {"f:finalizers": {"v:\"y\"": {}}}}"#)]);
        let left = r#"{"kind": "Pod", "metadata": {"name": "p", "finalizers": ["y"]},
            "spec": {"containers": [{"name": "one", "image": "i"}]}}"#;
        assert_eq!(without(&tree(POD), &tree(THEIRS), &kept), tree(left));
    }

    #[test]
    fn values_follow_just_the_fields_of_the_set() {
        let ours = |pod: &str| values(&tree(pod), &tree(OURS));
        assert_eq!(ours(POD), ours(&POD.replace("true", "false").replace(r#""j""#, r#""k""#)));
        assert_ne!(ours(POD), ours(&POD.replace(r#""i""#, r#""k""#)));
    }

    #[test]
    fn fields_are_named_by_their_paths() {
        let (labels, rest) = split(&tree(THEIRS), &|path| path == ["f:metadata", "f:labels"]);
        let named = |fields| beyond(fields, &tree(OURS)).iter().map(Path::to_string).collect::<Vec<_>>();
        assert_eq!(named(&labels), ["metadata.labels.a"]);
        assert_eq!(named(&rest), ["metadata.finalizers.x", "spec.containers.one.tty", "spec.containers.two"]);
    }
}
