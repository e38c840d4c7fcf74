//! `doctor`, with each fault staged on the API server.

use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::*;

use crate::arc;

const THE_SET: &str = "autoscalingrunnerset web-small -n arc-runners";
const LISTENER: &str = "autoscalinglistener web-small-listener -n arc-systems";
const EPHEMERAL_SET: &str = "ephemeralrunnerset web-small-abcde -n arc-runners";

fn healthy(cluster: &Cluster) -> Vec<Value> {
    let objects = cluster.apply_fleet(
        "fleet.yaml",
        &fleet("{labels: {team: a}, controller: {install: true}, lifecycle: {guard: false}}"),
    );
    cluster.apply(&[arc::secret("arc-runners", "github-app")]);
    let ready = json!({"status": {"replicas": 1, "readyReplicas": 1}});
    cluster
        .kubectl(&format!(
            "patch deployment arc-gha-rs-controller -n arc-systems --subresource=status --type=merge -p {ready}"
        ))
        .ok();
    objects
}

/// The names of the findings, which must be the same with and without the fleet.
#[track_caller]
fn findings(cluster: &Cluster) -> Vec<String> {
    let [whole, own] = ["doctor", "doctor fleet.yaml"].map(|line| cluster.tool(line));
    let names = |run: &Run| {
        let mut names: Vec<_> = run
            .stdout
            .lines()
            .filter(|line| line.starts_with(char::is_lowercase))
            .map(|line| line.split(':').next().unwrap().to_owned())
            .collect();
        assert_eq!(run.code, i32::from(!names.is_empty()), "{run:?}");
        names.dedup();
        names
    };
    assert_eq!(names(&whole), names(&own));
    names(&whole)
}

#[test]
fn it_finds_each_fault_and_repairs_only_what_is_safe() {
    let cluster = Cluster::start();
    let objects = healthy(&cluster);
    let children = arc::children(find(&objects, SET, "web-small"));
    arc::reconcile(&cluster, &objects);
    assert_eq!(findings(&cluster), [""; 0]);

    let version = |version| json!({"metadata": {"labels": {"app.kubernetes.io/version": version}}});
    for what in [THE_SET, EPHEMERAL_SET] {
        cluster.patch(what, &version("0.13.1"));
    }
    assert_eq!(findings(&cluster), ["version-mismatch"]);
    cluster.apply(&objects);
    assert_eq!(findings(&cluster), ["stale-labels"]);
    cluster.tool("doctor --fix").ok();
    assert_eq!(cluster.get(EPHEMERAL_SET)["metadata"]["labels"]["app.kubernetes.io/version"], "0.14.2");

    cluster.patch(LISTENER, &json!({"spec": {"image": "old:0.14.1", "template": null}}));
    assert_eq!(findings(&cluster), ["stale-listener"]);
    assert!(cluster.get(LISTENER)["metadata"]["deletionTimestamp"].is_null());
    cluster.tool("doctor --fix --force").ok();
    assert_eq!(
        items(&cluster.get(LISTENER)["metadata"]["finalizers"]).len(),
        1,
        "a controller is left, so nothing is forced"
    );
    assert_eq!(findings(&cluster), ["no-listener"]);
    arc::release(&cluster, &children[0]);
    let mut orphan = children[0].clone();
    merge(
        &mut orphan,
        &json!({"metadata": {"name": "orphan", "finalizers": []}, "spec": {"autoscalingRunnerSetName": "gone"}}),
    );
    cluster.send("create", &[children[0].clone(), orphan]).ok();
    assert_eq!(findings(&cluster), ["orphaned-listener"]);
    cluster.tool("doctor --fix").ok();
    assert!(cluster.has(LISTENER) && !cluster.has("autoscalinglistener orphan -n arc-systems"));

    cluster.patch(
        "serviceaccount default -n arc-runners",
        &json!({"metadata": {"finalizers": ["actions.github.com/cleanup-protection", "example.com/mine"]}}),
    );
    assert_eq!(findings(&cluster), ["orphaned-finalizer"]);
    cluster.tool("doctor --fix").ok();
    assert_eq!(
        cluster.get("serviceaccount default -n arc-runners")["metadata"]["finalizers"],
        json!(["example.com/mine"])
    );

    cluster.kubectl("delete secret/github-app role/ci-manager -n arc-runners").ok();
    assert_eq!(findings(&cluster), ["missing-secret", "missing-manager-role"]);
    healthy(&cluster);
    cluster.install_crds("0.13.1");
    assert_eq!(findings(&cluster), ["stale-crd"]);
}

#[test]
fn force_frees_what_no_controller_is_left_to() {
    let cluster = Cluster::start();
    let objects = healthy(&cluster);
    let children = arc::children(find(&objects, SET, "web-small"));
    arc::reconcile(&cluster, &objects);
    // One more ephemeral set, stored before `patchID` was required.
    cluster.install_crds("0.8.3");
    let mut old = children[1].clone();
    old["metadata"]["name"] = json!("web-small-old");
    old["spec"] = json!({"replicas": 1});
    eventually("the old CRD is in force", || cluster.send("create", std::slice::from_ref(&old)).code == 0);
    cluster.install_crds("0.14.2");
    cluster.patch(
        THE_SET,
        &json!({"metadata": {"finalizers": ["autoscalingrunnerset.actions.github.com/finalizer", "example.com/mine"]}}),
    );
    cluster.kubectl("delete deployment arc-gha-rs-controller -n arc-systems").ok();
    assert_eq!(findings(&cluster), ["no-controller"]);

    cluster
        .kubectl("delete autoscalingrunnerset/web-small ephemeralrunnerset/web-small-old -n arc-runners --wait=false")
        .ok();
    cluster.tool("doctor --fix").exits(1).prints(&["stuck-terminating", "no controller is left"]);
    assert_eq!(items(&cluster.get(THE_SET)["metadata"]["finalizers"]).len(), 2);
    cluster
        .tool("doctor --fix --force")
        .exits(1)
        .prints(&["example.com/mine, which is not ARC's"])
        .says(&["the scale set `small` may remain at GitHub"]);
    assert_eq!(cluster.get(THE_SET)["metadata"]["finalizers"], json!(["example.com/mine"]));
    assert!(!cluster.has("ephemeralrunnerset web-small-old -n arc-runners"));

    arc::release(&cluster, find(&objects, SET, "web-small"));
    cluster.tool("doctor --fix --force").ok();
    assert!(children.iter().all(|child| !cluster.has(&arc::address(child))));
}

#[test]
fn what_cannot_be_read_is_a_finding() {
    let cluster = Cluster::without_crds();
    cluster.tool("doctor").exits(1).prints(&["missing-crd", "autoscalingrunnersets.actions.github.com"]);
    cluster.install_crds("0.14.2");
    let objects = healthy(&cluster);
    arc::reconcile(&cluster, &objects);
    cluster.kubectl(&format!("delete {THE_SET} --wait=false")).ok();
    // It may change ARC's objects, but cannot see whether there is a controller, or a Secret.
    cluster.kubectl("create clusterrole arc --verb=* --resource=*.actions.github.com").ok();
    cluster.kubectl("create clusterrolebinding arc --clusterrole=arc --user=guest").ok();
    let blind = cluster.tool("doctor --context guest --fix --force").exits(1).prints(&[
        "missing-right",
        "list secrets",
        "list deployments",
    ]);
    assert!(!blind.stdout.contains("missing-secret") && cluster.has(THE_SET), "{blind:?}");
}
