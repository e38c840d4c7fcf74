//! A fleet comes up, and stays as it was rendered.

use std::collections::BTreeSet;

use runner_fleet_support::api::*;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

const EVERY_MODE: &str = "{labels: {team: platform}, serviceAccounts: {deployer: {roles: [deploy], clusterRoles: [view]}},
  roles: {deploy: {rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}},
  repositories: {acme/web: {runners: {dind: {containerMode: dind, dind: {mtu: 1400}, serviceAccountName: deployer},
    rootless: {containerMode: dind-rootless}, jobs: {containerMode: kubernetes}, novolume: {containerMode: kubernetes-novolume}}}},
  enterprises: {acme: {runnerGroup: shared, runners: {shared: {serviceAccountName: deployer}}}}}";

fn every_mode_runs_and_goes(version: &'static str, spec: &str) {
    let world = World::start(version);
    let mut fleet = world.fleet(EVERY_MODE);
    merge(&mut fleet["spec"], &yaml(spec));
    let objects = world.install(&fleet);
    assert_eq!(world.github.state().scale_sets.len(), 6);
    for set in of_kind(&objects, SET) {
        let [listener, runner] = ["autoscalinglisteners", "ephemeralrunners"]
            .map(|kind| world.pod(&world.children(kind, name(set))[0]).unwrap());
        assert_eq!([&listener, &runner].map(|pod| &pod["metadata"]["labels"]["team"]), ["platform"; 2]);
        let wanted = &set["spec"]["template"]["spec"];
        assert_eq!(runner["spec"]["serviceAccountName"], wanted["serviceAccountName"]);
        assert_eq!(names(&runner["spec"]["initContainers"]), names(&wanted["initContainers"]));
    }
    world.finish(world.start_job("web-jobs"));
    world.tool("doctor fleet.yaml").ok();

    assert_eq!(world.send("diff --server-side", &objects).ok().stdout, "");
    let generations = || {
        world
            .api
            .list(ARC, "autoscalingrunnersets")
            .iter()
            .map(|set| set["metadata"]["generation"].clone())
            .collect::<Vec<_>>()
    };
    let before = (generations(), world.children("autoscalinglisteners", "web-small"));
    world.install(&fleet);
    assert_eq!((generations(), world.children("autoscalinglisteners", "web-small")), before);
    assert_ignored_is_what_is_written(&world, &objects);

    world.tool("teardown fleet.yaml --yes").ok();
    world.assert_clean();
    world.assert_never_denied();
}

fn assert_ignored_is_what_is_written(world: &World, objects: &[Value]) {
    let mut written = BTreeSet::new();
    for set in of_kind(objects, SET) {
        let live = world.api.get(&path(ARC, "autoscalingrunnersets", set)).unwrap();
        for field in ["labels", "annotations"] {
            let added = live["metadata"][field]
                .as_object()
                .unwrap()
                .iter()
                .filter(|(key, value)| set["metadata"][field][key] != **value);
            written.extend(added.map(|(key, _)| format!("/metadata/{field}/{}", key.replace('/', "~1"))));
        }
    }
    let application = run(&["argocd", "application", "--repo=r", "--path=p"], "").objects().remove(0);
    let ignored = items(&application["spec"]["ignoreDifferences"][0]["jsonPointers"])
        .iter()
        .map(|pointer| text(pointer).to_owned());
    // Each version has a hash of its own, or none. Only the source between 0.14 and 0.15 has this one.
    written.remove("/metadata/annotations/actions.github.com~1integrity-hash");
    let ignored: BTreeSet<_> =
        ignored.filter(|pointer| !pointer.ends_with("-hash") || written.contains(pointer)).collect();
    assert_eq!(written, ignored);
}

#[test]
fn every_mode_runs_with_shared_accounts() {
    every_mode_runs_and_goes("0.14.2", "{}");
}

#[test]
fn so_it_does_on_0_15() {
    every_mode_runs_and_goes("0.15.1", "{}");
}

#[test]
fn so_it_does_on_0_13_with_one_namespace_and_a_role_for_each_set() {
    every_mode_runs_and_goes(
        "0.13.1",
        "{controller: {flags: {watchSingleNamespace: arc-runners}}, lifecycle: {managerRole: perScaleSet}}",
    );
}
