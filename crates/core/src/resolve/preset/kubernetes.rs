//! The presets of `kubernetes` and `kubernetes-novolume`, and of their job pods.

use super::{Inputs, RUNNER};
use crate::api::ContainerMode;
use crate::arc::{self, HOOK_TEMPLATE_VARIABLE};
use crate::yaml::{Node, node};

/// The volume with the template for job pods, and its key in the ConfigMap.
pub const JOB_TEMPLATE: (&str, &str) = ("job-template", "template.yaml");
/// The runner image's group, without which the work volume is often not writable.
const RUNNER_GROUP: u32 = 1001;

pub(super) fn fragments(inputs: &Inputs) -> Vec<Node> {
    let mut fragments = match inputs.mode {
        ContainerMode::Kubernetes => vec![hooks("k8s"), work_volume()],
        _ => vec![
            hooks("k8s-novolume"),
            node!({"containers": {RUNNER: {"env": {(arc::RUNNER_IMAGE_VARIABLE): (arc::RUNNER_IMAGE)}}}}),
        ],
    };
    if inputs.has_job_template {
        fragments.push(job_template());
    }
    fragments
}

fn hooks(directory: &str) -> Node {
    node!({"containers": {RUNNER: {"env": {
        (arc::HOOKS_VARIABLE): (format!("/home/runner/{directory}/index.js")),
        "ACTIONS_RUNNER_POD_NAME": {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        (arc::REQUIRE_CONTAINER_VARIABLE): "true",
    }}}})
}

fn work_volume() -> Node {
    node!({
        "containers": {RUNNER: {"volumeMounts": {(arc::WORK_DIRECTORY): "work"}}},
        "pod": {"securityContext": {"fsGroup": RUNNER_GROUP}},
        "workVolumeClaim": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        // Its claim is filled in from the final `workVolumeClaim`.
        "volumes": {"work": {"ephemeral": {}}},
    })
}

/// The ConfigMap's name is filled in for each runner.
fn job_template() -> Node {
    const DIRECTORY: &str = "/etc/runner-fleet";
    let (volume, file) = JOB_TEMPLATE;
    node!({
        "containers": {RUNNER: {
            "env": {HOOK_TEMPLATE_VARIABLE: (format!("{DIRECTORY}/{file}"))},
            "volumeMounts": {DIRECTORY: {"name": volume, "readOnly": true}},
        }},
        "volumes": {(volume): {"configMap": {"name": ""}}},
    })
}

/// A template's `securityContext` replaces the hook's own, so ours repeats what that holds.
pub(super) fn job(has_security_context: bool) -> Node {
    node!({"job": {
        "containers": {"job": {}},
        "pod": (has_security_context.then(|| node!({"securityContext": {"fsGroup": RUNNER_GROUP}}))),
    }})
}
