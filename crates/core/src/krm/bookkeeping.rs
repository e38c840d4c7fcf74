//! The annotations by which a host knows where an item came from.

use crate::yaml::Node;

/// kyaml reads either spelling, and fails if the two differ.
pub(super) const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
pub(super) const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
/// By these a host pairs an item with what it sent, to copy the comments.
const ID: [&str; 2] = ["internal.config.kubernetes.io/id", "config.k8s.io/id"];
/// Under kpt, the package that a path is relative to.
pub(super) const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";

pub(super) fn path_of(item: &Node) -> Option<&str> {
    PATH.iter().find_map(|key| item.metadata().annotations()[key].as_str())
}

/// Empty where there are no packages.
pub(super) fn package_of(item: &Node) -> &str {
    item.metadata().annotation(PACKAGE_PATH)
}

/// What the host needs to put an item back where it was, with its comments.
pub(super) fn is_bookkeeping(annotation: &str) -> bool {
    annotation.starts_with("internal.config.")
        || ID.contains(&annotation)
        || PATH.contains(&annotation)
        || INDEX.contains(&annotation)
}

/// Copying comments fails where a list has become a map, so such an item must come back as a new one.
pub(super) fn unpair(item: &mut Node) {
    for key in ID {
        item.remove(&["metadata", "annotations", key]);
    }
}
