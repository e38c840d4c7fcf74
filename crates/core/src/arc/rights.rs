//! The RBAC rules that the controller, the agent and the container hooks need.

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::{Feature, GROUP, Version};
use crate::kubernetes::RBAC_GROUP as RBAC;
use crate::view::RoleFields;
use crate::yaml::Node;

const CORE: &str = "";
pub const SETS: &str = "autoscalingrunnersets";

/// `resources` and `verbs` are separated by spaces.
fn allow(group: &str, resources: &str, verbs: &str) -> PolicyRule {
    let words = |text: &str| text.split(' ').map(str::to_owned).collect();
    PolicyRule {
        api_groups: Some(vec![group.to_owned()]),
        resources: Some(words(resources)),
        verbs: words(verbs),
        ..PolicyRule::default()
    }
}

/// The controller's, in each namespace that has runners.
pub fn manager() -> Vec<PolicyRule> {
    vec![
        allow(CORE, "pods", "create delete get"),
        allow(CORE, "pods/status", "get"),
        allow(CORE, "secrets serviceaccounts", "create delete get list patch update"),
        allow(RBAC, "rolebindings roles", "create delete get patch update"),
        // Always, not just for TLS: a set that is being deleted may still need its certificate.
        allow(CORE, "configmaps", "get"),
    ]
}

/// A runner's, to start job pods. With a work volume, the hooks run container steps as Jobs.
pub fn container_hooks(with_volume: bool) -> Vec<PolicyRule> {
    let mut rules = vec![
        allow(CORE, "pods secrets", "get list create delete"),
        allow(CORE, "pods/exec", "get create"),
        allow(CORE, "pods/log", "get list watch"),
    ];
    if with_volume {
        rules.push(allow("batch", "jobs", "get list create delete"));
    }
    rules
}

/// The controller's, in its own namespace.
pub fn listeners(version: Version) -> Vec<PolicyRule> {
    vec![
        allow(
            CORE,
            "pods",
            if version.has(Feature::ListenerPodPatches) { "create delete get patch" } else { "create delete get" },
        ),
        allow(CORE, "pods/status", "get"),
        allow(CORE, "secrets serviceaccounts", "create delete get patch update"),
    ]
}

pub fn leader_election(version: Version) -> Vec<PolicyRule> {
    let mut rules = vec![allow("coordination.k8s.io", "leases", "get watch list delete update create")];
    if version.has(Feature::LeaderElectionEvents) {
        rules.push(allow(CORE, "events", "create patch"));
    }
    rules
}

/// The agent's, in a namespace that has `sets` of its fleet. RBAC cannot limit a list to some names.
pub fn agent_beside_runners(sets: Vec<String>, repairs: bool) -> Vec<PolicyRule> {
    let mut rules = vec![
        allow(GROUP, "autoscalingrunnersets ephemeralrunners ephemeralrunnersets", "list"),
        PolicyRule { resource_names: Some(sets), ..allow(GROUP, SETS, "get patch") },
        allow(CORE, "pods resourcequotas", "list"),
        allow(CORE, "events", "create"),
    ];
    if repairs {
        rules.extend([
            allow(GROUP, "ephemeralrunners", "delete"),
            allow(GROUP, "ephemeralrunnersets", "delete get patch"),
        ]);
    }
    rules
}

/// The agent's, in the namespace of the controller and the listeners.
pub fn agent_beside_controller(repairs: bool) -> Vec<PolicyRule> {
    let on_listeners = if repairs { "delete get list" } else { "list" };
    vec![
        allow(GROUP, "autoscalinglisteners", on_listeners),
        allow("apps", "deployments", "list"),
        allow(CORE, "pods", "list"),
    ]
}

/// The controller's, everywhere.
pub fn cluster_wide() -> Vec<PolicyRule> {
    [reconcile(&super::RESOURCES), vec![allow(RBAC, "roles", "patch")]].concat()
}

/// In its own namespace, for a controller that watches one other.
pub fn own_namespace() -> Vec<PolicyRule> {
    let watch = allow(GROUP, "autoscalingrunnersets ephemeralrunnersets ephemeralrunners", "list watch");
    [reconcile(&["autoscalinglisteners"]), vec![watch]].concat()
}

/// In the one namespace that a controller watches.
pub fn watched_namespace() -> Vec<PolicyRule> {
    let rest = vec![allow(GROUP, "autoscalinglisteners", "list watch"), allow(RBAC, "roles", "patch")];
    [reconcile(&["autoscalingrunnersets", "ephemeralrunnersets", "ephemeralrunners"]), rest].concat()
}

fn reconcile(resources: &[&str]) -> Vec<PolicyRule> {
    let each = |suffix: &str| resources.iter().map(|name| format!("{name}{suffix}")).join(" ");
    // The controller deletes a set only for its version label. Without that right, the set serves through an upgrade.
    let (sets, others): (Vec<&str>, Vec<&str>) = resources.iter().partition(|resource| **resource == SETS);
    let mut rules = vec![allow(GROUP, &others.join(" "), "create delete get list patch update watch")];
    if !sets.is_empty() {
        rules.push(allow(GROUP, SETS, "create get list patch update watch"));
    }
    rules.extend([
        allow(GROUP, &each("/finalizers"), "patch update"),
        allow(GROUP, &each("/status"), "get patch update"),
        allow(CORE, "pods serviceaccounts", "list watch"),
        allow(RBAC, "rolebindings roles", "list watch"),
    ]);
    rules
}

/// Whether a Role or ClusterRole lets its holder delete sets, or some of them.
pub fn lets_delete_sets(role: &Node) -> bool {
    RoleFields(role).rules().items().iter().any(|rule| {
        let has =
            |field: &str, wanted: &str| rule[field].items().iter().any(|listed| [wanted, "*"].contains(&listed.text()));
        has("apiGroups", GROUP) && has("resources", SETS) && has("verbs", "delete")
    })
}
