//! The inventory follows its fleet, outlives a restore, opens in its first format, and holds any fleet.

use crate::cluster::{Cluster, writes};
use crate::ownership::named;
use crate::support::*;

const ALL: &str = "autoscalingrunnersets,configmaps,serviceaccounts,roles";

#[test]
fn it_follows_a_fleet_that_is_renamed_or_moved() {
    let cluster = Cluster::start();
    let two = "{lifecycle: {guard: true}, defaults: {runners: {big: {}}}}";
    cluster.tool_apply(&named("ci", two), "--yes").ok();
    let uid = || cluster.get("autoscalingrunnerset web-small -n n")["metadata"]["uid"].clone();
    let (before, policies) = (uid(), cluster.names("validatingadmissionpolicies").len());
    for name in ["build", "ci", "build"] {
        cluster
            .tool_apply(&named(name, two), "--yes")
            .ok()
            .prints(&["This takes the place of the fleet", "The inventory moves"]);
        let own = ["inventory", "runner", "manager"].map(|suffix| format!("n/{name}-{suffix}"));
        assert_eq!(cluster.names(ALL), [&["n/web-big".to_owned(), "n/web-small".to_owned()][..], &own].concat());
        assert_eq!(cluster.names("validatingadmissionpolicies").len(), policies);
    }
    cluster.tool("teardown - --yes").refused(&["no RunnerFleet"]);
    // With other sets too, it could as well be a second fleet.
    let advice = "--inventory n/build-inventory";
    cluster.assert_refuses(|| cluster.tool_apply(&named("ci", ""), "--yes"), &[advice]);
    cluster.tool_apply(&named("ci", ""), &format!("--yes {advice}")).ok();
    cluster.tool_apply(&named("ci", "{defaults: {maxRunners: 50}}"), "--yes --inventory n/other").ok();
    cluster.tool_apply(&named("ci", ""), "--yes").ok().prints(&["spec.maxRunners: 50 -> (not set)"]);
    assert_eq!(
        (cluster.names(ALL), uid()),
        (["n/web-small", "n/other", "n/ci-runner", "n/ci-manager"].map(String::from).into(), before)
    );

    cluster.tool_apply(&named("ci", ""), "--yes --inventory n/ci-inventory").ok();
    cluster.tool_apply(&named("ci", "{defaults: {namespace: m}}"), "--yes").ok().prints(&["Service stops"]);
    assert_eq!(cluster.names(ALL), ["m/web-small", "m/ci-inventory", "m/ci-runner", "m/ci-manager"]);
    let elsewhere = named("ci", "{defaults: {namespace: k, runsOn: other}}");
    cluster.assert_refuses(
        || cluster.tool_apply(&elsewhere, "--yes"),
        &["keeps none of the recorded sets", "--allow-replace"],
    );
    cluster.tool_apply(&elsewhere, "--yes --allow-replace").ok();
    assert_eq!(cluster.names(ALL), ["k/web-small", "k/ci-inventory", "k/ci-runner", "k/ci-manager"]);
}

#[test]
fn restored_objects_are_still_the_fleets() {
    let cluster = Cluster::start();
    cluster.tool_apply(&named("ci", "{defaults: {maxRunners: 3, runners: {big: {}}}}"), "--yes").ok();
    let set = "autoscalingrunnerset web-small -n n";
    cluster.patch(set, &json!({"metadata": {"annotations": {"runner-scale-set-id": "7"}}}));
    let mut backup = items(&cluster.get(&format!("{ALL} -n n"))["items"]).to_vec();
    cluster.send("delete", &backup).ok();
    backup.iter_mut().for_each(|object| object["metadata"]["resourceVersion"] = Value::Null);
    cluster.send("create --field-manager=velero-server", &backup).ok();
    cluster.tool_apply(&named("ci", ""), "--yes").ok().prints(&["web-big: delete", "spec.maxRunners: 3 -> (not set)"]);
    assert_eq!(cluster.names("autoscalingrunnersets"), ["n/web-small"]);
    assert_eq!(cluster.get(set)["metadata"]["annotations"]["runner-scale-set-id"], "7");
}

/// `tests/released/0475f78` has a fleet, and the inventory that that release wrote for it.
#[test]
fn one_of_the_first_format_opens_whole() {
    let cluster = Cluster::start();
    let fleet = yaml(&read("tests/released/0475f78/fleet.yaml"));
    let mut inventory = yaml(&read("tests/released/0475f78/inventory.yaml"));
    cluster.folder.write("fleet.yaml", to_yaml(&fleet));
    // That release sent just what it rendered.
    let objects = cluster.folder.run(&["render", "fleet.yaml"]).objects();
    cluster.send("apply --server-side --field-manager=runner-fleet", &objects).ok();
    let live = cluster.send("get -o json", &objects).objects().remove(0);
    let with_our_uid = |line: &str| {
        let mut words = Vec::from_iter(line.split(' '));
        let object =
            items(&live["items"]).iter().find(|own| own["kind"] == words[1] && own["metadata"]["name"] == words[5]);
        words[2] = text(&object.unwrap()["metadata"]["uid"]);
        words.join(" ") + "\n"
    };
    inventory["data"]["objects"] =
        String::from_iter(text(&inventory["data"]["objects"]).lines().map(with_our_uid)).into();
    cluster.send("create", std::slice::from_ref(&inventory)).ok();

    cluster
        .assert_refuses(|| cluster.tool("teardown fleet.yaml --env staging --yes"), &["the environment `production`"]);
    let asked = cluster.requests_of(|| drop(cluster.tool("apply fleet.yaml --yes").ok().prints(&["up to date"])));
    assert!(writes(&asked).iter().all(|uri| uri.contains("dryRun=All") || uri.contains("ci-inventory")));
    let asked = cluster.requests_of(|| drop(cluster.tool("apply fleet.yaml --yes").ok()));
    assert_eq!(writes(&asked), [""; 0]);

    cluster.send("replace", &[inventory]).ok();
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
