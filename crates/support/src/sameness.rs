//! Whether our objects are the same as a chart release's. It shares no code with the product.
//!
//! These do not count: the order of containers, env, volumes and mounts; a default written out; the names of generated
//! roles, and of accounts in a fleet written by hand; tool labels, hashes, finalizers and stamps; labels and annotations reaching more objects, and
//! the job template that carries them; the listener's pinned image; the manager's right to read ConfigMaps; the
//! controller's right to delete sets. [`without_gains`] has what our pods add.

use std::collections::BTreeSet;

use super::{SET, Value, items, json, of_kind, text};

/// Each way in which `ours` differs from the release in `helm`.
pub fn differences(helm: &[Value], ours: &[Value]) -> Vec<String> {
    differences_but_for_gains(helm, ours, false)
}

/// `ours` without what our pod has in place of the chart's default. Every pod gains the wait for a drain and the quicker
/// probe. Unless it `keeps_all` else, as an imported one does, it also gains each of the others.
fn without_gains(mut ours: Value, theirs: &Value, keeps_all: bool) -> Value {
    if ours["spec"]["githubConfigUrl"].is_null() {
        return ours;
    }
    let (pod, charts) = (&mut ours["spec"]["template"]["spec"], &theirs["spec"]["template"]["spec"]);
    let daemon = items(&pod["initContainers"]).iter().position(|own| own["name"] == "dind");
    let daemon = daemon.map_or("/containers/dind".to_owned(), |at| format!("/initContainers/{at}"));
    let mut gained = vec![
        "/terminationGracePeriodSeconds".to_owned(),
        "/containers/runner/lifecycle/preStop".to_owned(),
        format!("{daemon}/lifecycle/preStop"),
    ];
    if !keeps_all {
        let own = [
            "/enableServiceLinks",
            "/automountServiceAccountToken",
            "/securityContext/fsGroup",
            "/securityContext/fsGroupChangePolicy",
        ];
        gained.extend(own.map(str::to_owned));
        gained.push(format!("{daemon}/volumeMounts/~1etc~1ssl~1certs~1github-server.crt"));
    }
    for place in gained.iter().filter(|place| charts.pointer(place).is_none()) {
        pod.pointer_mut(place).map(Value::take);
    }
    let probe = format!("{daemon}/startupProbe");
    if let Some((own, charts)) = pod.pointer_mut(&probe).zip(charts.pointer(&probe))
        && own["periodSeconds"] == 1
        && (own["exec"] == charts["exec"] && charts["periodSeconds"] == 5)
    {
        *own = charts.clone();
    }
    ours
}

fn differences_but_for_gains(helm: &[Value], ours: &[Value], keeps_all: bool) -> Vec<String> {
    let mut found = Vec::new();
    let workloads: Vec<_> = of_kind(helm, SET).chain(of_kind(helm, "Deployment")).collect();
    assert!(!workloads.is_empty(), "the release has nothing to compare");
    for theirs in workloads {
        let identity = |object: &Value| {
            [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]].map(Value::clone)
        };
        let Some(own) = ours.iter().find(|object| identity(object) == identity(theirs)) else {
            found.push(format!("{:?} is missing", identity(theirs)));
            continue;
        };
        let [theirs, own] = [(theirs, helm), (own, ours)].map(|(object, all)| meaning(object, all, theirs, helm));
        let own = without_gains(own, &theirs, keeps_all);
        compare("", &theirs, &own, &mut found);
    }
    found
}

fn compare(path: &str, theirs: &Value, ours: &Value, found: &mut Vec<String>) {
    let is_metadata =
        (path.ends_with("/labels") || path.ends_with("/annotations")) && !theirs.is_array() && !ours.is_array();
    if path.ends_with("/emptyDir") && theirs.is_null() != ours.is_null() {
        found.push(format!("{path}: only one has it"));
    } else if (theirs.is_object() || theirs.is_null()) && (ours.is_object() || ours.is_null()) {
        let keys = |value: &Value| {
            value.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect::<BTreeSet<_>>()
        };
        for key in if is_metadata { keys(theirs) } else { &keys(theirs) | &keys(ours) } {
            compare(&format!("{path}/{key}"), &theirs[&key], &ours[&key], found);
        }
    } else if items(theirs).len() == items(ours).len()
        && (theirs.is_array() || theirs.is_null())
        && (ours.is_array() || ours.is_null())
    {
        for (index, (theirs, ours)) in items(theirs).iter().zip(items(ours)).enumerate() {
            compare(&format!("{path}/{index}"), theirs, ours, found);
        }
    } else {
        let is_amount = path.contains("/resources/") || path.ends_with("/sizeLimit");
        let same_number = theirs
            .as_f64()
            .is_some_and(|number| ours.as_f64() == Some(number) || is_amount && text(ours).parse() == Ok(number));
        let same_nothing = [theirs, ours].iter().all(|value| value.is_null() || *value == "");
        if theirs != ours && !same_number && !same_nothing {
            found.push(format!("{path}: the chart has {theirs}, we have {ours}"));
        }
    }
}

/// What counts of a set or the controller. `release` is the chart's version of the same object.
fn meaning(object: &Value, all: &[Value], release: &Value, helm: &[Value]) -> Value {
    let namespace = text(&object["metadata"]["namespace"]);
    let mut spec = object["spec"].clone();
    let account = text(&spec["template"]["spec"]["serviceAccountName"]).to_owned();
    let generated = of_kind(all, "ServiceAccount").find(|candidate| candidate["metadata"]["name"] == *account);
    key_pod(&mut spec["template"]["spec"]);
    let mut meaning = json!({"metadata": own_metadata(object), "rights": rights(all, namespace, &account), "createsAccount": generated.is_some()});
    if object["kind"] == SET {
        if generated.is_some() {
            spec["template"]["spec"]["serviceAccountName"] = json!("generated");
        }
        if spec["runnerScaleSetName"].is_null() {
            spec["runnerScaleSetName"] = object["metadata"]["name"].clone();
        }
        normalize_listener(&mut spec["listenerTemplate"], &release["spec"]["listenerTemplate"]);
        let controller = &of_kind(helm, "RoleBinding")
            .find(|binding| text(&binding["metadata"]["name"]).ends_with("-manager"))
            .unwrap()["subjects"][0];
        let beside_set: Vec<_> = all
            .iter()
            .filter(|object| {
                text(&object["metadata"]["name"]).ends_with("-manager") && object["metadata"]["namespace"] == namespace
            })
            .cloned()
            .collect();
        let mut manager = rights(&beside_set, text(&controller["namespace"]), text(&controller["name"]));
        manager.retain(|right| !right.ends_with(" /configmaps get"));
        meaning["manager"] = json!(manager);
        meaning["secret"] = of_kind(all, "Secret")
            .find(|secret| secret["metadata"]["name"] == spec["githubConfigSecret"])
            .map_or(Value::Null, |secret| secret["data"].clone());
    } else {
        spec["strategy"] = Value::Null;
        let arguments = spec["template"]["spec"]["containers"]["manager"]["args"].as_array_mut().unwrap();
        arguments.retain(|argument| {
            !(text(argument).starts_with("--exclude-label-propagation-prefix=")
                && text(argument).ends_with("/instance"))
        });
        meaning["account"] = generated.map_or(Value::Null, own_metadata);
        let own =
            Vec::from_iter(all.iter().filter(|own| !text(&own["metadata"]["name"]).ends_with("-manager")).cloned());
        let mut rights = rights(&own, namespace, &account);
        rights.retain(|right| !right.ends_with(" actions.github.com/autoscalingrunnersets delete"));
        meaning["rights"] = json!(rights);
    }
    meaning["spec"] = spec;
    meaning
}

/// The labels and annotations that are not a tool's, and the one that the controller goes by.
fn own_metadata(object: &Value) -> Value {
    let mut metadata =
        json!({"labels": object["metadata"]["labels"], "annotations": object["metadata"]["annotations"]});
    for map in metadata.as_object_mut().unwrap().values_mut().filter_map(Value::as_object_mut) {
        map.retain(|key, _| {
            key == "app.kubernetes.io/version"
                || !["app.kubernetes.io/", "actions.github.com/", "helm.sh/"].iter().any(|tool| key.starts_with(tool))
        });
    }
    metadata
}

fn key_by(list: &mut Value, field: &str) {
    let is_job_template =
        |item: &&Value| item["name"] == "job-template" || item["value"] == "/etc/runner-fleet/template.yaml";
    *list = items(list)
        .iter()
        .filter(|item| !is_job_template(item))
        .map(|item| (text(&item[field]).to_owned(), item.clone()))
        .collect();
}

fn key_pod(pod: &mut Value) {
    for collection in ["containers", "initContainers"] {
        for container in pod[collection].as_array_mut().into_iter().flatten() {
            key_by(&mut container["env"], "name");
            key_by(&mut container["volumeMounts"], "mountPath");
        }
    }
    key_by(&mut pod["containers"], "name");
    key_by(&mut pod["volumes"], "name");
}

/// With no template, a listener is one container with a grace period of 60 s.
fn normalize_listener(template: &mut Value, release: &Value) {
    if template.is_null() {
        *template = json!({"spec": {"terminationGracePeriodSeconds": 60}});
    }
    key_pod(&mut template["spec"]);
    let listener = &mut template["spec"]["containers"]["listener"];
    listener["name"] = json!("listener");
    if items(&release["spec"]["containers"])
        .iter()
        .all(|container| container["name"] != "listener" || container["image"].is_null())
    {
        listener["image"] = Value::Null;
    }
}

/// `namespace group/resource verb`, for all that the bindings among `objects` give an account.
pub fn rights(objects: &[Value], namespace: &str, account: &str) -> BTreeSet<String> {
    let mut rights = BTreeSet::new();
    let binds = |binding: &&Value| {
        items(&binding["subjects"])
            .iter()
            .any(|subject| subject["name"] == account && subject["namespace"] == namespace)
    };
    for binding in objects.iter().filter(binds) {
        let (place, reference) = (&binding["metadata"]["namespace"], &binding["roleRef"]);
        let is_role =
            |role: &&Value| role["metadata"]["name"] == reference["name"] && role["metadata"]["namespace"] == *place;
        for rule in of_kind(objects, text(&reference["kind"])).filter(is_role).flat_map(|role| items(&role["rules"])) {
            for (group, resource) in items(&rule["apiGroups"])
                .iter()
                .flat_map(|group| items(&rule["resources"]).iter().map(move |resource| (group, resource)))
            {
                let names =
                    items(&rule["resourceNames"]).iter().map(|name| format!(" {}", text(name))).collect::<String>();
                rights.extend(
                    items(&rule["verbs"]).iter().map(|verb| {
                        format!("{} {}/{} {}{names}", text(place), text(group), text(resource), text(verb))
                    }),
                );
            }
        }
    }
    rights
}

/// What an imported fleet has to keep besides: each set's account, and on its pods the labels that ARC copied from the set.
pub fn lost_by_import(helm: &[Value], ours: &[Value]) -> Vec<String> {
    let mut lost = differences_but_for_gains(helm, ours, true);
    for theirs in of_kind(helm, SET) {
        let Some(own) = of_kind(ours, SET).find(|own| own["metadata"]["name"] == theirs["metadata"]["name"]) else {
            continue;
        };
        let account = |set: &Value| set["spec"]["template"]["spec"]["serviceAccountName"].clone();
        compare("account", &account(theirs), &account(own), &mut lost);
        for pod in ["template", "listenerTemplate"] {
            for label in ["app.kubernetes.io/instance", "app.kubernetes.io/name", "helm.sh/chart"] {
                let on_pod = |set: &Value| {
                    let places = [&set["spec"][pod]["metadata"]["labels"][label], &set["metadata"]["labels"][label]];
                    places.into_iter().find(|value| !value.is_null()).cloned().unwrap_or_default()
                };
                compare(&format!("{pod} {label}"), &on_pod(theirs), &on_pod(own), &mut lost);
            }
        }
    }
    lost
}
