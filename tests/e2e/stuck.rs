//! The stuck states that no controller can be made to produce, as users have reported them.

use runner_fleet_support::cluster::{Cluster, address, secret};
use runner_fleet_support::*;

use crate::status::set_status;

#[test]
fn each_has_its_finding_and_only_what_has_no_job_to_lose_is_repaired() {
    let (cluster, folder) = (Cluster::start(), root().join("tests/faults/stuck"));
    cluster.apply_fleet("fleet.yaml", &yaml(&read(folder.join("fleet.yaml"))));
    cluster.apply(&[secret("arc-runners", "github-app")]);
    cluster.kubectl("annotate autoscalingrunnersets --all -n arc-runners runner-scale-set-id=1").ok();
    set_status(
        &cluster,
        "deployment arc-gha-rs-controller -n arc-systems",
        &json!({"replicas": 1, "readyReplicas": 1}),
    );
    let state = documents(&read(folder.join("state.yaml")));
    cluster.apply(&state);
    for object in state.iter().filter(|object| object["status"].is_object()) {
        set_status(&cluster, &address(object), &object["status"]);
    }
    let hung = "ephemeralrunner web-hung-runner -n arc-runners";
    set_status(&cluster, "pod web-hung-runner -n arc-runners", &json!({"startTime": "2020-01-01T00:00:00Z"}));
    let minute_ago = (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(1)).strftime("%FT%TZ").to_string();
    set_status(&cluster, "pod web-jobpod-runner -n arc-runners", &json!({"startTime": minute_ago}));
    set_status(&cluster, hung, &json!({"jobRepositoryName": "acme/web", "jobDisplayName": "a\u{1b}[2J\nb"}));

    let status = yaml(&cluster.tool("status fleet.yaml --format json").ok().stdout);
    let found = ["retargeted", "hung", "podless", "jobpod"]
        .map(|set| &named(&status["sets"], &format!("web-{set}"))["findings"]);
    assert_eq!(json!(found), json!([["dead-listener"], ["long-job"], ["lost-runner"], ["job-pod"]]));
    let age = |set| named(&status["sets"], set)["jobs"][0]["ageSeconds"].as_u64().unwrap();
    assert!(age("web-hung") > 86_400 * 365 && (60..3600).contains(&age("web-jobpod")));
    let shown =
        cluster.tool("status fleet.yaml").ok().prints(&["BUSY RUNNER", "acme/web", "a [2J b", "Insufficient cpu"]);
    assert!(!shown.stdout.contains('\u{1b}'));

    cluster.tool("doctor fleet.yaml --fix").exits(1).prints(&["long-job", "job-pod"]);
    assert_eq!(cluster.names("ephemeralrunners"), ["arc-runners/web-hung-runner", "arc-runners/web-jobpod-runner"]);
    assert!(!cluster.has("autoscalinglistener web-retargeted-listener -n arc-systems"));
    // The test's server has no controller, so no listener comes back.
    cluster.tool("restart fleet.yaml --yes --timeout 2s").exits(1).says(&["has no listener"]);
    assert_eq!(cluster.names("ephemeralrunners").len(), 2);
}
