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
    // Applied together, the set might change between the two controllers, and neither would see another version.
    let mut objects = run(&["render", "-"], new.to_string()).objects();
    objects.retain(|object| object["kind"] != SET);
    world.apply(&objects);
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

#[test]
fn the_manuals_upgrade_to_0_15_works() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let job = world.start_job("web-small");
    let page = read("docs/upgrading.md");
    let (_, steps) = code_blocks(&page).into_iter().find(|(_, script)| script.contains("kubectl delete")).unwrap();
    std::thread::scope(|scope| {
        let cluster: &crate::cluster::Cluster = &world;
        let deleting = scope.spawn(move || cluster.shell(steps));
        world.until("the set is being deleted", || world.idle_runners("web-small").is_empty());
        assert!(!deleting.is_finished());
        world.finish(job);
        deleting.join().unwrap().ok();
    });
    world.install_crds_from(&crds("0.15.1"));
    // The old controller may delete the new set before it stops, so the manual says to apply again.
    world.install(&world.fleet("{arcVersion: 0.15.1}"));
    world.install(&world.fleet("{arcVersion: 0.15.1}"));
    assert_all_on(&world, "0.15.1");
}

#[test]
fn doctor_frees_what_a_careless_upgrade_to_0_15_leaves_stuck() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let job = world.start_job("web-small");
    world.install_crds_from(&crds("0.15.1"));
    world.apply_fleet("fleet.yaml", &world.fleet("{arcVersion: 0.15.1, defaults: {enabled: false}}"));
    world.until("it is stuck", || world.tool("doctor --fix").stdout.contains("stuck-finalizer"));
    let ephemeral = || world.api.list(ARC, "ephemeralrunnersets");
    assert!(is_terminating(&ephemeral()[0]) && world.pod(&job.runner).is_some());
    // As feared, that controller does not wait for the job before it removes the scale set.
    assert_eq!(std::mem::take(&mut world.github.state().cut_off).len(), 1);
    world.finish(job);
    world.until("it is freed", || world.tool("doctor --fix").code == 0 && ephemeral().is_empty());
}
