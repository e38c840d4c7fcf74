//! Keeps the simulation honest: a sample of its histories gives the same results on a real API server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use runner_fleet_support::api::Api;
use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::proxy::{Asked, KILL, Verdict};
use runner_fleet_support::*;

const KINDS: &str = "autoscalingrunnersets,autoscalinglisteners,ephemeralrunners,deployments,serviceaccounts,secrets,configmaps,\
    resourcequotas,roles.rbac,rolebindings,clusterroles,clusterrolebindings,namespaces,validatingadmissionpolicies,\
    validatingadmissionpolicybindings,roles.iam.services.k8s.aws";
const FLEET: &str = "runnerfleet.dev/fleet";

fn collection(api_version: &str, kind: &str, namespace: &str) -> String {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let place = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{root}/{api_version}{place}/{}", format!("{}s", kind.to_lowercase()).replace("cys", "cies"))
}

/// A write by another tool or by the controller.
fn write(api: &Api, event: &Value) {
    let [api_version, kind, namespace, name] = [0, 1, 2, 3].map(|at| text(&event["object"][at]));
    let (all, mut body) = (collection(api_version, kind, namespace), event["body"].clone());
    let status = if body["status"].is_object() { "/status" } else { "" };
    let (method, path, media) = match text(&event["verb"]) {
        // The server has the real ones.
        _ if kind == "CustomResourceDefinition" => return,
        "apply" => ("PATCH", format!("{all}/{name}?force=true&"), "application/apply-patch+yaml"),
        "create" => ("POST", format!("{all}?"), "application/json"),
        "patch" => ("PATCH", format!("{all}/{name}{status}?"), "application/merge-patch+json"),
        _ => ("DELETE", format!("{all}/{name}?"), "application/json"),
    };
    if method == "DELETE" {
        body = json!({"propagationPolicy": "Background"});
    }
    let path = format!("{path}fieldManager={}", text(&event["manager"]));
    let (code, answer) = api.exchange(method, &path, &[("content-type", media)], body.to_string().into_bytes());
    assert!(code < 300, "{event}: {}", String::from_utf8_lossy(&answer));
}

/// As the simulation states a write: `write v1 Secret n/gh` gives the method's class, and the object's path.
fn expected_writes(event: &Value) -> Vec<(bool, String)> {
    let parse = |line: &Value| {
        let [verb, api_version, kind, object] = Vec::from_iter(text(line).split(' '))[..] else { panic!("{line}") };
        let (namespace, name) = object.split_once('/').unwrap_or(("", object));
        (verb == "delete", format!("{}/{name}", collection(api_version, kind, namespace)))
    };
    items(&event["writes"]).iter().map(parse).filter(|(_, path)| !is_crd(path)).collect()
}

fn is_crd(path: &str) -> bool {
    path.contains("customresourcedefinitions")
}

fn as_write(asked: &Asked) -> (bool, String) {
    let path = asked.url.split('?').next().unwrap();
    (
        asked.method == "DELETE",
        if asked.method == "POST" { format!("{path}/{}", asked.name()) } else { path.to_owned() },
    )
}

/// Runs the command until it ends or begins to wait. Nothing else acts meanwhile, so a wait would never end.
fn run_command(cluster: &Cluster, event: &Value) -> (&'static str, Vec<Asked>, String) {
    cluster.folder.write("fleet.yaml", event["fleet"].to_string());
    let mut arguments = vec![text(&event["command"]), "fleet.yaml", "--yes"];
    arguments.extend(items(&event["flags"]).iter().map(text));
    arguments.extend(event["inventory"].as_str().into_iter().flat_map(|name| ["--inventory", name]));
    arguments.extend(event["oldCrds"].as_bool().into_iter().flat_map(|_| ["--crds", "crds.yaml"]));
    let mut allowed = expected_writes(event);
    let judge = |asked: &Asked, _: &[Asked]| {
        if event["end"] != "Killed" || !asked.is_write() || is_crd(&asked.url) {
            return Verdict::Pass;
        }
        allowed
            .iter()
            .position(|own| *own == as_write(asked))
            .map(|at| allowed.remove(at))
            .map_or(KILL, |_| Verdict::Pass)
    };
    let ((end, said), asked) = cluster.through(judge, |kubeconfig| {
        let mut command = Command::new(binary());
        command.args(&arguments).args(["--kubeconfig", kubeconfig]).current_dir(cluster.folder.path());
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        for line in BufReader::new(run.stderr.take().unwrap()).lines() {
            said += &(line.unwrap() + "\n");
            if said.contains("\nwaiting for") {
                run.kill().unwrap();
                break;
            }
        }
        let end = match run.wait().unwrap().code() {
            None => "Waiting",
            Some(0) => "Finished",
            Some(_) if said.contains("may have expired") => "Killed",
            Some(_) if said.contains("error[cluster]") => "Failed",
            Some(_) => "Refused",
        };
        (end, said)
    });
    (end, asked, said)
}

/// As the simulation states them.
fn objects(cluster: &Cluster) -> Vec<Value> {
    let state = |object: &Value| {
        let (metadata, labels) = (&object["metadata"], &object["metadata"]["labels"]);
        let place = metadata["namespace"].as_str().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let id = format!("{} {place}{}", text(&object["kind"]), text(&metadata["name"]));
        let state = json!([
            object["apiVersion"],
            id,
            labels[FLEET],
            metadata["deletionTimestamp"].is_string(),
            object["spec"]["maxRunners"]
        ]);
        (labels[FLEET].is_string() || labels["runnerfleet.dev/inventory"].is_string()).then_some(state)
    };
    items(&cluster.get(&format!("{KINDS} -A"))["items"]).iter().filter_map(state).collect()
}

fn sorted<T: ToString>(values: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut values = Vec::from_iter(values.into_iter().map(|value| value.to_string()));
    values.sort();
    values
}

fn replay(seed: usize, history: &[Value]) {
    let cluster = Cluster::start();
    cluster.serve(&[("iam.services.k8s.aws", "Role")]);
    cluster.prepare(&[]);
    let crds = files(&setting("ARC_CRDS").join("0.14.2"));
    cluster
        .folder
        .write("crds.yaml", String::from_iter(crds.iter().map(|file| cluster::without_descriptions(&read(file)))));
    let api = Api::new(&cluster.url, "system");
    for (at, event) in history.iter().enumerate() {
        if event["command"].is_null() {
            write(&api, event);
            continue;
        }
        let (end, asked, said) = run_command(&cluster, event);
        let context = format!("seed {seed}, event {at}:\n{said}\nin the simulation:\n{}", text(&event["output"]));
        assert_eq!(end, event["end"], "{context}");
        let made = asked.iter().filter(|own| own.is_write() && (200..300).contains(&own.code) && !is_crd(&own.url));
        let shown = |write: (bool, String)| format!("{write:?}");
        assert_eq!(
            sorted(made.map(as_write).map(shown)),
            sorted(expected_writes(event).into_iter().map(shown)),
            "{context}"
        );
        let simulated = items(&event["objects"]).iter().filter(|object| !text(&object[1]).starts_with("Pod "));
        assert_eq!(sorted(objects(&cluster)), sorted(simulated), "{context}");
    }
}

#[test]
fn the_real_server_ends_each_run_as_the_simulated_one_did() {
    let sample: Value = serde_json::from_str(&read(setting("SIMULATION_SAMPLE"))).unwrap();
    assert!(!items(&sample).is_empty());
    for (seed, history) in items(&sample).iter().enumerate() {
        replay(seed, items(history));
    }
}
