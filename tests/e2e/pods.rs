//! Our judgement of a pod against the API server's, on pods that are changed at random.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

const CASES: usize = 2000;
/// A pod may lack a field of these, or repeat a port, but ARC's CRD refuses a template that does. We ask it of every pod.
const REQUIRED_BY_CRD: [&str; 5] = [
    "ports/1/containerPort = 80",
    r#"httpHeaders/0 = {"name""#,
    "sleep = {}",
    r#"nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution/0 = {"weight""#,
    r#"sysctls/0 = {"name""#,
];
const NUMBERS: [i64; 9] = [-1, 0, 2, 25, 80, 101, 512, 70_000, 3_000_000_000];
const TEXTS: [&str; 26] = [
    "",
    "Bad_Name",
    "a b",
    "-a",
    "a.b",
    "a/b/c",
    "/abs",
    "../up",
    "..a",
    "a=b",
    "http",
    "file",
    "host",
    "0",
    "05",
    "1.5",
    "3Mi",
    "10.0.0.256",
    "metadata.uid",
    "spec.nodeName",
    "Exists",
    "In",
    "Never",
    "Localhost",
    "Bidirectional",
    "ReadWriteOncePod",
];

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let keys = value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('/', "~1"), child));
    for (key, child) in keys.chain(items(value).iter().enumerate().map(|(at, child)| (at.to_string(), child))) {
        found.push(format!("{at}/{key}"));
        pointers(child, &format!("{at}/{key}"), found);
    }
}

/// Changes, empties or removes the value at `pointer`, and says how.
fn mutate(settings: &mut Value, pointer: &str, choice: Index) -> String {
    let value = settings.pointer_mut(pointer).unwrap();
    match value {
        Value::Number(_) => *value = json!(choice.get(&NUMBERS)),
        Value::String(_) => *value = json!(choice.get(&TEXTS)),
        Value::Bool(flag) => *flag = !*flag,
        Value::Array(list) => list.clear(),
        Value::Object(map) => {
            drop(map.keys().nth(choice.index(map.len().max(1))).cloned().and_then(|key| map.remove(&key)));
        }
        Value::Null => {}
    }
    format!("{pointer} = {value:.120}", value = value.to_string())
}

/// The fleet that has `settings` for one of its pods, and the object that Kubernetes would be given for them.
fn case(role: &str, name: &str, settings: &Value) -> (Value, Value) {
    let mut spec = settings["pod"].as_object().cloned().unwrap_or_default();
    let metadata = json!({"name": name, "namespace": "arc-runners", "annotations": spec.remove("annotations"), "labels": {"a": "b"}});
    spec.extend(["containers", "initContainers", "volumes"].map(|field| (field.to_owned(), settings[field].clone())));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    let mut own = settings.clone();
    let (spec, object) = match role {
        "runner" => {
            // The preset's hook would complete one that is not valid by itself.
            own["unset"] = json!(["containers.runner.lifecycle"]);
            (json!({"defaults": own}), pod)
        }
        "listener" => (json!({"defaults": {"listener": own}}), pod),
        "job" => {
            let mut pod = pod;
            own.as_object_mut().unwrap().remove("initContainers");
            pod["spec"]["initContainers"] = Value::Null;
            (json!({"defaults": {"containerMode": "kubernetes-novolume", "job": own}}), pod)
        }
        _ => {
            own["install"] = json!(true);
            let spec = json!({"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": pod["metadata"], "spec": pod["spec"]}});
            (
                json!({"controller": own}),
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "arc-runners"}, "spec": spec}),
            )
        }
    };
    let mut fleet = fleet(&spec.to_string());
    // The server stores these pods, and it is the kubelet or the controller that refuses or drops the value.
    fleet["spec"]["checks"] =
        json!({"invalid-image": "ignore", "amount-without-unit": "ignore", "listener-field-ignored": "ignore"});
    (fleet, object)
}

#[test]
fn we_refuse_just_what_the_api_server_does() {
    let [valid, additions] = <[Value; 2]>::try_from(documents(include_str!("pods.yaml"))).unwrap();
    let mut random = TestRunner::new(Config { rng_seed: RngSeed::Fixed(2026), ..Config::default() });
    let mut cases = Vec::new();
    for number in 0..CASES {
        let [role, addition, place, choice] = any::<[Index; 4]>().new_tree(&mut random).unwrap().current();
        let (role, mut settings) = (*role.get(&["runner", "runner", "listener", "job", "controller"]), valid.clone());
        if role == "controller" {
            settings["pod"].as_object_mut().unwrap().remove("activeDeadlineSeconds");
        }
        let mut places = Vec::new();
        pointers(&settings, "", &mut places);
        // The preset has a runner container too, and the tool asks more of that one than Kubernetes does.
        places.retain(|place| {
            !["/containers", "/containers/0", "/containers/0/name", "/containers/0/image"].contains(&place.as_str())
        });
        let mut change = format!("{role}: {}", mutate(&mut settings, &places[place.index(places.len())], choice));
        if number % 10 == 0 && role == "runner" {
            merge(&mut settings, addition.get(items(&additions)));
            change += &format!(" with {}", addition.get(items(&additions)));
        }
        let (fleet, object) = case(role, &format!("case-{number}"), &settings);
        cases.push((change, fleet, object));
    }

    let cluster = Cluster::start();
    let objects: Vec<_> = cases.iter().map(|(.., object)| object.clone()).collect();
    cluster.prepare(&objects[..1]);
    let answer = cluster.send("create --dry-run=server -o name", &objects);
    let accepted: BTreeSet<_> = answer.stdout.lines().filter_map(|line| line.rsplit('/').next()).collect();
    assert!((CASES / 5..CASES * 4 / 5).contains(&accepted.len()), "{} were accepted", accepted.len());
    let disagreement = |(change, fleet, object): &(String, Value, Value)| {
        let (name, outcome) = (text(&object["metadata"]["name"]), runner_fleet::render(fleet.to_string().as_bytes()));
        let theirs = answer.stderr.lines().find(|line| line.contains(&format!("\"{name}\""))).unwrap_or_default();
        let ours = outcome.diagnostics.lines().find(|line| line.starts_with("error")).unwrap_or_default();
        let is_crds_demand = !outcome.is_success && REQUIRED_BY_CRD.iter().any(|place| change.contains(place));
        (outcome.is_success != accepted.contains(name) && !is_crds_demand)
            .then(|| format!("{change}\n    ours: {ours}\n    theirs: {theirs:.300}"))
    };
    let disagreements: Vec<_> = cases.iter().filter_map(disagreement).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

/// What `level` fills in is in the template of a runner that passes. For one that is refused it is written out here, and
/// the runner is rendered with no level.
fn pod_for(level: &str, settings: &Value) -> Option<(bool, Value)> {
    let template = |settings: &Value| {
        let spec = json!({"kubernetesVersion": "1.34", "defaults": settings});
        let outcome = runner_fleet::render(fleet(&spec.to_string()).to_string().as_bytes());
        let objects = outcome.is_success.then(|| documents(&outcome.output))?;
        Some(find(&objects, SET, "web-small")["spec"]["template"].clone())
    };
    let mut with_level = settings.clone();
    with_level["podSecurity"] = json!(level);
    if let Some(accepted) = template(&with_level) {
        return Some((true, accepted));
    }
    let filled = yaml(match (level, text(&settings.get("os").cloned().unwrap_or(json!("")))) {
        ("baseline", _) => "{}",
        (_, "windows") => "{pod: {os: {name: windows}, securityContext: {runAsNonRoot: true}}}",
        _ => {
            "{pod: {securityContext: {runAsNonRoot: true, runAsUser: 1001, seccompProfile: {type: RuntimeDefault}}},
            containerDefaults: {securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}}"
        }
    });
    let mut written_out = filled;
    for path in items(&settings["unset"]) {
        let (parent, key) = text(path).rsplit_once('.').unwrap();
        let parent = written_out.pointer_mut(&format!("/{}", parent.replace('.', "/")));
        parent.and_then(Value::as_object_mut).map(|parent| parent.remove(key));
    }
    merge(&mut written_out, settings);
    Some((false, template(&written_out)?))
}

#[test]
fn a_pod_security_level_refuses_just_what_admission_does() {
    let fragments = yaml(include_str!("pod_security.yaml"));
    let mut random = TestRunner::new(Config { rng_seed: RngSeed::Fixed(2026), ..Config::default() });
    let mut pair = || any::<[Index; 2]>().new_tree(&mut random).unwrap().current().map(|at| at.get(items(&fragments)));
    let choices = items(&fragments).iter().map(|alone| [alone; 2]).chain((0..400).map(|_| pair()));
    let mut cases = Vec::new();
    for [one, other] in choices {
        let mut settings = yaml("{containers: {runner: {image: 'runner:1'}, extra: {image: 'extra:1'}}}");
        for fragment in [one, other] {
            merge(&mut settings, fragment);
        }
        for level in ["baseline", "restricted"] {
            // Without a pod, the two contradict each other whatever the level.
            let Some((is_accepted, mut pod)) = pod_for(level, &settings) else { continue };
            pod["spec"].as_object_mut().unwrap().remove("serviceAccountName");
            let metadata = json!({"name": format!("case-{}", cases.len()), "namespace": level});
            merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
            cases.push((format!("{level}: {one} and {other}"), is_accepted, pod));
        }
    }

    let cluster = Cluster::start();
    for level in ["baseline", "restricted"] {
        let spec = format!("{{createNamespaces: true, defaults: {{namespace: {level}, podSecurity: {level}}}}}");
        let namespace = find(&render(&spec).objects(), "Namespace", level).clone();
        let account =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": level}});
        cluster.send("apply", &[namespace, account]).ok();
    }
    let answer =
        cluster.send("create --dry-run=server -o name", &Vec::from_iter(cases.iter().map(|(.., pod)| pod.clone())));
    let admitted: BTreeSet<_> = answer.stdout.lines().filter_map(|line| line.rsplit('/').next()).collect();
    assert!(cases.len() > 800 && (200..600).contains(&admitted.len()), "{} of {}", admitted.len(), cases.len());
    let disagreement = |(change, is_accepted, pod): &(String, bool, Value)| {
        let name = text(&pod["metadata"]["name"]);
        let theirs = answer.stderr.lines().find(|line| line.contains(&format!("\"{name}\""))).unwrap_or_default();
        (*is_accepted != admitted.contains(name))
            .then(|| format!("{change}\n    ours: {is_accepted}\n    theirs: {theirs:.300}"))
    };
    let disagreements: Vec<_> = cases.iter().filter_map(disagreement).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn arcs_own_crds_accept_the_examples_and_old_ones_refuse_new_fields() {
    let check = |example: &str, version: &str| {
        run(&["check", example, "--crds", setting("ARC_CRDS").join(version).to_str().unwrap()], "")
    };
    for example in ["dind", "kubernetes-mode", "limits", "profiles", "windows"] {
        check(&format!("examples/{example}"), "0.14.2").ok();
    }
    check("examples/limits", "0.13.1").refused(&["crd-schema"]);
}
