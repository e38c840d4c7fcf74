//! `apply`, `status` and `restart`, each time with a busy runner that must survive.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::{Cluster, secret};
use runner_fleet_support::world::*;
use runner_fleet_support::*;

use crate::repairs::release;

fn inline(world: &World, secret: &str, spec: &str) -> Value {
    let mut fleet = world.fleet(spec);
    merge(
        &mut fleet["spec"],
        &json!({"secrets": {secret: {"stringData": {"github_token": "t"}}}, "defaults": {"githubConfigSecret": secret}}),
    );
    fleet
}

/// Applies `fleet`, which has to wait for `job`: first until it times out, and then until the job has finished.
pub fn apply_over(world: &World, job: Job, fleet: &Value, flags: &str) {
    // ARC's CRDs take most of a run.
    let seconds = if flags.contains("--crds") { 30 } else { 8 };
    world.tool_apply(fleet, &format!("--timeout {seconds}s {flags}")).exits(1).prints(&[
        name(&job.runner),
        "has been busy",
        "Timed out",
    ]);
    std::thread::scope(|scope| {
        let cluster: &Cluster = world;
        let applying = scope.spawn(move || cluster.tool_apply(fleet, &format!("--timeout 150s {flags}")));
        std::thread::sleep(std::time::Duration::from_secs(2));
        assert!(!applying.is_finished());
        world.finish(job);
        applying.join().unwrap().ok();
    });
    world.settle();
    world.tool_apply(fleet, "--yes").ok().prints(&["up to date"]);
    world.tool("doctor").ok();
}

fn scale_sets(world: &World) -> usize {
    world.github.state().scale_sets.len()
}

#[test]
fn a_first_install_a_removed_runner_a_rename_and_a_new_secret() {
    let world = World::start("0.14.2");
    world.tool_apply(&inline(&world, "one", "{defaults: {runners: {big: {containerMode: kubernetes}}}}"), "--yes").ok();
    world.settle();
    let job = world.start_job("web-big");
    let status = yaml(&world.tool("status fleet.yaml --format json").ok().stdout);
    let big = named(&status["sets"], "web-big");
    assert_eq!(json!([big["listener"], big["idle"], big["busy"], status["findings"]]), json!(["running", 1, 1, []]));
    let shown = &big["jobs"][0];
    assert_eq!(
        json!([shown["runner"], shown["repository"], shown["job"]]),
        json!([name(&job.runner), "acme/web", "build"])
    );

    apply_over(&world, job, &inline(&world, "one", ""), "--yes");
    assert!(scale_sets(&world) == 1 && !world.has("role ci-kube-mode -n arc-runners"));

    let renamed = "{defaults: {name: renamed}}";
    apply_over(&world, world.start_job("web-small"), &inline(&world, "one", renamed), "--yes --allow-replace");
    assert!(scale_sets(&world) == 1 && !world.has(THE_SET));

    apply_over(&world, world.start_job("renamed"), &inline(&world, "two", renamed), "--yes");
    assert!(!world.has("secret one -n arc-runners"));
    world.assert_never_denied();
}

#[test]
fn restart_after_a_rotated_secret() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let job = world.start_job("web-small");
    let replaceable = || {
        [world.children("autoscalinglisteners", "web-small"), world.idle_runners("web-small")]
            .map(|own| uid(&own[0]).to_owned())
    };
    let before = replaceable();
    let mut rotated = secret("arc-runners", "github-app");
    rotated["stringData"]["github_token"] = json!("rotated");
    world.apply(&[rotated]);
    world.tool("restart fleet.yaml small").ok().prints(&["replace AutoscalingListener", "left alone: 1"]);
    assert_eq!(replaceable(), before);
    world.tool("restart fleet.yaml --yes").ok();
    assert!(world.pod(&world.children("autoscalinglisteners", "web-small")[0]).is_some());
    world.settle();
    assert!(replaceable().iter().all(|uid| !before.contains(uid)));
    world.finish(job);
}

#[test]
fn status_finds_credentials_that_github_refuses() {
    let world = World::start("0.14.2");
    let mut fleet = inline(&world, "revoked", "");
    fleet["spec"]["secrets"]["revoked"]["stringData"]["github_token"] = json!(github::REVOKED);
    world.tool_apply(&fleet, "--yes").ok();
    world.until("the controller is refused", || world.controller_log().contains("401"));
    world.until("status says so", || world.tool("status").stdout.contains("not-registered"));
}

#[test]
fn adopting_a_helm_release() {
    let world = World::start("0.14.2");
    world.install(&world.fleet("{defaults: {enabled: false}}"));
    release(&world, "0.14.2");
    let (job, set) = (world.start_job("web-small"), world.get(THE_SET));
    let fleet = inline(&world, "ours", "");
    world.tool_apply(&fleet, "--yes").exits(1).says(&["Helm manages", "--adopt"]);
    world.tool_apply(&fleet, "--yes --adopt").ok();
    world.settle();
    let adopted = world.get(THE_SET);
    assert!(uid(&adopted) == uid(&set) && !adopted["metadata"]["annotations"].to_string().contains("helm"));
    world.finish(job);
    world.until("the chart's leftovers are free", || world.tool("doctor --fix").code == 0);
}
