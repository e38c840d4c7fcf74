//! A fleet's own labels and annotations, which is where kustomize and kpt's setters put theirs.

use crate::api::key as ours;
use crate::yaml::Node;

/// Annotations that tell a host how to treat the fleet's file, and say nothing of what it makes.
const OF_HOSTS: [&str; 10] = [
    "alpha.config.kubernetes.io/",
    "argocd.argoproj.io/tracking-id",
    "config.k8s.io/",
    "config.kubernetes.io/",
    "internal.config.k8s.io/",
    "internal.config.kubernetes.io/",
    "internal.kpt.dev/",
    "kpt.dev/",
    "kubectl.kubernetes.io/last-applied-configuration",
    "kustomize.config.k8s.io/",
];

pub fn is_hosts_annotation(key: &str) -> bool {
    OF_HOSTS.iter().any(|start| key.starts_with(start))
}

/// Merges them into `spec`. They win, as an overlay's label wins over its base's.
pub(super) fn pass_on(metadata: &Node, spec: &mut Node) {
    for (key, value) in metadata["labels"].entries() {
        spec.set(&["labels", key], value);
    }
    for (key, value) in metadata["annotations"].entries().filter(|(key, _)| !is_hosts_annotation(key)) {
        match value.text().parse::<i32>() {
            // One wave for all objects would undo their order, so all the waves move together.
            Ok(wave) if key == ours::SYNC_WAVE => {
                spec.set(&["lifecycle", "syncWave"], Node::from(wave).at(&value.origin));
            }
            _ => spec.set(&["annotations", key], value),
        }
    }
}
