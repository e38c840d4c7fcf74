//! Rules about what an overlay or an edit can break in rendered manifests.

mod controller_replicas;
mod dangling_reference;
mod moved_namespace;

pub(super) const RULES: &[super::Rule] = &[controller_replicas::RULE, dangling_reference::RULE, moved_namespace::RULE];
