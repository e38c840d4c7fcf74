//! The preflight and `--wait` say what the controller then does.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::secret;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

fn waits_for_the_change(version: &'static str, idle_at_first: usize) {
    let world = World::start(version);
    world.apply(&[secret("arc-runners", "github-app")]);
    let first = world.fleet(&format!("{{defaults: {{minRunners: {idle_at_first}}}}}"));
    world.tool_apply(&first, "--yes --wait --timeout 150s").ok().prints(&["Sets that are ready: 1"]);
    assert_eq!(world.idle_runners("web-small").len(), idle_at_first);
    let changed =
        "{defaults: {minRunners: 2, containers: {runner: {image: 'runner:new', resources: {limits: {cpu: 500m}}}}}}";
    world.tool_apply(&world.fleet(changed), "--yes --wait --timeout 150s").ok();
    let is_new = |runner: &&Value| runner["spec"]["spec"]["containers"][0]["image"] == "runner:new";
    assert_eq!(world.idle_runners("web-small").iter().filter(is_new).count(), 2);
    let unplaced = world.fleet("{defaults: {pod: {nodeSelector: {pool: none}}}}");
    world.tool_apply(&unplaced, "--yes --wait --timeout 10s").exits(1).prints(&["Timed out", "These do not serve"]);
}

#[test]
fn waiting_ends_when_the_change_has_taken_effect() {
    waits_for_the_change("0.14.2", 1);
}

/// The stand-in for 0.15 changes no ephemeral set that has a runner, not even an idle one. It also never
/// settles on a quantity that is not in its shortest form, such as `0.5`.
#[test]
fn also_where_the_ephemeral_set_changes_in_place() {
    waits_for_the_change("0.15.1", 0);
}

#[test]
fn what_the_preflight_refuses_does_not_work() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    world.kubectl("label namespace arc-runners pod-security.kubernetes.io/enforce=baseline").ok();
    let (dind, idle) = (world.fleet("{defaults: {containerMode: dind}}"), world.idle_runners("web-small"));
    world.tool("apply fleet.yaml --yes").ok();
    world.tool_apply(&dind, "--yes").exits(1).says(&["refuses its runner pod", "privileged"]);
    assert_eq!(uid(&world.idle_runners("web-small")[0]), uid(&idle[0]));
    world
        .tool_apply(&dind, "--yes --skip-preflight --wait --timeout 150s")
        .exits(1)
        .prints(&["waiting cannot help", "failed-runner"]);
    world.tool_apply(&world.fleet(""), "--yes --wait --timeout 150s").ok();

    let mut misspelt = secret("arc-runners", "github-app");
    misspelt["stringData"] = json!({"github-token": "t"});
    world.send("replace", &[misspelt]).ok();
    world.tool("restart fleet.yaml --yes").exits(1).says(&["has no `github_token`"]);
    world
        .tool("restart fleet.yaml --yes --skip-preflight --timeout 150s")
        .exits(1)
        .prints(&["waiting cannot help", "malformed-secret"]);
    world.until("status has a finding", || world.tool("status").stdout.contains("listener"));
    assert!(world.children("autoscalinglisteners", "web-small").iter().all(|listener| world.pod(listener).is_none()));
}
