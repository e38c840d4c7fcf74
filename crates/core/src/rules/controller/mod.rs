//! Rules about the controller, its listeners and versions.

mod broken_release;
mod controller_image;
mod eventual_with_minimum;
mod eventual_with_schedule;
mod invalid_address;
mod kubernetes_version;
mod listener_crash;
mod listener_field_ignored;
mod listener_image;
mod listener_placement;
mod listener_without_metrics;
mod newer_version;
mod port_clash;
mod unbounded_metric;
mod unknown_metric;
mod unsupported_field;
mod unused_controller_setting;
mod unwatched_namespace;
mod version_clash;

pub(super) const RULES: &[super::Rule] = &[
    broken_release::RULE,
    controller_image::RULE,
    eventual_with_minimum::RULE,
    eventual_with_schedule::RULE,
    invalid_address::RULE,
    kubernetes_version::RULE,
    listener_crash::RULE,
    listener_field_ignored::RULE,
    listener_image::RULE,
    listener_placement::RULE,
    listener_without_metrics::RULE,
    newer_version::RULE,
    port_clash::RULE,
    unbounded_metric::RULE,
    unknown_metric::RULE,
    unsupported_field::RULE,
    unused_controller_setting::RULE,
    unwatched_namespace::RULE,
    version_clash::RULE,
];
