//! Checks on a complete [`Fleet`]: one file a rule.

mod rule;
mod sites;
mod syntax;

mod conflicting_fields;
mod container_clash;
mod controller_image;
mod daemon_flag_clash;
mod dind_without_proxy;
mod env_cycle;
mod excluded_label;
mod hidden_work_claim;
mod init_order;
mod inline_secret;
mod invalid_address;
mod invalid_label;
mod invalid_name;
mod invalid_object;
mod invalid_resource;
mod invalid_role;
mod invalid_secret;
mod invalid_url;
mod job_placement;
mod job_pod_collision;
mod job_pod_name;
mod job_pull_secrets;
mod job_setting_ignored;
mod kubernetes_version;
mod label_not_applied;
mod listener_field_ignored;
mod listener_image;
mod listener_without_metrics;
mod minimum_above_maximum;
mod missing_command;
mod missing_container;
mod missing_image;
mod missing_resources;
mod mount_without_volume;
mod name_clash;
mod newer_version;
mod no_runners;
mod novolume_not_root;
mod placeholder;
mod plain_restart_policy;
mod proxy_hides_api_server;
mod repository_runner_group;
mod request_above_limit;
mod reserved_key;
mod runs_on_clash;
mod shared_account;
mod shared_namespace;
mod team_limit;
mod unfilled_braces;
mod unknown_account;
mod unknown_role;
mod unpinned_image;
mod unsupported_field;
mod unused_account;
mod unused_controller_setting;
mod unused_profile;
mod unused_role;
mod unused_secret;
mod unwatched_namespace;
mod windows_mode;

pub use reserved_key::{reserved_annotation, reserved_label};
pub use rule::{Level, Rule};
use rule::{Report, rule};

use crate::diagnostic::{Diagnostics, kind, suggest};
use crate::resolve::Fleet;

pub const ALL: &[Rule] = &[
    conflicting_fields::RULE,
    container_clash::RULE,
    controller_image::RULE,
    daemon_flag_clash::RULE,
    dind_without_proxy::RULE,
    env_cycle::RULE,
    excluded_label::RULE,
    hidden_work_claim::RULE,
    init_order::RULE,
    inline_secret::RULE,
    invalid_address::RULE,
    invalid_label::RULE,
    invalid_name::RULE,
    invalid_object::RULE,
    invalid_resource::RULE,
    invalid_role::RULE,
    invalid_secret::RULE,
    invalid_url::RULE,
    job_placement::RULE,
    job_pod_collision::RULE,
    job_pod_name::RULE,
    job_pull_secrets::RULE,
    job_setting_ignored::RULE,
    kubernetes_version::RULE,
    label_not_applied::RULE,
    listener_field_ignored::RULE,
    listener_image::RULE,
    listener_without_metrics::RULE,
    minimum_above_maximum::RULE,
    missing_command::RULE,
    missing_container::RULE,
    missing_image::RULE,
    missing_resources::RULE,
    mount_without_volume::RULE,
    name_clash::RULE,
    newer_version::RULE,
    no_runners::RULE,
    novolume_not_root::RULE,
    placeholder::RULE,
    plain_restart_policy::RULE,
    proxy_hides_api_server::RULE,
    repository_runner_group::RULE,
    request_above_limit::RULE,
    reserved_key::RULE,
    runs_on_clash::RULE,
    shared_account::RULE,
    shared_namespace::RULE,
    team_limit::RULE,
    unfilled_braces::RULE,
    unknown_account::RULE,
    unknown_role::RULE,
    unpinned_image::RULE,
    unsupported_field::RULE,
    unused_account::RULE,
    unused_controller_setting::RULE,
    unused_profile::RULE,
    unused_role::RULE,
    unused_secret::RULE,
    unwatched_namespace::RULE,
    windows_mode::RULE,
];

/// The rules whose level `checks` can set.
pub fn configurable() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter(|rule| rule.level != Level::Fixed).map(|rule| rule.name)
}

pub fn check(fleets: &[Fleet], diagnostics: &mut Diagnostics) {
    for (name, level) in fleets.iter().flat_map(|fleet| fleet.written()["checks"].entries()) {
        let is_fixed = ALL.iter().any(|rule| rule.name == name) || kind::ALL.iter().any(|(kind, _)| kind.name == name);
        let (message, help) = match configurable().any(|rule| rule == name) {
            true => continue,
            false if is_fixed => {
                (format!("the level of `{name}` is fixed"), "remove this line: no working objects would result".into())
            }
            false => (
                format!("there is no rule `{name}`"),
                suggest(name, configurable(), "findings show their rule's name in brackets"),
            ),
        };
        diagnostics.push(kind::INVALID_CHECK.at(&level.origin, message, help));
    }
    for rule in ALL {
        rule.run(fleets, diagnostics);
    }
}
