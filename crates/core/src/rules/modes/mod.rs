//! Rules about the container modes and job pods.

mod container_steps;
mod daemon_flag_clash;
mod daemon_setting_ignored;
mod docker_host_mismatch;
mod hidden_work_claim;
mod job_placement;
mod job_pod_collision;
mod job_pod_identity;
mod job_pod_name;
mod job_pull_secrets;
mod job_setting_ignored;
mod novolume_not_root;
mod shared_path;
mod windows_mode;

pub(super) const RULES: &[super::Rule] = &[
    container_steps::RULE,
    daemon_flag_clash::RULE,
    daemon_setting_ignored::RULE,
    docker_host_mismatch::RULE,
    hidden_work_claim::RULE,
    job_placement::RULE,
    job_pod_collision::RULE,
    job_pod_identity::RULE,
    job_pod_name::RULE,
    job_pull_secrets::RULE,
    job_setting_ignored::RULE,
    novolume_not_root::RULE,
    shared_path::RULE,
    windows_mode::RULE,
];
