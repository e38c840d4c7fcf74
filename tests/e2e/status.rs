//! `status`, and `doctor` on why a job stays queued. The test writes what the controller and the kubelet would.

use runner_fleet_support::cluster::{Cluster, address, secret};
use runner_fleet_support::*;

fn object(kind: &str, namespace: &str, name: &str, labels: Value, spec: Value) -> Value {
    let version =
        if kind.starts_with("Auto") || kind.starts_with("Ephem") { "actions.github.com/v1alpha1" } else { "v1" };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace, "labels": labels}, "spec": spec})
}

fn pod_spec() -> Value {
    json!({"containers": [{"name": "runner", "image": "i", "resources": {"limits": {"cpu": "2"}}}]})
}

pub fn set_status(cluster: &Cluster, what: &str, status: &Value) {
    let patch = json!({"status": status}).to_string();
    let line = format!("patch {what} --subresource=status --type=merge -p");
    cluster.kubectl_with(&[&Vec::from_iter(line.split(' '))[..], &[&patch]].concat(), "").ok();
}

fn runner(name: &str) -> Value {
    let spec =
        json!({"githubConfigUrl": "u", "githubConfigSecret": "github-app", "runnerScaleSetId": 1, "spec": pod_spec()});
    object("EphemeralRunner", "arc-runners", name, json!({"actions.github.com/scale-set-name": "web-r0"}), spec)
}

fn waiting(reason: &str) -> Value {
    let state = json!({"waiting": {"reason": reason}});
    json!({"containerStatuses": [{"name": "runner", "image": "i", "imageID": "", "ready": false, "restartCount": 1, "state": state}]})
}

#[test]
fn each_cause_of_a_queue_is_one_finding() {
    let cluster = Cluster::start();
    let mut fleet = fleet("{controller: {install: true}, defaults: {maxRunners: 1}}");
    fleet["spec"]["repositories"]["acme/web"]["runners"] = (0..10).map(|at| (format!("r{at}"), json!({}))).collect();
    cluster.apply_fleet("fleet.yaml", &fleet);
    let reader = "--verb=list --resource=autoscalingrunnersets,autoscalinglisteners,ephemeralrunnersets,ephemeralrunners,pods,deployments,resourcequotas";
    cluster.kubectl(&format!("create clusterrole reader {reader}")).ok();
    cluster.kubectl("create clusterrolebinding reader --clusterrole=reader --user=guest").ok();
    let status = || yaml(&cluster.tool("status --format json --context guest").ok().stdout);
    let found = || names(&status()["findings"]).join(" ");

    assert_eq!(found(), "controller-not-ready");
    set_status(
        &cluster,
        "deployment arc-gha-rs-controller -n arc-systems",
        &json!({"replicas": 1, "readyReplicas": 1}),
    );
    assert_eq!(found(), "not-registered");
    cluster.tool("doctor").exits(1).prints(&["missing-secret", "and 7 more", "\n1 finding"]);
    let mut malformed = secret("arc-runners", "github-app");
    malformed["stringData"] = json!({"github_app_id": "1"});
    cluster.apply(&[malformed]);
    cluster.tool("doctor").exits(1).prints(&["malformed-secret", "github_app_private_key", "\n1 finding"]);
    cluster.apply(&[secret("arc-runners", "github-app")]);
    cluster.kubectl("annotate autoscalingrunnersets --all -n arc-runners runner-scale-set-id=1").ok();
    assert_eq!(found(), "no-listener");
    cluster.kubectl("delete autoscalingrunnersets -n arc-runners --field-selector=metadata.name!=web-r0").ok();
    cluster.tool("status fleet.yaml").ok().prints(&["not-applied", "and 6 more"]);

    let of_set = json!({"autoscalingRunnerSetName": "web-r0", "autoscalingRunnerSetNamespace": "arc-runners"});
    let listener = object("Pod", "arc-systems", "listener", json!({}), pod_spec());
    cluster.apply(&[object("AutoscalingListener", "arc-systems", "listener", json!({}), of_set), listener.clone()]);
    set_status(&cluster, &address(&listener), &waiting("CrashLoopBackOff"));
    assert_eq!(found(), "listener-crashing");
    set_status(&cluster, &address(&listener), &json!({"phase": "Running", "containerStatuses": null}));
    assert_eq!(found(), "");

    let pods = ["a", "b"]
        .map(|name| object("Pod", "arc-runners", name, json!({"actions-ephemeral-runner": "True"}), pod_spec()));
    cluster.apply(&[&pods[..], &["a", "b"].map(runner)].concat());
    let few = cluster.requests_of(|| drop(status())).len();
    let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no cpu"}]});
    for (trouble, expected) in [(waiting("ImagePullBackOff"), "image-pull"), (unschedulable, "unschedulable")] {
        for pod in &pods {
            set_status(&cluster, &address(pod), &trouble);
        }
        assert_eq!(found(), expected);
    }
    cluster.kubectl("delete pods --all -n arc-runners").ok();
    cluster.kubectl("create quota small -n arc-runners --hard=requests.cpu=1").ok();
    assert_eq!(found(), "over-quota");
    for (state, expected) in [
        (json!({"phase": "Failed", "reason": "InvalidPod"}), "failed-runner"),
        (json!({"phase": "Outdated"}), "outdated-runner"),
        (json!({"phase": "Running", "jobId": "j"}), "at-maximum"),
    ] {
        for name in ["a", "b"] {
            set_status(&cluster, &address(&runner(name)), &state);
        }
        assert_eq!(found(), expected);
    }
    cluster.apply(&Vec::from_iter((0..30).map(|at| runner(&format!("more-{at}")))));
    assert_eq!(cluster.requests_of(|| drop(status())).len(), few);
    let set = &status()["sets"][0];
    assert_eq!(json!([set["listener"], set["busy"], set["pending"], set["maxRunners"]]), json!(["running", 2, 30, 1]));
    cluster.kubectl("delete clusterrolebinding reader").ok();
    cluster.tool("status --context guest").refused(&["forbidden to list autoscalingrunnersets"]);
}
