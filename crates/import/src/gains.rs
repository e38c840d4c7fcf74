//! What an imported pod takes from the preset, although its release did not have it.

use runner_fleet_core::arc::HOOK_TEMPLATE_VARIABLE;
use runner_fleet_core::resolve::{DIND, JOB_TEMPLATE, RUNNER};
use runner_fleet_core::view::{Mount, SetFields};
use runner_fleet_core::yaml::Node;

/// `deployed` with the wait for a drain, and with the quicker probe in place of the chart's. Its own values stay.
pub(super) fn added(deployed: &Node, preset: SetFields<'_>) -> Node {
    let mut pods = deployed.clone();
    let mut gain = |path: &[&str], value: &Node| {
        if pods.dig(path).is_null() {
            pods.set(path, value);
        }
    };
    let (runner, daemon) = (preset.container(RUNNER), preset.container(DIND));
    gain(&["pod", "terminationGracePeriodSeconds"], preset.pod().grace_period());
    gain(&["containers", RUNNER, "lifecycle", "preStop"], &runner.lifecycle()["preStop"]);
    for collection in ["containers", "initContainers"].into_iter().filter(|collection| deployed[*collection].has(DIND))
    {
        gain(&[collection, DIND, "lifecycle", "preStop"], &daemon.lifecycle()["preStop"]);
    }
    // A job pod has its grace period from a template.
    let (volume, _) = JOB_TEMPLATE;
    if let Some((path, mount)) = runner.mounts().entries().find(|(_, own)| Mount(own).volume().text() == volume) {
        gain(&["containers", RUNNER, "env", HOOK_TEMPLATE_VARIABLE], &runner.env()[HOOK_TEMPLATE_VARIABLE]);
        gain(&["containers", RUNNER, "volumeMounts", path], mount);
        gain(&["volumes", volume], &preset.volumes()[volume]);
    }
    let probe = ["initContainers", DIND, "startupProbe"];
    if deployed.dig(&probe).sorted() == super::chart::daemon_probe().sorted() {
        pods.set(&probe, daemon.startup_probe());
    }
    pods
}
