//! Rules about what a runner needs in order to start and to take a job, beyond what Kubernetes asks of a pod.

mod account_without_hook_rights;
mod amount_without_unit;
mod daemon_cannot_start;
mod device_on_runner;
mod fargate_privilege;
mod hooks_cannot_start_jobs;
mod ignored_variable;
mod invalid_image;
mod legacy_image;
pub(super) mod own_quota;
mod runner_home;
mod second_runner;
mod shared_folder;
mod unlimited_builds;
mod unmounted_file;
mod untrusted_server;
mod unverified_user;
mod unwritable_folder;
mod wrong_system;

pub(super) const RULES: &[super::Rule] = &[
    account_without_hook_rights::RULE,
    amount_without_unit::RULE,
    daemon_cannot_start::RULE,
    device_on_runner::RULE,
    fargate_privilege::RULE,
    hooks_cannot_start_jobs::RULE,
    ignored_variable::RULE,
    invalid_image::RULE,
    legacy_image::RULE,
    own_quota::RULE,
    runner_home::RULE,
    second_runner::RULE,
    shared_folder::RULE,
    unlimited_builds::RULE,
    unmounted_file::RULE,
    untrusted_server::RULE,
    unverified_user::RULE,
    unwritable_folder::RULE,
    wrong_system::RULE,
];
