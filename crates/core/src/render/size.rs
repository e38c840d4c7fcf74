//! Refuses an object that is too large for Kubernetes to store.

use super::object::Object;
use crate::diagnostic::{Diagnostic, kind};
use crate::kubernetes::Kind;
use crate::resolve::Runner;
use crate::view::Contents;
use crate::yaml::Node;

/// The API server's limits.
const MOST_ANNOTATIONS: usize = 256 << 10;
const MOST_DATA: usize = 1 << 20;
/// That of etcd.
const MOST_BYTES: usize = 1536 << 10;

/// Whether the set of `runner` is worth making in order to measure it. Its annotations are copied a dozen times.
pub(super) fn may_be_large(runner: &Runner) -> bool {
    runner.tree.weight() + runner.labels.weight() + runner.annotations.weight() > MOST_BYTES / 16
}

fn bytes_in(map: &Node) -> usize {
    map.entries().map(|(key, value)| key.len() + value.text().len()).sum()
}

/// The most that any `annotations` within `node` hold, as those of a pod's template.
fn most_annotations(node: &Node) -> usize {
    node.values().map(most_annotations).fold(bytes_in(&node["annotations"]), usize::max)
}

pub(super) fn check(object: &Object) -> Option<Diagnostic> {
    let manifest = Some(object.manifest()).filter(|manifest| manifest.weight() > MOST_ANNOTATIONS)?;
    let contents = Contents(&manifest);
    let data = match Kind::of(&manifest) {
        Kind::CONFIG_MAP => bytes_in(contents.data()) + bytes_in(&manifest["binaryData"]) / 4 * 3,
        Kind::SECRET => bytes_in(contents.string_data()) + bytes_in(contents.data()) / 4 * 3,
        _ => 0,
    };
    let (what, limit) = if most_annotations(&manifest) > MOST_ANNOTATIONS {
        ("the annotations of", "256 KiB")
    } else if data > MOST_DATA {
        ("the data of", "1 MiB")
    } else if serde_json::to_vec(&manifest).is_ok_and(|json| json.len() > MOST_BYTES) {
        ("all of", "1.5 MiB")
    } else {
        return None;
    };
    let message = format!("{what} {} would be over Kubernetes' limit of {limit}", object.id);
    let help = "keep large texts in a ConfigMap or an image of your own; a set has a copy of its annotations for each kind that it makes";
    Some(kind::LIMIT.at(&object.origin, message, help))
}
