//! What ARC's controller and hooks would do, written from their source at 0.14.2. `tests/controller` runs the real one.

use runner_fleet_support::cluster::Cluster;
pub use runner_fleet_support::cluster::{address, secret};
use runner_fleet_support::*;

pub const CONTROLLER: &str = "system:serviceaccount:arc-systems:arc-gha-rs-controller";
pub const IMAGE: &str = "ghcr.io/actions/gha-runner-scale-set-controller:0.14.2";

/// A fleet in a namespace of its own, with no cluster rights.
pub fn tenant() -> Value {
    let mut tenant = fleet("{lifecycle: {guard: false}, defaults: {namespace: tenant, runsOn: tenant}}");
    tenant["metadata"]["name"] = json!("tenant");
    tenant
}

/// The listener, ephemeral set and one runner of a set, and the listener's Role.
pub fn children(set: &Value) -> Vec<Value> {
    let (name, namespace, spec) = (text(&set["metadata"]["name"]), &set["metadata"]["namespace"], &set["spec"]);
    let object = |kind: &str, suffix: &str, namespace: &Value, finalizers: &[&str], spec: Value| {
        let finalizers: Vec<_> =
            finalizers.iter().map(|finalizer| finalizer.replace('*', ".actions.github.com/")).collect();
        let metadata = json!({"name": format!("{name}-{suffix}"), "namespace": namespace, "labels": set["metadata"]["labels"], "finalizers": finalizers});
        json!({"apiVersion": "actions.github.com/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
    };
    let runner = json!({"githubConfigUrl": spec["githubConfigUrl"], "githubConfigSecret": spec["githubConfigSecret"], "runnerScaleSetId": 1, "spec": spec["template"]["spec"]});
    let listener = json!({"autoscalingRunnerSetName": name, "autoscalingRunnerSetNamespace": namespace, "image": IMAGE, "template": spec["listenerTemplate"]});
    let mut labels = set["metadata"]["labels"].clone();
    merge(
        &mut labels,
        &json!({"auto-scaling-listener-name": format!("{name}-listener"), "auto-scaling-listener-namespace": "arc-systems"}),
    );
    vec![
        object("AutoscalingListener", "listener", &json!("arc-systems"), &["autoscalinglistener*finalizer"], listener),
        object(
            "EphemeralRunnerSet",
            "abcde",
            namespace,
            &["ephemeralrunner*finalizer"],
            json!({"patchID": 0, "ephemeralRunnerSpec": runner}),
        ),
        object(
            "EphemeralRunner",
            "abcde-runner-fghij",
            namespace,
            &["ephemeralrunner*finalizer", "ephemeralrunner*runner-registration-finalizer"],
            runner,
        ),
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": format!("{name}-listener"), "namespace": namespace, "labels": labels}}),
    ]
}

/// Takes up each set among `objects`: its own edits, and its children.
pub fn reconcile(cluster: &Cluster, objects: &[Value]) {
    for set in of_kind(objects, SET) {
        let annotations = json!({"runner-scale-set-id": "1", "actions.github.com/change-hash": "h", "actions.github.com/runner-group-name": "Default", "actions.github.com/runner-scale-set-name": "n"});
        let labels = json!({"actions.github.com/organization": "acme", "actions.github.com/repository": "web"});
        cluster.patch(&address(set), &json!({"metadata": {"annotations": annotations, "labels": labels, "finalizers": ["autoscalingrunnerset.actions.github.com/finalizer"]}}));
        cluster.send("create", &children(set)).ok();
    }
}

pub fn release(cluster: &Cluster, object: &Value) {
    if cluster.has(&address(object)) {
        cluster.patch(&address(object), &json!({"metadata": {"finalizers": null}}));
    }
}

/// Cleans up after a deleted set, deleting with the controller's own account.
pub fn finalize(cluster: &Cluster, set: &Value) {
    for child in children(set) {
        cluster.kubectl(&format!("delete {} --wait=false --ignore-not-found --as={CONTROLLER}", address(&child))).ok();
        release(cluster, &child);
    }
    release(cluster, set);
}

/// The runner, listener and job pods that would be made for `objects`, and the controller's.
pub fn pods(objects: &[Value]) -> Vec<Value> {
    let mut pods = Vec::new();
    let mut add = |template: &Value, namespace: &Value| {
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("pod-{}", pods.len()), "namespace": namespace}});
        merge(&mut pod, template);
        // These are patches; the controller and the workflow bring the image.
        for container in pod["spec"]["containers"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .filter(|container| container["name"] == "listener" || text(&container["name"]).starts_with('$'))
        {
            container["name"] = json!(text(&container["name"]).trim_start_matches('$'));
            container["image"] = json!(IMAGE);
        }
        pods.push(pod);
    };
    for object in objects {
        let (namespace, spec) = (&object["metadata"]["namespace"], &object["spec"]);
        if spec["template"].is_object() {
            add(&spec["template"], namespace);
        }
        if spec["listenerTemplate"].is_object() {
            add(&spec["listenerTemplate"], &json!("arc-systems"));
        }
        if let Some(job) = object["data"]["template.yaml"].as_str() {
            add(&yaml(job), namespace);
        }
    }
    pods
}
