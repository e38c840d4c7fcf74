//! The manual's upgrades.

use crate::api::*;
use crate::support::*;
use crate::world::*;

#[track_caller]
pub fn assert_all_on(world: &World, version: &str) {
    let listeners = world.api.list(ARC, "autoscalinglisteners");
    let images: Vec<_> = listeners
        .iter()
        .map(|listener| world.pod(listener).unwrap()["spec"]["containers"][0]["image"].clone())
        .collect();
    assert_eq!(json!(images), json!([format!("ghcr.io/actions/gha-runner-scale-set-controller:{version}")]));
    assert_eq!(world.idle_runners("web-small")[0]["metadata"]["labels"]["app.kubernetes.io/version"], version);
    world.tool("doctor fleet.yaml").ok();
    world.assert_never_denied();
}

#[test]
fn a_patch_upgrade_leaves_no_listener_on_the_old_image() {
    let world = World::start("0.14.1");
    world.install(&world.fleet(""));
    let job = world.start_job("web-small");
    // The worst order: the old controller sees the new sets first.
    world.install_crds_from(&crds("0.14.2"));
    let new = world.fleet("{arcVersion: 0.14.2}");
    world.apply(&[find(&run(&["render", "-"], new.to_string()).objects(), SET, "web-small").clone()]);
    world.settle();
    world.install(&new);
    assert_all_on(&world, "0.14.2");
    world.finish(job);
}

#[test]
fn the_manuals_minor_upgrade_works() {
    let world = World::start("0.13.1");
    world.install(&world.fleet(""));
    let (job, old) = (world.start_job("web-small"), world.get(THE_SET));
    world.install_crds_from(&crds("0.14.2"));
    let new = world.fleet("{arcVersion: 0.14.2}");
    world.apply_fleet("fleet.yaml", &new);
    world.until("the set is being deleted", || {
        is_terminating(&world.get(THE_SET)) && world.idle_runners("web-small").is_empty()
    });
    world.apply_fleet("fleet.yaml", &new);
    world.finish(job);
    world.until("applying has not saved it", || !world.has(THE_SET));
    world.install(&new);
    assert_all_on(&world, "0.14.2");

    // What `RespectIgnoreDifferences` would have applied: the id of the set that was deleted a moment ago.
    world.kubectl(&format!("delete {THE_SET}")).ok();
    let mut set = find(&run(&["render", "-"], new.to_string()).objects(), SET, "web-small").clone();
    for key in
        ["runner-scale-set-id", "actions.github.com/runner-group-name", "actions.github.com/runner-scale-set-name"]
    {
        set["metadata"]["annotations"][key] = old["metadata"]["annotations"][key].clone();
    }
    world.apply(&[set]);
    world.until("its runners are refused", || world.controller_log().contains("RunnerScaleSetNotFoundException"));
    assert!(world.github.state().scale_sets.is_empty());
}
