//! The annotations by which a host knows where an item came from.

use crate::yaml::Node;

/// kyaml reads either spelling, and fails if the two differ.
pub(super) const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
pub(super) const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
/// Under kpt, the package that a path is relative to.
pub(super) const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";

pub(super) fn path_of(item: &Node) -> Option<&str> {
    PATH.iter().find_map(|key| item["metadata"]["annotations"][key].as_str())
}

/// Empty where there are no packages.
pub(super) fn package_of(item: &Node) -> &str {
    item["metadata"]["annotations"][PACKAGE_PATH].text()
}

/// What the host needs to put an item back where it was, with its comments.
pub(super) fn is_bookkeeping(annotation: &str) -> bool {
    annotation.starts_with("internal.config.")
        || annotation == "config.k8s.io/id"
        || PATH.contains(&annotation)
        || INDEX.contains(&annotation)
}
