//! `teardown`.

use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::*;

use crate::arc;

#[test]
fn it_goes_in_order_spares_what_others_need_and_carries_on() {
    let cluster = Cluster::start();
    let shared = "serviceAccounts: {builder: {}}, secrets: {github-app: {stringData: {github_token: t}}}";
    let platform = cluster.apply_fleet(
        "platform.yaml",
        &fleet(&format!(
            "{{{shared}, createNamespaces: true, \
        controller: {{install: true}}, defaults: {{serviceAccountName: builder}}}}"
        )),
    );
    let mut tenant = fleet(
        "{serviceAccounts: {builder: {create: false}}, defaults: {name: other, runsOn: other, serviceAccountName: \
            builder}}",
    );
    tenant["metadata"]["name"] = json!("tenant");
    let tenant = cluster.apply_fleet("tenant.yaml", &tenant);
    arc::reconcile(&cluster, &[platform.clone(), tenant.clone()].concat());
    let left = |objects: &[Value]| {
        cluster
            .send("get --ignore-not-found -o name", objects)
            .ok()
            .stdout
            .lines()
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };

    cluster.tool("teardown platform.yaml").ok();
    assert!(cluster.get("autoscalingrunnerset web-small -n arc-runners")["metadata"]["deletionTimestamp"].is_null());
    cluster.tool("teardown platform.yaml --yes --timeout 2s").exits(1).prints(&[
        "waiting for",
        "Timed out",
        "autoscalingrunnerset.actions.github.com/finalizer",
        "no ready pod",
    ]);
    assert_eq!(left(&platform).len(), platform.len());

    arc::finalize(&cluster, find(&platform, SET, "web-small"));
    cluster.tool("teardown platform.yaml --yes").exits(1).prints(&[
        "kept Secret arc-runners/github-app",
        "kept ServiceAccount arc-runners/builder",
        "AutoscalingRunnerSet arc-runners/other",
    ]);
    assert!(
        !cluster.has("role ci-manager -n arc-runners")
            && cluster.has("deployment arc-gha-rs-controller -n arc-systems")
    );
    assert_eq!(left(&tenant).len(), tenant.len());

    std::thread::scope(|scope| {
        let teardown = scope.spawn(|| cluster.tool("teardown tenant.yaml --yes"));
        eventually("the set is deleted", || {
            cluster.get("autoscalingrunnerset other -n arc-runners")["metadata"]["deletionTimestamp"].is_string()
        });
        arc::finalize(&cluster, find(&tenant, SET, "other"));
        teardown.join().unwrap().ok();
    });
    for _ in 0..2 {
        cluster.tool("teardown platform.yaml --yes").ok();
    }
    assert_eq!(left(&[platform, tenant].concat()), ["namespace/arc-runners", "namespace/arc-systems"]);
    assert_eq!(items(&cluster.get("crd")["items"]).len(), 4);
}

/// Applies files of `tests/faults/cluster` in turn, and keeps them for `tool`.
fn stage(cluster: &Cluster, files: &[&str]) {
    for file in files {
        let objects = documents(&read(format!("tests/faults/cluster/{file}.yaml")));
        if objects[0]["kind"] == "RunnerFleet" {
            drop(cluster.apply_fleet(file, &objects[0]));
        } else {
            cluster.apply(&objects);
        }
    }
}

#[test]
fn a_set_that_the_file_has_dropped_is_named_and_kept() {
    let cluster = Cluster::start();
    stage(&cluster, &["stray-old", "stray-new"]);
    cluster.tool("doctor stray-new").exits(1).prints(&["stray-set: AutoscalingRunnerSet t1/web-small"]);
    let ending = cluster.tool("teardown stray-new --yes").exits(1).prints(&["t1/web-small", "kept Role t1/a-manager"]);
    assert!(!ending.stdout.contains("gone") && !cluster.has("autoscalingrunnerset api-small -n t1"));

    // The same fleet, moved to another namespace.
    cluster.apply_fleet("moved", &yaml(&read("tests/faults/cluster/stray-old.yaml").replace("t1", "t2")));
    cluster.tool("teardown moved --yes").exits(1).prints(&["t1/web-small"]);
    cluster.tool("teardown stray-old --yes").ok().prints(&["The fleet is gone"]);
}

#[test]
fn what_another_fleets_pods_use_is_kept() {
    let cluster = Cluster::start();
    stage(&cluster, &["envref-a", "envref-b"]);
    cluster.tool("teardown envref-a --yes").ok();
    cluster.tool("teardown envref-b --yes").ok();
    stage(&cluster, &["acct-a", "acct-b"]);
    cluster.tool("teardown acct-a --yes").ok();
    for kept in ["serviceaccount sa -n t4", "role deploy -n t4", "rolebinding a-role-deploy -n t4", "secret gh -n t3"] {
        assert!(cluster.has(kept), "{kept}");
    }
    assert!(!cluster.has("role a-manager -n t4") && !cluster.has("role a-manager -n t3"));

    // Through a job template, and with no manager Role of its own.
    stage(&cluster, &["acct-a"]);
    let mut tenant = yaml(&read("tests/faults/cluster/acct-b.yaml"));
    tenant["spec"]["defaults"] = yaml("{containerMode: kubernetes, job: {serviceAccountName: sa}}");
    tenant["spec"]["lifecycle"] = yaml("{managerRole: none}");
    cluster.apply_fleet("acct-b", &tenant);
    cluster.tool("teardown acct-a --yes").ok().prints(&["kept Role t4/deploy", "kept Role t4/a-manager"]);
    stage(&cluster, &["acct-b"]);
    cluster
        .tool("teardown acct-b --yes")
        .ok()
        .prints(&["kept ServiceAccount t4/b-kube-mode: it has the fleet's label"]);
    cluster.apply_fleet("acct-b", &tenant);
    cluster.tool("teardown acct-b --yes").ok();
    cluster.tool("teardown acct-a --yes").ok();
    assert_eq!(
        cluster.kubectl("get serviceaccounts,roles,rolebindings -n t4 -o name").ok().stdout,
        "serviceaccount/default\n"
    );
}

#[test]
fn a_fleet_of_the_same_name_stays_guarded_whichever_was_applied_last() {
    let cluster = Cluster::start();
    let theirs = ["deployment arc-gha-rs-controller -n sys-b", "role ci-manager -n team-b", "secret gh -n team-b"];
    for order in [["samename-a", "samename-b"], ["samename-b", "samename-a"]] {
        stage(&cluster, &order);
        cluster.apply(&[arc::secret("team-b", "gh")]);
        for what in theirs.iter().chain(&["deployment arc-gha-rs-controller -n sys-a"]) {
            eventually("both are guarded", || cluster.guards(what));
        }
        let ending = cluster.tool("teardown samename-a --yes").ok().prints(&["team-b/web-b-small"]);
        assert!(!cluster.has("deployment arc-gha-rs-controller -n sys-a"));
        let deleted = ending.stderr.lines().filter_map(|line| line.strip_prefix("deleted ValidatingAdmissionPolicy"));
        let deleted: Vec<_> = deleted.collect();
        assert!(deleted.len() == 8 && deleted.iter().all(|name| name.ends_with(".team-a")), "{deleted:?}");
        assert!(theirs.iter().all(|what| cluster.guards(what)));
    }
    cluster.tool("teardown samename-b --yes").ok();
    assert!(!cluster.has("validatingadmissionpolicies,validatingadmissionpolicybindings"));
}

#[test]
fn another_controllers_listener_holds_nothing_up() {
    let cluster = Cluster::start();
    stage(&cluster, &["twoctl-a", "twoctl-b", "listener-b"]);
    eventually("the guard acts", || cluster.guards("deployment arc-a -n arc-systems"));
    cluster.kubectl("delete autoscalingrunnerset web-a-small -n team-a").ok();
    eventually("only its own sets count", || !cluster.guards("deployment arc-a -n arc-systems"));
    cluster.tool("teardown twoctl-a --yes --timeout 5s").ok();
    assert!(!cluster.has("deployment arc-a -n arc-systems") && cluster.guards("deployment arc-b -n arc-systems"));
}

#[test]
fn a_draining_sets_secret_keeps_its_finalizer() {
    let cluster = Cluster::start();
    stage(&cluster, &["drain-fleet", "drain-objects"]);
    cluster.send("delete --wait=false", &documents(&read("tests/faults/cluster/drain-objects.yaml"))).ok();
    cluster.tool("doctor drain-fleet --fix").exits(1).prints(&["web-small-old uses it until its jobs end"]);
    assert!(cluster.has("secret web-gha-rs-github-secret -n d1"));
    cluster.patch("ephemeralrunnerset web-small-old -n d1", &json!({"metadata": {"finalizers": null}}));
    cluster.tool("doctor drain-fleet --fix").says(&["finalizer removed"]);
    assert!(!cluster.has("secret web-gha-rs-github-secret -n d1"));
}

#[test]
fn what_cannot_be_read_is_not_gone() {
    let cluster = Cluster::start();
    let objects = cluster.apply_fleet("fleet.yaml", &fleet("{controller: {install: true}, lifecycle: {guard: false}}"));
    cluster.tool("teardown fleet.yaml --yes --context guest").refused(&["forbidden"]);
    cluster.tool("teardown fleet.yaml --yes --context expired").refused(&["may have expired"]);
    cluster.kubectl("delete crd ephemeralrunnersets.actions.github.com").ok();
    eventually("discovery follows", || !cluster.kubectl("api-resources").stdout.contains("ephemeralrunnersets"));
    cluster.tool("teardown fleet.yaml --yes").exits(1).says(&["no CRD for EphemeralRunnerSet"]);
    assert_eq!(cluster.send("get -o name", &objects).ok().stdout.lines().count(), objects.len());
}
