//! A minor upgrade keeps the sets. Where it cannot, it deletes nothing until it knows that it can create.

use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::proxy::{KILL, Verdict};
use runner_fleet_support::*;

use crate::apply::whole;
use crate::arc::{CONTROLLER, tenant};

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";

fn on(version: &str, more: &str) -> Value {
    whole(&format!("{{arcVersion: {version}, controller: {{install: true}}, lifecycle: {{guard: false}}, {more}}}"))
}

#[test]
fn what_can_be_foreseen_is_refused_first() {
    let cluster = Cluster::start();
    let crds = setting("ARC_CRDS");
    cluster.install_crds("0.13.1");
    cluster.tool_apply(&on("0.13.1", ""), "--yes").ok();
    for file in files(&crds.join("0.14.2")).into_iter().chain(files(&crds.join("0.13.1"))) {
        cluster.folder.write(std::path::Path::new("old").join(file.file_name().unwrap()), read(&file));
    }
    let (new_crds, uid) =
        (format!("--yes --crds {}", crds.join("0.14.2").display()), cluster.get(SMALL)["metadata"]["uid"].clone());
    cluster.assert_refuses(|| cluster.tool_apply(&on("0.14.2", ""), "--yes --crds old"), &["is older than ARC 0.14.2"]);
    let misspelt =
        "defaults: {objects: {a: {apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hardd: {}}}}}";
    cluster.assert_refuses(
        || cluster.tool_apply(&on("0.14.2", misspelt), &new_crds),
        &["ResourceQuota arc-runners/a", "hardd"],
    );
    assert_eq!(cluster.get(SMALL)["metadata"]["uid"], uid);

    let template = &cluster.get("deployment arc-gha-rs-controller -n arc-systems")["spec"]["template"];
    let mut evicted =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "evicted", "namespace": "arc-systems"}});
    merge(&mut evicted, template);
    cluster.send("create", &[evicted]).ok();
    cluster
        .kubectl(
            r#"patch pod evicted -n arc-systems --subresource=status --type=merge -p {"status":{"phase":"Failed"}}"#,
        )
        .ok();
    let run = cluster.tool_apply(&on("0.14.2", ""), &new_crds).ok();
    assert!(!run.stdout.contains("has changed since"), "{}", run.stdout);
    assert_eq!(cluster.get(SMALL)["metadata"]["labels"]["app.kubernetes.io/version"], "0.14.2");
    cluster.assert_refuses(|| cluster.tool_apply(&on("0.14.2", ""), "--yes --crds old"), &["is older than"]);
}

fn may_delete_sets(cluster: &Cluster) -> bool {
    cluster.kubectl(&format!("auth can-i delete autoscalingrunnersets -n arc-runners --as={CONTROLLER}")).code == 0
}

fn version_of(cluster: &Cluster, what: &str) -> Value {
    cluster.get(what)["metadata"]["labels"]["app.kubernetes.io/version"].clone()
}

#[test]
fn the_right_to_delete_sets_is_gone_before_either_side_changes_and_a_kill_at_any_step_is_safe() {
    let cluster = Cluster::start();
    cluster.tool_apply(&on("0.13.1", ""), "--yes").ok();
    let mut tenant = tenant();
    tenant["spec"]["arcVersion"] = json!("0.13.1");
    cluster.apply_fleet("tenant.yaml", &tenant);
    let rule =
        json!({"apiGroups": ["actions.github.com"], "resources": ["autoscalingrunnersets"], "verbs": ["delete"]});
    let patch = json!([{"op": "add", "path": "/rules/-", "value": rule}]);
    cluster.kubectl(&format!("patch clusterrole arc-gha-rs-controller --type=json -p {patch}")).ok();
    eventually("the role is wide", || may_delete_sets(&cluster));
    let uids = || {
        Value::from_iter(
            items(&cluster.get("autoscalingrunnersets -A")["items"]).iter().map(|set| set["metadata"]["uid"].clone()),
        )
    };
    let (before, flags) = (uids(), format!("--crds {}", setting("ARC_CRDS").join("0.14.2").display()));
    let plan = cluster.tool_apply(&on("0.14.2", ""), &flags).ok();
    assert!(!plan.stdout.contains("Service stops"), "{}", plan.stdout);
    plan.prints(&["First the controller loses its right", "tenant/web-small is of another version"]);

    // Each run is killed one write later than the last, until one gets to its end.
    for allowed in 2.. {
        let (run, _) = cluster.tool_through(&format!("apply fleet.yaml --yes {flags}"), |asked, earlier| {
            let is_last = asked.is_write() && earlier.iter().filter(|own| own.is_write()).count() == allowed;
            if is_last { KILL } else { Verdict::Pass }
        });
        let has_changed = [SMALL, "deployment arc-gha-rs-controller -n arc-systems"]
            .map(|what| version_of(&cluster, what) != "0.13.1");
        assert!(has_changed == [false; 2] || !may_delete_sets(&cluster));
        assert_eq!(uids(), before);
        if run.code == 0 {
            assert!(has_changed == [true; 2] && allowed > 3);
            break;
        }
        assert!(allowed < 20, "{}", run.stderr);
    }
    cluster
        .tool("status")
        .ok()
        .prints(&["version-mismatch: AutoscalingRunnerSet tenant/web-small\n", "waits for its label"]);
}

#[test]
fn where_another_binding_gives_that_right_the_plan_says_that_service_stops() {
    let cluster = Cluster::start();
    cluster.tool_apply(&on("0.13.1", ""), "--yes").ok();
    cluster.kubectl("create clusterrole chart --verb=delete --resource=autoscalingrunnersets").ok();
    cluster.kubectl("create clusterrolebinding chart --clusterrole=chart --group=system:serviceaccounts").ok();
    eventually("the right is given", || may_delete_sets(&cluster));
    let flags = format!("--crds {}", setting("ARC_CRDS").join("0.14.2").display());
    let words =
        ["delete and re-create", "Service stops", "running jobs", "ClusterRoleBinding chart lets the controller"];
    cluster.tool_apply(&on("0.14.2", ""), &flags).ok().prints(&words);
    let mut tenant = tenant();
    tenant["spec"]["arcVersion"] = json!("0.13.1");
    cluster.apply_fleet("tenant.yaml", &tenant);
    let words = ["would delete AutoscalingRunnerSet tenant/web-small"];
    cluster.assert_refuses(|| cluster.tool_apply(&on("0.14.2", ""), &format!("--yes {flags}")), &words);
}
