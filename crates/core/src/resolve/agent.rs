//! The agent: its name, where it runs, and its pod.

use std::collections::BTreeSet;

use super::fleet::{Agent, Fleet};
use super::layer::Layer;
use super::merge::Merged;
use super::names::agent_name;
use super::pod::{Pod, PodContext, PodRole};
use super::preset;
use crate::diagnostic::Diagnostics;
use crate::schema::{self, Schema};
use crate::yaml::{Node, node};

/// The image's `nobody`. Kubernetes can tell only from a number that a user is not root.
const USER: u32 = 65534;
/// `scripts/bench-cluster.sh large` measures a run against this.
const MEMORY_LIMIT: &str = "512Mi";

/// `written` is `spec.agent`, with its nulls. The fleet must have its runners.
pub(super) fn resolve(fleet: &Fleet, written: &Node, diagnostics: &mut Diagnostics) -> Option<Agent> {
    let settings = fleet.spec.agent.as_ref()?;
    // Its pod is written as the controller's is.
    let shape = &Schema::get().controller;
    let own = node!({"pod": (&written["pod"]), "containers": {"agent": {"image": (&written["image"])}}});
    let layer = Layer::new(shape, &own.at(&written.origin), diagnostics);
    let merged = Merged::new(shape, [&layer], diagnostics);
    let mut tree = merged.over(&preset::layered(shape, [preset(fleet, settings.repair)]));
    schema::require_fields(shape, &mut tree, &written.origin, diagnostics);
    let name = agent_name(&fleet.name);
    let context = PodContext {
        role: PodRole::Agent,
        labels: fleet.written().labels(),
        annotations: fleet.written().annotations(),
        account: Some(name.clone()),
        dind_sidecar: false,
        merged: &merged,
        images: &fleet.images,
    };
    let pod = Pod::finish(&mut tree, context, diagnostics);
    merged.check_nulls(&tree, diagnostics);
    let namespace = settings.namespace.as_ref().unwrap_or(&fleet.controller.namespace).clone();
    Some(Agent { name, namespace, repairs: settings.repair, pod })
}

/// The timeout lets a run say why it ends, before its Job's deadline kills it.
fn arguments(fleet: &Fleet, repairs: bool) -> Vec<String> {
    let mut arguments = Vec::from(["agent", "--in-cluster", "--yes", "--timeout=220s"].map(str::to_owned));
    arguments.push(format!("--fleet={}", fleet.name));
    let namespaces: BTreeSet<_> = fleet.runners.iter().map(|runner| &runner.namespace).collect();
    arguments.extend(namespaces.iter().map(|namespace| format!("--namespace={namespace}")));
    arguments.push(format!("--controller-namespace={}", fleet.controller.namespace));
    if repairs {
        arguments.push("--repair".to_owned());
    }
    arguments
}

/// It passes the `restricted` level of Pod Security.
fn preset(fleet: &Fleet, repairs: bool) -> Node {
    node!({
        "containers": {"agent": {
            "args": (arguments(fleet, repairs).into_iter().collect::<Node>()),
            "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": MEMORY_LIMIT}},
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            // `kubectl describe` then shows why a run failed.
            "terminationMessagePolicy": "FallbackToLogsOnError",
        }},
        "pod": {
            "restartPolicy": "Never",
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "securityContext": {"runAsNonRoot": true, "runAsUser": USER, "seccompProfile": {"type": "RuntimeDefault"}},
        },
    })
}
