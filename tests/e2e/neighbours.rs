//! `apply` and `doctor` beside what Terraform, Helm and Kubernetes itself have made.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::apply::whole;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";
const LEVEL: &str = "pod-security.kubernetes.io/enforce";

#[test]
fn the_level_of_anothers_namespace_changes_only_with_adopt() {
    let cluster = Cluster::start();
    let strict = whole("{defaults: {podSecurity: restricted}}");
    let label = |labels: Value| {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "arc-runners", "labels": labels}});
        cluster.send("apply --server-side --field-manager=Terraform", &[namespace]).ok();
    };
    for labels in [json!({"team": "infra"}), json!({LEVEL: "privileged"})] {
        label(labels);
        cluster.assert_refuses(
            || cluster.tool_apply(&strict, "--yes"),
            &["`Terraform` has labelled Namespace", "--adopt"],
        );
        cluster.tool_apply(&whole(""), "--yes").ok();
    }
    let level = || cluster.get("namespace arc-runners")["metadata"]["labels"][LEVEL].take();
    assert_eq!(level(), "privileged");
    cluster.tool_apply(&strict, "--yes --adopt").ok();
    assert_eq!(level(), "restricted");
}

#[test]
fn the_default_account_only_loses_the_fleets_fields() {
    let cluster = Cluster::start();
    cluster.prepare(&render("").objects());
    cluster.patch("serviceaccount default -n arc-runners", &json!({"imagePullSecrets": [{"name": "theirs"}]}));
    let account = || cluster.get("serviceaccount default -n arc-runners");
    let before = account();
    let own = whole(
        "{defaults: {objects: {a: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, automountServiceAccountToken: false}}}}",
    );
    for drop_it in ["apply plain.yaml --yes", "teardown fleet.yaml --yes"] {
        cluster.tool_apply(&own, "--yes").ok();
        assert_eq!(account()["automountServiceAccountToken"], false);
        cluster.folder.write("plain.yaml", to_yaml(&whole("")));
        cluster.tool(drop_it).ok().prints(&["ServiceAccount arc-runners/default"]);
        let after = account();
        assert!(after["automountServiceAccountToken"].is_null() && after["metadata"]["labels"].is_null(), "{after}");
        assert_eq!(
            (&after["metadata"]["uid"], &after["imagePullSecrets"]),
            (&before["metadata"]["uid"], &before["imagePullSecrets"])
        );
    }
}

/// A set as Helm has made it, with a field that the fleet lacks, and the release's record.
fn release(cluster: &Cluster) {
    let mut set = set("{defaults: {pod: {hostNetwork: true}}}");
    set["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
    set["metadata"]["annotations"] =
        json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "charts"});
    let record = |release: &str| {
        let metadata = json!({"name": format!("sh.helm.release.v1.{release}.v1"), "namespace": "charts", "labels": {"owner": "helm", "name": release}});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    };
    let objects = [set, record("web"), record("other")];
    cluster.prepare(&objects);
    cluster.send("create --field-manager=helm", &objects).ok();
}

#[test]
fn an_adoption_deletes_helms_record_first_and_says_so() {
    let cluster = Cluster::start();
    release(&cluster);
    // Even where kubectl has already applied the fleet over the release.
    cluster.apply_fleet("fleet.yaml", &fleet(""));
    cluster.assert_refuses(|| cluster.tool("apply fleet.yaml --yes"), &["Helm manages", "--adopt"]);
    let run = cluster
        .tool("apply fleet.yaml --yes --adopt")
        .ok()
        .prints(&["Secret charts/sh.helm.release.v1.web.v1", "Helm's record"]);
    assert!(run.stderr.find("deleted Secret").unwrap() < run.stderr.find("applied Auto").unwrap());
    assert_eq!(cluster.names("secrets"), ["charts/sh.helm.release.v1.other.v1"]);
}

#[test]
fn doctor_removes_a_field_that_only_helm_has_set() {
    let cluster = Cluster::start();
    release(&cluster);
    // A client-side apply records only the fields that it changes, so the rest look like Helm's alone.
    cluster.send("apply", &render("").objects()).ok();
    cluster.tool("doctor --fix");
    assert_eq!(cluster.get(SMALL)["spec"]["githubConfigSecret"], "github-app");

    cluster.apply_fleet("fleet.yaml", &fleet(""));
    cluster.tool("doctor").prints(&["chart-leftover", "spec.template.spec.hostNetwork"]);
    cluster.tool("doctor --fix");
    let spec = cluster.get(SMALL)["spec"].take();
    assert_eq!(
        (&spec["template"]["spec"]["hostNetwork"], &spec["githubConfigSecret"]),
        (&Value::Null, &json!("github-app"))
    );
}
