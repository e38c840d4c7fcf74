//! Nothing that we emit is rewritten by the API server or the controller.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::arc;

/// Whether `live` has every value of `desired`, to the letter.
fn holds(live: &Value, desired: &Value) -> bool {
    match desired {
        Value::Object(fields) => live.is_object() && fields.iter().all(|(key, value)| holds(&live[key], value)),
        Value::Array(list) => {
            items(live).len() == list.len() && items(live).iter().zip(list).all(|(live, desired)| holds(live, desired))
        }
        scalar => live == scalar,
    }
}

#[test]
fn after_the_controllers_edits_a_diff_is_empty_and_a_real_change_is_not() {
    let cluster = Cluster::start();
    let mut fleet = yaml(&read("tests/cases/everything/fleet.yaml"));
    merge(
        &mut fleet["spec"],
        &yaml(
            "{createNamespaces: true, controller: {install: true, replicas: 2}, secrets: {github-app: {stringData: \
                {github_token: t}}}}",
        ),
    );
    let objects = cluster.apply_fleet("fleet.yaml", &fleet);
    arc::reconcile(&cluster, &objects);
    assert_eq!(cluster.send("diff --server-side", &objects).ok().stdout, "");
    let live = yaml(&cluster.send("get -o yaml", &objects).ok().stdout);
    for (live, desired) in items(&live["items"]).iter().zip(&objects) {
        assert!(holds(live, desired), "{}", arc::address(desired));
    }
    fleet["spec"]["defaults"]["containers"]["runner"]["image"] = json!("other:1");
    cluster
        .send("diff --server-side", &run(&["render", "-"], fleet.to_string()).objects())
        .exits(1)
        .prints(&["other:1"]);
}
