//! The inventory is at a stated address, outlives a restore, opens in its first format, and holds any fleet.

use runner_fleet_support::cluster::{Cluster, writes};
use runner_fleet_support::*;

use crate::ownership::named;

const ALL: &str = "autoscalingrunnersets,configmaps,serviceaccounts,roles";

#[test]
fn a_rename_or_a_move_is_refused_until_it_names_the_inventory() {
    let cluster = Cluster::start();
    let (two, old) = ("{defaults: {runners: {big: {}}}}", "--inventory n/ci-inventory");
    cluster.tool_apply(&named("ci", two), "--yes").ok();
    let uid = || cluster.get("autoscalingrunnerset web-small -n n")["metadata"]["uid"].clone();
    let (before, policies) = (uid(), cluster.names("validatingadmissionpolicies").len());
    for (fleet, new) in [
        (named("build", two), "--inventory n/build-inventory"),
        (named("ci", "{defaults: {namespace: m, runsOn: other}}"), "--inventory m/ci-inventory"),
    ] {
        cluster.assert_refuses(|| cluster.tool_apply(&fleet, "--yes --adopt --allow-replace"), &[old, new]);
        cluster.assert_refuses(|| cluster.tool("teardown fleet.yaml --yes"), &[old, new]);
        cluster.tool("plan --live fleet.yaml").prints(&["would refuse: there is no inventory at"]);
    }

    cluster
        .tool_apply(&named("build", two), &format!("--yes {old}"))
        .ok()
        .prints(&["This takes the place of the fleet"]);
    assert_eq!(cluster.names(ALL), ["n/web-big", "n/web-small", "n/ci-inventory", "n/build-runner", "n/build-manager"]);
    assert_eq!((uid(), cluster.names("validatingadmissionpolicies").len()), (before, policies));
    cluster
        .assert_refuses(|| cluster.tool_apply(&named("ci", two), "--yes"), &["is the inventory of the fleet `build`"]);
    cluster.tool("teardown - --yes").refused(&["no RunnerFleet"]);

    cluster
        .tool_apply(&named("ci", "{defaults: {namespace: m}}"), &format!("--yes {old}"))
        .ok()
        .prints(&["Service stops"]);
    assert_eq!(cluster.names(ALL), ["m/web-small", "n/ci-inventory", "m/ci-runner", "m/ci-manager"]);
    let elsewhere = named("ci", "{defaults: {namespace: k, runsOn: other}}");
    let words = ["keeps none of the recorded sets", "--allow-replace"];
    cluster.assert_refuses(|| cluster.tool_apply(&elsewhere, &format!("--yes {old}")), &words);
    cluster.tool_apply(&elsewhere, &format!("--yes {old} --allow-replace")).ok();

    // Another fleet of the same name names its own address once.
    let second = named("ci", "{defaults: {namespace: j, runsOn: second}}");
    cluster.tool_apply(&second, "--yes --inventory j/ci-inventory").ok();
    cluster.tool_apply(&second, "--yes").ok().prints(&["up to date"]);
    assert_eq!(cluster.names("autoscalingrunnersets"), ["j/web-small", "k/web-small"]);
}

#[test]
fn a_set_of_the_fleets_name_elsewhere_stops_a_first_run() {
    let cluster = Cluster::start();
    cluster.apply_fleet("old.yaml", &named("ci", ""));
    let moved = named("ci", "{defaults: {namespace: m}}");
    let words = ["n/web-small has its name in another namespace", "--inventory m/ci-inventory"];
    cluster.assert_refuses(|| cluster.tool_apply(&moved, "--yes --adopt"), &words);
    cluster.tool_apply(&moved, "--yes --adopt --inventory m/ci-inventory").ok();
    assert_eq!(cluster.names("autoscalingrunnersets"), ["m/web-small"]);
}

#[test]
fn restored_objects_are_still_the_fleets() {
    let cluster = Cluster::start();
    cluster.tool_apply(&named("ci", "{defaults: {maxRunners: 3, runners: {big: {}}}}"), "--yes").ok();
    let set = "autoscalingrunnerset web-small -n n";
    cluster.patch(set, &json!({"metadata": {"annotations": {"runner-scale-set-id": "7"}}}));
    let mut backup = items(&cluster.get(&format!("{ALL} -n n"))["items"]).to_vec();
    cluster.send("delete", &backup).ok();
    for object in &mut backup {
        object["metadata"]["resourceVersion"] = Value::Null;
    }
    cluster.send("create --field-manager=velero-server", &backup).ok();
    cluster.tool_apply(&named("ci", ""), "--yes").ok().prints(&["web-big: delete", "spec.maxRunners: 3 -> (not set)"]);
    assert_eq!(cluster.names("autoscalingrunnersets"), ["n/web-small"]);
    assert_eq!(cluster.get(set)["metadata"]["annotations"]["runner-scale-set-id"], "7");
}

/// `tests/released` has a fleet, and the inventory that each release wrote for it.
#[test]
fn those_of_earlier_releases_open_whole() {
    for release in ["0475f78", "c98f1a7"] {
        opens_whole(documents(&read(format!("tests/released/{release}/inventory.yaml"))));
    }
}

fn opens_whole(mut inventory: Vec<Value>) {
    let cluster = Cluster::start();
    let fleet = yaml(&read("tests/released/0475f78/fleet.yaml"));
    cluster.folder.write("fleet.yaml", to_yaml(&fleet));
    // Those releases sent just what they rendered, and no set recorded its environment.
    let mut objects = cluster.folder.run(&["render", "fleet.yaml"]).objects();
    objects.retain(|object| !text(&object["kind"]).starts_with("ValidatingAdmission"));
    for annotations in objects.iter_mut().filter_map(|object| object["metadata"]["annotations"].as_object_mut()) {
        annotations.remove("runnerfleet.dev/environment");
    }
    cluster.send("apply --server-side --field-manager=runner-fleet", &objects).ok();
    let live = cluster.send("get -o json", &objects).objects().remove(0);
    let with_our_uid = |line: &str| {
        let mut words = Vec::from_iter(line.split(' '));
        let object =
            items(&live["items"]).iter().find(|own| own["kind"] == words[1] && own["metadata"]["name"] == words[5]);
        words[2] = text(&object.unwrap()["metadata"]["uid"]);
        words.join(" ") + "\n"
    };
    for lines in inventory.iter_mut().filter_map(|config_map| config_map["data"].get_mut("objects")) {
        *lines = String::from_iter(text(lines).lines().map(with_our_uid)).into();
    }
    cluster.send("create", &inventory).ok();

    cluster
        .assert_refuses(|| cluster.tool("teardown fleet.yaml --env staging --yes"), &["the environment `production`"]);
    cluster
        .assert_refuses(|| cluster.tool("restart fleet.yaml --env staging --yes"), &["the environment `production`"]);
    cluster.tool("apply fleet.yaml --yes").ok().prints(&["Sets: 2 update metadata.", "runnerfleet.dev/environment"]);
    let asked = cluster.requests_of(|| drop(cluster.tool("apply fleet.yaml --yes").ok()));
    assert_eq!(writes(&asked), [""; 0]);

    cluster.kubectl("delete configmaps -n n --all").ok();
    cluster.send("create", &inventory).ok();
    let mut smaller = fleet.clone();
    smaller["spec"]["repositories"]["acme/web"]["runners"] = json!({"small": {}});
    smaller["spec"]["secrets"]["github-app"]["stringData"] = json!({"github_token": "example"});
    cluster.tool_apply(&smaller, "--yes").ok().prints(&["web-big: delete", "data.note"]);
    assert_eq!(cluster.names(ALL), ["n/web-small", "n/ci-inventory", "n/ci-runner", "n/ci-manager"]);
    assert!(cluster.get("secret github-app -n n")["data"]["note"].is_null());
}

#[test]
fn it_holds_more_than_one_config_map_can() {
    let cluster = Cluster::start();
    // RBAC takes a name of any length, so a few objects are enough.
    let role = |at: usize| {
        let metadata = json!({"name": format!("{at}-{}", "x".repeat(20_000)), "namespace": "n"});
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": metadata})
    };
    cluster.folder.write("fleet.yaml", to_yaml(&named("ci", "")));
    cluster.folder.write("roles.yaml", String::from_iter((0..60).map(|at| format!("---\n{}\n", role(at)))));
    cluster.tool("apply fleet.yaml roles.yaml --yes").ok();
    assert_eq!((cluster.names("configmaps").len(), cluster.names("roles").len()), (3, 61));
    cluster.tool("apply fleet.yaml roles.yaml --yes").ok().prints(&["up to date"]);
    cluster.tool("apply fleet.yaml --yes").ok();
    assert_eq!(cluster.names("configmaps,roles"), ["n/ci-inventory", "n/ci-manager"]);
}
