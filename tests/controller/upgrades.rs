//! Upgrades of ARC, each with a running job, and with a second fleet that has its own commit.

use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use runner_fleet_support::api::*;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Apply,
    /// These two by a plain server-side apply, with time for the controller to act between the halves.
    ControllerFirst,
    SetsFirst,
}

#[track_caller]
fn assert_all_on(world: &World, version: &str) {
    for set in world.api.list(ARC, "autoscalingrunnersets") {
        let image = |listener: &Value| world.pod(listener).unwrap()["spec"]["containers"][0]["image"].clone();
        let images = Value::from_iter(world.children("autoscalinglisteners", name(&set)).iter().map(image));
        assert_eq!(images, json!([format!("ghcr.io/actions/gha-runner-scale-set-controller:{version}")]));
        assert_eq!(world.idle_runners(name(&set))[0]["metadata"]["labels"]["app.kubernetes.io/version"], version);
    }
    world.tool("doctor fleet.yaml").ok();
    world.assert_never_denied();
}

/// Lets the controller delete sets, by the fleet's own role or by a second one.
fn widen_role(world: &World, role: &str) {
    if world.has(&format!("clusterrole {role}")) {
        let rule =
            json!({"apiGroups": ["actions.github.com"], "resources": ["autoscalingrunnersets"], "verbs": ["delete"]});
        let patch = json!([{"op": "add", "path": "/rules/-", "value": rule}]);
        world.kubectl(&format!("patch clusterrole {role} --type=json -p {patch}")).ok();
    } else {
        world.kubectl(&format!("create clusterrole {role} --verb=delete --resource=autoscalingrunnersets")).ok();
        let account = "arc-systems:arc-gha-rs-controller";
        world
            .kubectl(&format!("create clusterrolebinding {role} --clusterrole={role} --serviceaccount={account}"))
            .ok();
    }
}

/// The longest time for which any set had no running listener while `work` went on.
fn longest_gap(world: &World, work: impl FnOnce()) -> Duration {
    let ((stop, stopped), url) = (channel::<()>(), world.url.clone());
    let watcher = std::thread::spawn(move || {
        let (api, mut last_seen, mut longest) = (Api::new(&url, "system"), HashMap::new(), Duration::ZERO);
        loop {
            let serving = api.list(&format!("{CORE}/namespaces/arc-systems"), "pods").into_iter();
            for pod in serving.filter(|pod| pod["status"]["phase"] == "Running" && !is_terminating(pod)) {
                if let Some(set) = pod["metadata"]["labels"]["actions.github.com/scale-set-name"].as_str() {
                    let before = last_seen.insert(set.to_owned(), Instant::now());
                    longest = longest.max(before.map_or(Duration::ZERO, |before: Instant| before.elapsed()));
                }
            }
            if stopped.recv_timeout(Duration::from_millis(200)) != Err(RecvTimeoutError::Timeout) {
                return longest;
            }
        }
    });
    work();
    drop(stop);
    watcher.join().unwrap()
}

fn tenant(world: &World, version: &str) -> Value {
    let mut tenant = world.fleet(&format!(
        "{{arcVersion: {version}, controller: {{install: false}}, createNamespaces: false, defaults: {{name: tenant, runsOn: tenant}}}}"
    ));
    tenant["metadata"]["name"] = json!("tenant");
    tenant
}

fn commit(world: &World, file: &str, fleet: &Value, way: Way) {
    let version = text(&fleet["spec"]["arcVersion"]);
    world.folder.write(file, to_yaml(fleet));
    if way == Way::Apply {
        let own_crds = format!(" --crds {}", crds(version).display());
        let flags = if file == "fleet.yaml" { &own_crds } else { "" };
        let run = world.tool(&format!("apply {file} --yes --wait --timeout 150s{flags}")).ok();
        assert!(!run.stdout.contains("Service stops"), "{}", run.stdout);
        return;
    }
    world.install_crds_from(&crds(version));
    let objects = world.folder.run(&["render", file]).objects();
    let (first, second): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|own| (own["kind"] == SET) == (way == Way::SetsFirst));
    let refusals = || world.controller_log().matches("cannot delete resource").count();
    let before = refusals();
    world.apply(&first);
    if file == "fleet.yaml" && before == 0 && world.api.list(ARC, "autoscalinglisteners").len() == 2 {
        world.until("the controller has tried to delete a set", || refusals() > before);
    }
    world.apply(&second);
}

/// What must be the same after any upgrade.
fn identities(world: &World) -> Value {
    let sets = world.api.list(ARC, "autoscalingrunnersets");
    let of_set =
        |set: &Value| json!([uid(set), set["metadata"]["annotations"]["runner-scale-set-id"], is_terminating(set)]);
    json!([Value::from_iter(sets.iter().map(of_set)), Vec::from_iter(world.github.state().scale_sets.keys())])
}

fn upgrade(versions: &[&'static str], way: Way) {
    let world = World::start(versions[0]);
    world.install(&world.fleet(""));
    if way == Way::Apply {
        world.tool("apply fleet.yaml --yes").ok();
        widen_role(&world, "arc-gha-rs-controller");
    }
    world.apply_fleet("tenant.yaml", &tenant(&world, versions[0]));
    world.settle();
    let (jobs, before) = (["web-small", "tenant"].map(|set| world.start_job(set)), identities(&world));
    for [from, to] in versions.array_windows() {
        let gap = longest_gap(&world, || {
            commit(&world, "fleet.yaml", &world.fleet(&format!("{{arcVersion: {to}}}")), way);
            let is_new =
                |listener: &Value| text(&listener["spec"]["image"]).ends_with(to) && world.pod(listener).is_some();
            world.until("the set has its new listener", || {
                world.children("autoscalinglisteners", "web-small").iter().any(is_new)
            });
            world
                .tool("status")
                .ok()
                .prints(&["version-mismatch: AutoscalingRunnerSet arc-runners/tenant\n", "waits for its label"]);
            world.tool("restart tenant.yaml --yes").exits(1).prints(&["nothing of it would come back"]);
            commit(&world, "tenant.yaml", &tenant(&world, to), way);
            world.until("the tenant has its new listener", || {
                world.children("autoscalinglisteners", "tenant").iter().any(is_new)
            });
            if way != Way::Apply {
                world.tool("doctor --fix");
            }
            world.settle();
        });
        println!("{from} to {to}, {way:?}: no listener for at most {gap:.1?}");
        assert_eq!(identities(&world), before);
        assert!(jobs.iter().all(|job| world.is_running(job)));
    }
    for job in jobs {
        world.finish(job);
    }
    world.until("one ephemeral set is left of each", || world.api.list(ARC, "ephemeralrunnersets").len() == 2);
    world.settle();
    assert_all_on(&world, versions.last().unwrap());
}

const THERE_AND_BACK: [&str; 3] = ["0.13.1", "0.14.2", "0.13.1"];
const TO_0_15: [&str; 2] = ["0.14.2", "0.15.1"];

#[test]
fn to_0_14_and_back_by_apply() {
    upgrade(&THERE_AND_BACK, Way::Apply);
}

#[test]
fn to_0_14_and_back_with_the_controller_first() {
    upgrade(&THERE_AND_BACK, Way::ControllerFirst);
}

#[test]
fn to_0_14_and_back_with_the_sets_first() {
    upgrade(&THERE_AND_BACK, Way::SetsFirst);
}

#[test]
fn to_0_15_by_apply() {
    upgrade(&TO_0_15, Way::Apply);
}

#[test]
fn to_0_15_with_the_controller_first() {
    upgrade(&TO_0_15, Way::ControllerFirst);
}

#[test]
fn to_0_15_with_the_sets_first() {
    upgrade(&TO_0_15, Way::SetsFirst);
}

#[test]
fn under_a_controller_that_may_delete_sets_service_stops_and_no_job_is_lost() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    widen_role(&world, "chart");
    let (new, flags) = (world.fleet("{arcVersion: 0.15.1}"), format!("--crds {}", crds("0.15.1").display()));
    let job = world.start_job("web-small");
    world
        .tool_apply(&new, &flags)
        .ok()
        .prints(&["Service stops", "ClusterRoleBinding chart lets the controller delete sets"]);
    crate::applying::apply_over(&world, job, &new, &format!("--yes {flags}"));
    assert_all_on(&world, "0.15.1");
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
fn doctor_frees_what_a_careless_upgrade_to_0_15_leaves_stuck() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    widen_role(&world, "chart");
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
