//! `teardown`.

use crate::arc;
use crate::cluster::{Cluster, eventually};
use crate::support::*;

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
    cluster.tool("teardown platform.yaml --yes --timeout 2s").exits(1).says(&[
        "waiting for",
        "Timed out",
        "autoscalingrunnerset.actions.github.com/finalizer",
        "no ready pod",
    ]);
    assert_eq!(left(&platform).len(), platform.len());

    arc::finalize(&cluster, find(&platform, SET, "web-small"));
    cluster.tool("teardown platform.yaml --yes").exits(1).says(&[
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
