//! Rules about any pod and its containers.

mod affinity_replaced;
mod conflicting_fields;
mod container_clash;
mod env_cycle;
mod expired_runner_image;
mod floating_image;
mod init_order;
mod invalid_pod;
mod invalid_resource;
mod missing_command;
mod missing_container;
mod missing_image;
mod missing_resources;
mod misspelt_container;
mod mount_without_volume;
mod plain_restart_policy;
pub(super) mod pod_security;
mod request_above_limit;
mod unpinned_image;

pub(super) const RULES: &[super::Rule] = &[
    affinity_replaced::RULE,
    conflicting_fields::RULE,
    container_clash::RULE,
    env_cycle::RULE,
    expired_runner_image::RULE,
    floating_image::RULE,
    init_order::RULE,
    invalid_pod::RULE,
    invalid_resource::RULE,
    missing_command::RULE,
    missing_container::RULE,
    missing_image::RULE,
    missing_resources::RULE,
    misspelt_container::RULE,
    mount_without_volume::RULE,
    plain_restart_policy::RULE,
    pod_security::RULE,
    request_above_limit::RULE,
    unpinned_image::RULE,
];
