//! Converts a controller's Deployment.

use runner_fleet_core::arc::flags::{FLAGS, Values};
use runner_fleet_core::arc::{self, ControllerPod, Version, key};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::view::{ControllerFields, Metadata, PodTemplate, Workload};
use runner_fleet_core::yaml::{Node, node};

use super::Manifest;
use crate::deployed::DeployedController;
use crate::intake::Intake;
use crate::pod_fields::of_template;
use crate::tool_fields::own_metadata;

/// The flags that a fleet works out from its other fields.
const DERIVED_FLAGS: [&str; 4] =
    ["auto-scaling-runner-set-only", "enable-leader-election", "leader-election-id", "auto-scaler-image-pull-secrets"];

/// `spec.controller` for the Deployment.
pub fn controller(manifest: &Manifest, version: Version, intake: &mut Intake<'_>) -> Node {
    let written = manifest.spec();
    let spec = Workload(&written);
    let pod = spec.template().spec();
    let manager = ControllerPod::of(pod).container;
    let mut fields = flags(intake, manager.args());
    let labels = own_metadata(manifest.object.metadata());
    fields = fields.overlaid(&pod_fields(intake, spec, manager.0, manifest.version)).overlaid(&node!({
        "image": (manager.image()),
        "replicas": (spec.replicas()),
        "serviceAccount": (account(intake, manifest, pod.account())),
        "labels": (intake.without_reserved(Metadata(&labels).labels(), true, false)),
    }));
    let namespace = manifest.namespace().clone();
    let selector = spec.selector()["matchLabels"].clone();
    DeployedController { name: manifest.name().clone(), namespace, selector, fields }.written(intake, version)
}

/// The fleet makes the account only if the chart did. Any other belongs to someone else.
fn account(intake: &mut Intake<'_>, manifest: &Manifest, name: &Node) -> Node {
    let account = manifest.neighbour(Kind::ACCOUNT, name.text());
    let charts_own = account.filter(|account| account.metadata().labels().has(key::PART_OF));
    let annotations = charts_own.map(|account| {
        intake.without_reserved(Metadata(&own_metadata(account.metadata())).annotations(), false, false)
    });
    node!({"name": name, "create": (charts_own.is_some()), "annotations": annotations})
}

/// The Deployment's pod, without what a fleet puts into every controller's pod.
fn pod_fields(intake: &mut Intake<'_>, spec: Workload<'_>, manager: &Node, version: Option<Version>) -> Node {
    let remove_items = |holder: &mut Node, field: &str, names: &[&str]| {
        let list = holder.remove(&[field]);
        let kept = list.items().iter().filter(|item| !names.contains(&item["name"].text()));
        holder.set(&[field], kept.collect::<Node>().or_absent());
    };
    let mut own = manager.overlaid(&node!({"name": "manager"}));
    for field in ["image", "args", "command", "ports", "livenessProbe", "readinessProbe"] {
        own.remove(&[field]);
    }
    remove_items(&mut own, "env", &[arc::LISTENER_IMAGE_VARIABLE, "CONTROLLER_MANAGER_POD_NAMESPACE"]);
    remove_items(&mut own, "volumeMounts", &["tmp"]);

    let template = spec.template();
    let mut pod = template.spec().0.clone();
    let others = template.spec().containers().items().iter().filter(|container| *container != manager);
    let containers: Node = [&own].into_iter().chain(others).collect();
    pod.set(&["containers"], containers);
    remove_items(&mut pod, "volumes", &["tmp"]);
    for field in ["serviceAccount", "restartPolicy"] {
        pod.remove(&[field]);
    }
    let usual_grace_period = arc::controller_grace_period(version.unwrap_or(Version::NEWEST));
    if template.spec().grace_period().as_int() == Some(usual_grace_period.into()) {
        pod.remove(&["terminationGracePeriodSeconds"]);
    }
    let mut metadata = own_metadata(template.metadata());
    for selected in spec.selector()["matchLabels"].keys() {
        metadata.remove(&["labels", selected]);
    }
    of_template(intake, PodTemplate(&node!({"metadata": metadata, "spec": pod})))
}

/// The fields that give the controller these arguments.
fn flags(intake: &mut Intake<'_>, arguments: &Node) -> Node {
    let mut fields = node!({});
    for argument in arguments.items() {
        let written = argument.text().trim_start_matches('-');
        let (name, value) = written.split_once('=').unwrap_or((written, ""));
        match FLAGS.iter().find(|flag| flag.argument == name) {
            Some(_) if value.is_empty() => {}
            Some(flag) => {
                let (path, text) = (flag.path(), Node::from(value).at(&argument.origin));
                let value = match flag.values {
                    Values::Texts => fields.dig(&path).items().iter().chain([&text]).collect(),
                    Values::Number => {
                        value.parse::<i64>().map_or(text, |number| Node::from(number).at(&argument.origin))
                    }
                    _ => text,
                };
                fields.set(&path, value);
            }
            None if DERIVED_FLAGS.contains(&name) => {}
            None => {
                let help = "leave the controller out, and write `controller.containers.manager.args` by hand";
                intake.refuse(&argument.origin, format!("a fleet has no field for the flag `--{name}`"), help);
            }
        }
    }
    if ControllerFields(&fields).metrics().0.values().all(|address| address.text() == "0") {
        fields.remove(&["metrics"]);
    }
    fields
}
