//! Each state that `doctor --fix` repairs, as the controller itself produces it.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::secret;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

#[track_caller]
fn repair(world: &World, findings: &[&str]) {
    world.tool("doctor").exits(1).prints(findings);
    world.tool("doctor --fix");
    world.until("nothing is found", || world.tool("doctor").code == 0);
    world.settle();
}

/// What the chart renders for a set with inline credentials: its own objects, with finalizers, and no stamp.
pub fn release(world: &World, version: &str) -> Vec<Value> {
    let fleet = world.fleet(&format!(
        "{{arcVersion: {version}, controller: {{install: false}}, createNamespaces: false, lifecycle: {{managerRole: perScaleSet}},
          secrets: {{chart: {{stringData: {{github_token: t}}}}}}, serviceAccounts: {{chart: {{}}}},
          defaults: {{githubConfigSecret: chart, serviceAccountName: chart}}}}"
    ));
    let mut objects = run(&["render", "-"], fleet.to_string()).objects();
    for object in &mut objects {
        let labels = object["metadata"]["labels"].as_object_mut().unwrap();
        labels.remove("runnerfleet.dev/fleet");
        labels.insert("app.kubernetes.io/managed-by".to_owned(), json!("Helm"));
        let annotations = &mut object["metadata"]["annotations"];
        annotations.as_object_mut().unwrap().retain(|key, _| key.contains("/cleanup-"));
        merge(
            annotations,
            &json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "arc-runners"}),
        );
        if object["kind"] == SET {
            object["spec"]["template"].as_object_mut().unwrap().remove("metadata");
            for kind in ["github-secret", "no-permission-service-account"] {
                object["metadata"]["annotations"][format!("actions.github.com/cleanup-{kind}-name")] = json!("chart");
            }
        } else {
            object["metadata"]["finalizers"] = json!(["actions.github.com/cleanup-protection"]);
        }
    }
    world.prepare(&objects);
    world.send("create --field-manager=helm", &objects).ok();
    world.settle();
    objects
}

#[test]
fn what_the_charts_leave_stale_and_behind() {
    let world = World::start("0.14.1");
    world.install(&world.fleet("{defaults: {enabled: false}}"));
    release(&world, "0.14.1");
    let job = world.start_job("web-small");

    world.install(&world.fleet("{arcVersion: 0.14.2, defaults: {enabled: false}}"));
    world.kubectl(&format!("label {THE_SET} team=platform")).ok();
    repair(&world, &["stale-listener", "stale-labels"]);
    let listener = world.pod(&world.children("autoscalinglisteners", "web-small")[0]).unwrap();
    assert!(text(&listener["spec"]["containers"][0]["image"]).ends_with(":0.14.2"));
    let second = world.start_job("web-small");
    assert_eq!(world.idle_runners("web-small")[0]["metadata"]["labels"]["team"], "platform");
    world.finish(second);

    // The manual's takeover, with the chart's Secret deleted too early.
    world.install(&world.fleet("{arcVersion: 0.14.2}"));
    world.kubectl("delete secret/chart serviceaccount/chart -n arc-runners --wait=false").ok();
    world
        .tool("doctor --fix")
        .exits(1)
        .prints(&["until its jobs end"])
        .says(&["cleanup-* annotations removed", "Helm's ownership removed"]);
    assert!(world.has("secret chart -n arc-runners"));
    world.finish(job);
    world.until("the old runners have gone", || world.api.list(ARC, "ephemeralrunnersets").len() == 1);
    repair(&world, &["orphaned-finalizer: Secret arc-runners/chart"]);
    assert!(!world.has("secret/chart serviceaccount/chart -n arc-runners"));
    world.assert_never_denied();
}

#[test]
fn a_listener_that_the_controller_forgets() {
    let world = World::start("0.14.2");
    let in_group =
        |group| world.fleet(&format!("{{organizations: {{acme: {{runnerGroup: {group}, runners: {{a: {{}}}}}}}}}}"));
    world.install(&in_group("one"));
    world.install(&in_group("two"));
    let job = world.start_job("acme-a");
    repair(&world, &["orphaned-listener", "has a newer listener"]);
    world.finish(job);
    world.install(&in_group("three"));
    world.kubectl("delete autoscalingrunnerset acme-a -n arc-runners").ok();
    repair(&world, &["orphaned-listener", "acme-a is gone"]);
    assert!(!world.kubectl("get roles,pods -A").ok().stdout.contains("acme-a"));
}

/// The race that leaves one is rare, so its outcome is brought about: the ephemeral set goes after the listener is made.
#[test]
fn a_listener_whose_ephemeral_set_is_gone() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let old = world.children("ephemeralrunnersets", "web-small").remove(0);
    world.kubectl(&format!("delete ephemeralrunnerset {} -n arc-runners", name(&old))).ok();
    world.until("it has a new one", || !world.children("ephemeralrunnersets", "web-small").is_empty());
    world.tool("status fleet.yaml").ok().prints(&["running", "dead-listener"]);
    assert_eq!(world.idle_runners("web-small").len(), 0);
    repair(&world, &["dead-listener", name(&old)]);
}

#[test]
fn a_deletion_without_its_secret_or_its_controller() {
    let world = World::start("0.14.2");
    world.install(&world.fleet("{lifecycle: {guard: false}, defaults: {runners: {other: {}}}}"));
    world.kubectl("delete secret/github-app autoscalingrunnerset/web-other -n arc-runners --wait=false").ok();
    world
        .tool("doctor --fix --force")
        .exits(1)
        .prints(&["missing-secret", "stuck-terminating: AutoscalingRunnerSet arc-runners/web-other"]);
    world.apply(&[secret("arc-runners", "github-app")]);
    world.until("the controller has finished", || !world.has("autoscalingrunnerset web-other -n arc-runners"));

    let job = world.start_job("web-small");
    world.kubectl(&format!("delete {DEPLOYMENT} --cascade=foreground")).ok();
    world.kubectl(&format!("delete {THE_SET} --wait=false")).ok();
    world.tool("doctor --fix --force").exits(1).prints(&["nothing is forced before that"]);
    world.finish(job);
    world.tool("doctor --fix --force").says(&["may remain at GitHub"]);
    world.until("all is freed", || {
        world.tool("doctor --fix --force").code == 0 && world.api.list(CORE, "pods").is_empty()
    });
    assert!(!world.kubectl("get roles,autoscalinglisteners,ephemeralrunnersets -A").ok().stdout.contains("web-small"));
}

/// The field is dropped under a CRD that does not require it, as those before 0.9 did not.
#[test]
fn an_ephemeral_set_from_before_patch_ids() {
    let world = World::start("0.14.2");
    world.install(&world.fleet("{defaults: {minRunners: 0}}"));
    let ephemeral =
        format!("ephemeralrunnerset {} -n arc-runners", name(&world.children("ephemeralrunnersets", "web-small")[0]));
    let required = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/required";
    world
        .kubectl(&format!(
            "patch crd ephemeralrunnersets.actions.github.com --type=json -p {}",
            json!([{"op": "remove", "path": required}])
        ))
        .ok();
    world.until("the field is dropped", || {
        world.kubectl(&format!("patch {ephemeral} --type=merge -p {}", json!({"spec": {"patchID": null}}))).code == 0
    });
    world.install_crds_from(&crds("0.14.2"));
    world.kubectl(&format!("delete {THE_SET} --wait=false")).ok();
    world.until("the set has gone", || {
        world.tool("doctor --fix");
        !world.has(THE_SET)
    });
    assert!(world.github.state().scale_sets.is_empty());
}

#[test]
fn a_restart_with_a_bad_token_takes_down_one_set() {
    let world = World::start("0.14.2");
    world.install(&world.fleet("{defaults: {minRunners: 0, runners: {a: {}, b: {}}}}"));
    let listeners =
        || ["web-b", "web-small"].map(|set| uid(&world.children("autoscalinglisteners", set)[0]).to_owned());
    let before = listeners();
    let rotate =
        |token: &str| world.patch("secret github-app -n arc-runners", &json!({"stringData": {"github_token": token}}));

    rotate(github::REVOKED);
    world.tool("status").prints(&["stale-credentials"]);
    world.tool("restart fleet.yaml --yes --timeout 2m").exits(1).prints(&["listener-crashing", "was not restarted"]);
    assert_eq!(listeners(), before);

    rotate("new");
    world.tool("restart fleet.yaml --yes").ok().prints(&["Sets whose listener runs: 3."]);
    assert!(listeners().iter().zip(&before).all(|(new, old)| new != old));
    world.tool("doctor").ok();
}
