//! The fleet that every host is given, its edits, and what they must come to.

use runner_fleet_support::api::*;
use runner_fleet_support::world::{Job, World};
use runner_fleet_support::*;

pub const NEW_IMAGE: &str = "mirror.example.com/runner:2";

/// The world's fleet with all that it needs inside, so that each change is one commit; and `spec` merged over that.
pub fn whole(world: &World, spec: &str) -> Value {
    let fleet = world.fleet("{secrets: {github-app: {stringData: {github_token: test}}}}");
    edited(&fleet, spec)
}

pub fn edited(fleet: &Value, spec: &str) -> Value {
    let mut fleet = fleet.clone();
    merge(&mut fleet["spec"], &yaml(spec));
    fleet
}

pub fn with_image(fleet: &Value) -> Value {
    edited(fleet, &format!("{{defaults: {{containers: {{runner: {{image: '{NEW_IMAGE}'}}}}}}}}"))
}

/// `name` in place of its Secret.
pub fn with_secret(fleet: &Value, name: &str) -> Value {
    let mut fleet = edited(fleet, &format!("{{defaults: {{githubConfigSecret: {name}}}}}"));
    fleet["spec"]["secrets"] = json!({name: {"stringData": {"github_token": "test"}}});
    fleet
}

/// `name` in place of its runners' account.
pub fn with_account(fleet: &Value, name: &str) -> Value {
    let mut fleet = edited(fleet, &format!("{{defaults: {{serviceAccountName: {name}}}}}"));
    fleet["spec"]["serviceAccounts"] = json!({name: {}});
    fleet
}

/// With or without the set `web-extra`.
pub fn with_extra(fleet: &Value, is_enabled: bool) -> Value {
    edited(fleet, &format!("{{repositories: {{acme/web: {{runners: {{extra: {{enabled: {is_enabled}}}}}}}}}}}"))
}

/// A claim that stays Pending, as one does whose storage class waits for the first pod.
pub fn with_claim(fleet: &Value) -> Value {
    edited(
        fleet,
        "{defaults: {objects: {cache: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: cache},
           spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}},
           volumes: {cache: {persistentVolumeClaim: {claimName: cache}}},
           containers: {runner: {volumeMounts: {/cache: {name: cache}}}}}}",
    )
}

/// Waits until an idle runner of `web-small` has `value` at `pointer`.
#[track_caller]
pub fn await_runner(world: &World, pointer: &str, value: &str) {
    let has_it = |runner: &Value| runner.pointer(pointer).is_some_and(|own| own == value);
    world.until_served(&format!("a runner has {value}"), || world.idle_runners("web-small").iter().any(has_it));
    world.settle();
}

pub const IMAGE: &str = "/spec/spec/containers/0/image";
pub const SECRET: &str = "/spec/githubConfigSecret";
pub const ACCOUNT: &str = "/spec/spec/serviceAccountName";

/// Waits until the runners are of `version`, and requires that of every listener's pod.
#[track_caller]
pub fn await_version(world: &World, version: &str) {
    await_runner(world, "/metadata/labels/app.kubernetes.io~1version", version);
    let listeners = world.api.list(ARC, "autoscalinglisteners");
    let images = listeners.iter().map(|listener| world.pod(listener).unwrap()["spec"]["containers"][0]["image"].take());
    assert_eq!(Value::from_iter(images), json!([format!("ghcr.io/actions/gha-runner-scale-set-controller:{version}")]));
}

/// The guard's policies take a moment to act, and a person's next commit would come later than that.
#[track_caller]
pub fn await_guard(world: &World) {
    world.until("the guard acts", || world.guards("secret github-app -n arc-runners"));
}

/// What `runner-fleet crds` prints, with the release's files beside it in place of their addresses.
pub fn crd_files(fleet: &Value) -> Vec<(String, String)> {
    let mut kustomization = run(&["crds", "-"], fleet.to_string()).objects().remove(0);
    let folder = world::crds(text(&fleet["spec"]["arcVersion"]));
    let mut files = Vec::new();
    for address in kustomization["resources"].as_array_mut().unwrap() {
        let name = text(address).rsplit('/').next().unwrap().to_owned();
        *address = json!(name);
        files.push((name.clone(), cluster::without_descriptions(&read(folder.join(name)))));
    }
    files.push(("kustomization.yaml".to_owned(), to_yaml(&kustomization)));
    files
}

/// An overlay that generates the fleet's Secret.
pub fn generating(token: &str) -> String {
    format!("{{secretGenerator: [{{name: github-app, namespace: arc-runners, literals: [github_token={token}]}}]}}")
}

/// The name that the set has for its Secret, once the guard acts for that.
#[track_caller]
pub fn guarded_secret(world: &World) -> String {
    let name = text(&world.get(world::THE_SET)["spec"]["githubConfigSecret"]).to_owned();
    world.until("the guard acts", || world.guards(&format!("secret {name} -n arc-runners")));
    name
}

/// Waits until an idle runner has another Secret than `old`.
#[track_caller]
pub fn await_other_secret(world: &World, old: &str) {
    let has_other = |runner: &Value| runner.pointer(SECRET).is_some_and(|own| own != old);
    world.until_served("a runner has the new Secret", || world.idle_runners("web-small").iter().any(has_other));
}

/// A controller with no guard, as the chart installs it.
pub fn install_bare_controller(world: &World) {
    let mut platform =
        world.fleet("{lifecycle: {guard: false}, repositories: {acme/web: {runners: {small: {enabled: false}}}}}");
    platform["metadata"]["name"] = json!("platform");
    world.install(&platform);
}

/// A [`whole`] fleet for a controller that exists.
pub fn tenant(world: &World, spec: &str) -> Value {
    edited(&whole(world, "{controller: {install: false}}"), spec)
}

/// The set `web-extra`, as the only one in its namespace.
pub const EXTRA_ELSEWHERE: &str =
    "{repositories: {acme/web: {runners: {extra: {namespace: elsewhere, containerMode: kubernetes}}}}}";

/// With a Secret of the user's beside it.
#[track_caller]
pub fn start_job_elsewhere(world: &World) -> Job {
    world.kubectl("create secret generic mine -n elsewhere").ok();
    world.until("the guard acts", || world.guards("role ci-manager -n elsewhere"));
    world.start_job("web-extra")
}

/// Once its set is being deleted, and a host has had the time to prune the rest.
#[track_caller]
pub fn finish_job_elsewhere(world: &World, job: Job) {
    world.until("the removed runner drains", || world.children("ephemeralrunnersets", "web-extra").is_empty());
    world.settle();
    assert!(world.has("rolebinding ci-kube-mode -n elsewhere") && world.has("role ci-manager -n elsewhere"));
    world.finish(job);
    world.until("the removed set has gone", || world.api.list(ARC, "autoscalingrunnersets").len() == 1);
}

#[track_caller]
pub fn assert_only_the_users_own_is_left_elsewhere(world: &World) {
    assert_eq!(world.kubectl("get secrets,roles,rolebindings -n elsewhere -o name").ok().stdout, "secret/mine\n");
    assert!(!is_terminating(&world.get("namespace elsewhere")));
    assert_eq!(world.github.state().scale_sets.len(), 1);
}
