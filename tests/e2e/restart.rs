//! `restart`, and the credentials that it is for.

use runner_fleet_support::cluster::{Cluster, eventually, secret};
use runner_fleet_support::*;

use crate::arc::reconcile;
use crate::status::set_status;

/// Three working sets, whose controller counts as ready and never acts.
fn working(cluster: &Cluster, spec: &str) -> Vec<Value> {
    let mut fleet = fleet("{controller: {install: true}, defaults: {runners: {a: {}, b: {}}}}");
    merge(&mut fleet["spec"], &yaml(spec));
    let objects = cluster.apply_fleet("fleet.yaml", &fleet);
    cluster.apply(&[secret("arc-runners", "github-app")]);
    reconcile(cluster, &objects);
    set_status(cluster, "deployment arc-gha-rs-controller -n arc-systems", &json!({"replicas": 1, "readyReplicas": 1}));
    objects
}

#[test]
fn it_stops_if_its_first_set_does_not_come_back() {
    let cluster = Cluster::start();
    working(&cluster, "{}");
    cluster
        .tool("restart fleet.yaml --yes --timeout 3s")
        .exits(1)
        .prints(&["web-a-listener\nIf those listeners come back:", "arc-runners/web-b (and 1 more) was not restarted"]);
    let listeners = cluster.get("autoscalinglisteners -A");
    let deleted = items(&listeners["items"]).iter().filter(|own| own["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(deleted.map(|own| text(&own["metadata"]["name"])).collect::<Vec<_>>(), ["web-a-listener"]);
}

#[test]
fn it_promises_to_revive_only_a_set_that_it_can() {
    let cluster = Cluster::start();
    working(&cluster, "{}");
    set_status(&cluster, "autoscalingrunnerset web-a -n arc-runners", &json!({"phase": "Outdated"}));
    cluster.tool("restart fleet.yaml").ok().prints(&["revive AutoscalingRunnerSet arc-runners/web-a"]);
    // The server has the CRDs of 0.14, so only the versions change.
    cluster.kubectl("set image deployment arc-gha-rs-controller -n arc-systems manager=arc:0.15.1").ok();
    cluster
        .kubectl("label autoscalingrunnersets --all -n arc-runners --overwrite app.kubernetes.io/version=0.15.1")
        .ok();
    let plan = cluster.tool("restart fleet.yaml").ok().prints(&["arc-runners/web-a stays out of service"]);
    assert!(!plan.stdout.contains("revive"));
}

#[test]
fn a_listener_that_is_older_than_its_secret_is_named() {
    let cluster = Cluster::start();
    working(&cluster, "{}");
    let pod = yaml(
        "{apiVersion: v1, kind: Pod, metadata: {name: web-a-listener, namespace: arc-systems}, spec: {containers: [{name: a, image: i}]}}",
    );
    cluster.send("create", &[pod]).ok();
    assert!(!cluster.tool("status").ok().stdout.contains("stale-credentials"));
    let mut tokens = 0..;
    // The server's times have whole seconds.
    eventually("the Secret is newer", || {
        cluster.patch(
            "secret github-app -n arc-runners",
            &json!({"stringData": {"github_token": format!("t{:?}", tokens.next())}}),
        );
        cluster.tool("status").stdout.contains("stale-credentials: AutoscalingRunnerSet arc-runners/web-a\n")
    });
    cluster.tool("doctor fleet.yaml").exits(1).prints(&["its listener is older than Secret arc-runners/github-app"]);
}

#[test]
fn one_installation_of_an_app_is_refused_for_two_owners() {
    let cluster = Cluster::start();
    let key = ["-----BEGIN RSA PRIVATE", " KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"].concat();
    let app = |name: &str, installation: &str| {
        let mut app = secret("arc-runners", name);
        app["stringData"] =
            json!({"github_app_id": "1", "github_app_installation_id": installation, "github_app_private_key": key});
        app
    };
    cluster.apply(&[app("github-app", "7"), app("copy", "7"), app("own", "8")]);
    let with = |owner: &str, secret: &str| {
        fleet(&format!("{{repositories: {{{owner}/api: {{githubConfigSecret: {secret}, runners: {{small: {{}}}}}}}}}}"))
    };
    cluster.assert_refuses(
        || cluster.tool_apply(&with("other", "copy"), "--yes"),
        &["several owners use it: acme, other"],
    );
    cluster.tool_apply(&fleet(""), "--yes").ok();
    cluster.assert_refuses(|| cluster.tool_apply(&with("other", "github-app"), "--yes"), &["several owners"]);
    for (owner, secret) in [("ACME", "github-app"), ("other", "own")] {
        cluster.tool_apply(&with(owner, secret), "").ok();
    }
}
