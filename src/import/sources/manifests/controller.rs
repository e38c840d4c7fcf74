//! A controller's Deployment, as values of its chart.

use super::{Beside, own_metadata, without_tools_keys};
use crate::arc::flags::{FLAGS, Values};
use crate::arc::{self, ControllerPod, Version, key};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::chart::keyed;
use crate::kubernetes::Kind;
use crate::yaml::{Node, node};

/// The values, and the fields of `controller` that no value gives.
pub(super) fn values<'o>(
    deployment: &Node,
    spec: &Node,
    beside: Beside<'_, 'o>,
    diagnostics: &mut Diagnostics,
) -> (Node, Node) {
    let (selector, template) = (&spec["selector"]["matchLabels"], &spec["template"]);
    let mut pod = template["spec"].clone();
    let mut containers = pod.remove(&["containers"]).items().to_vec();
    let mut manager = ControllerPod::of(&template["spec"]).container.clone();
    containers.retain(|container| *container != manager);
    let without = |list: Node, names: &[&str]| {
        list.items().iter().filter(|item| !names.contains(&item["name"].text())).collect::<Node>().or_absent()
    };
    let (name, image) = (pod.remove(&["serviceAccountName"]), manager.remove(&["image"]));
    let account = beside(Kind::ACCOUNT, name.text());
    let charts_account = account.filter(|account| account["metadata"]["labels"].has(key::PART_OF));
    let tag = Version::tag_of(image.text());
    let repository = image.text().strip_suffix(&format!(":{}", tag.unwrap_or_default())).unwrap_or(image.text());
    let mut labels = template["metadata"]["labels"].clone();
    selector.keys().for_each(|key| drop(labels.remove(&[key])));
    let mut values = node!({
        "fullnameOverride": (&deployment["metadata"]["name"]),
        "replicaCount": (&spec["replicas"]),
        "labels": (without_tools_keys(&deployment["metadata"]["labels"])),
        "podLabels": (without_tools_keys(&labels)),
        "podAnnotations": (without_tools_keys(&template["metadata"]["annotations"])),
        "serviceAccount": {
            "name": name,
            "create": (charts_account.is_some()),
            "annotations": (charts_account.map(|account| own_metadata(account)["annotations"].clone())),
        },
        "image": {
            "repository": repository,
            "tag": (if image.text().contains('@') { None } else { tag }),
            "pullPolicy": (manager.remove(&["imagePullPolicy"])),
        },
        "env": (without(manager.remove(&["env"]), &[arc::LISTENER_IMAGE_VARIABLE, "CONTROLLER_MANAGER_POD_NAMESPACE"])),
        "resources": (manager.remove(&["resources"])),
        "securityContext": (manager.remove(&["securityContext"])),
        "volumeMounts": (without(manager.remove(&["volumeMounts"]), &["tmp"])),
        "volumes": (without(pod.remove(&["volumes"]), &["tmp"])),
        "podSecurityContext": (pod.remove(&["securityContext"])),
    });
    for field in ["affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations"] {
        values.set(&[field], pod.remove(&[field]));
    }
    flags(&manager.remove(&["args"]), &mut values, diagnostics);
    // The fleet makes these from the flags.
    ["command", "ports", "livenessProbe", "readinessProbe"].iter().for_each(|field| drop(manager.remove(&[field])));
    ["serviceAccount", "restartPolicy"].iter().for_each(|field| drop(pod.remove(&[field])));
    let version = Version::parse(deployment["metadata"]["labels"][key::VERSION].text()).unwrap_or(Version::NEWEST);
    if pod["terminationGracePeriodSeconds"].as_int() == Some(arc::controller_grace_period(version).into()) {
        pod.remove(&["terminationGracePeriodSeconds"]);
    }
    manager.set(&["name"], "manager");
    pod.set(
        &["containers"],
        Node::from_iter((manager.entries().len() > 1).then_some(manager).into_iter().chain(containers)).or_absent(),
    );
    (values, keyed(&pod).overlaid(&node!({"selector": selector})))
}

fn flags(arguments: &Node, values: &mut Node, diagnostics: &mut Diagnostics) {
    const DERIVED: [&str; 4] = [
        "auto-scaling-runner-set-only",
        "enable-leader-election",
        "leader-election-id",
        "auto-scaler-image-pull-secrets",
    ];
    for argument in arguments.items() {
        let written = argument.text().trim_start_matches('-');
        let (name, value) = written.split_once('=').unwrap_or((written, ""));
        match FLAGS.iter().find(|flag| flag.argument == name) {
            Some(flag) => {
                let (path, text) = (flag.path(), Node::from(value).at(&argument.origin));
                let value = match flag.values {
                    Values::Texts => values.dig(&path).items().iter().chain([&text]).collect(),
                    Values::Number => {
                        value.parse::<i64>().map_or(text, |number| Node::from(number).at(&argument.origin))
                    }
                    _ => text,
                };
                values.set(&path, value);
            }
            None if DERIVED.contains(&name) => {}
            None => diagnostics.push(kind::NOT_IMPORTED.at(
                &argument.origin,
                format!("a fleet has no field for the flag `--{name}`"),
                "leave the controller out, and write `controller.containers.manager.args` by hand",
            )),
        }
    }
    if values["metrics"].values().all(|address| matches!(address.text(), "" | "0")) {
        values.remove(&["metrics"]);
    }
}
