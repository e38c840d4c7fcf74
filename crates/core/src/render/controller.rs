//! The controller's Deployment, account and rights.

use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::object::{Draft, Object};
use super::order::Stage;
use super::rbac;
use crate::arc::{key, rights};
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, Pod};
use crate::yaml::{Node, node};

pub(super) const POD_COMPONENT: &str = "controller-manager";

/// A role of the controller's, and its binding of the same name.
pub(super) struct Grant<'a> {
    /// Empty for the whole cluster.
    pub namespace: &'a str,
    pub name: String,
    rules: Vec<PolicyRule>,
}

/// Under the chart's names, so that a move from the chart takes its objects over.
pub(super) fn grants(fleet: &Fleet) -> Vec<Grant<'_>> {
    let controller = &fleet.controller;
    let own = controller.namespace.as_str();
    let grant = |namespace, suffix, rules| Grant { namespace, name: format!("{}{suffix}", controller.name), rules };
    let mut grants = match fleet.watched_namespace() {
        None => vec![grant("", "", rights::cluster_wide())],
        Some(watched) => vec![
            grant(own, "-single-namespace", rights::own_namespace()),
            grant(watched, "-single-namespace-watch", rights::watched_namespace()),
        ],
    };
    grants.push(grant(own, "-listener", rights::listeners(fleet.version)));
    if controller.replicas > 1 {
        grants.push(grant(own, "-leader-election", rights::leader_election(fleet.version)));
    }
    grants
}

pub(super) fn draft<'a>(fleet: &'a Fleet, namespace: &'a str, name: &str) -> Draft<'a> {
    Draft::new(fleet, Stage::Controller, namespace, name)
        .declared_by(fleet.written().controller().0)
        .labelled(&identity(fleet))
}

fn identity(fleet: &Fleet) -> Node {
    node!({(key::PART_OF): (key::CONTROLLER_PART), (key::VERSION): (fleet.version.to_string())})
}

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let controller = &fleet.controller;
    let Some(pod) = &controller.pod else { return Vec::new() };
    let mut objects = vec![deployment(fleet, pod)];
    if fleet.spec.controller.service_account.create.unwrap_or(true) {
        let written = fleet.written().controller().service_account().0;
        objects.push(
            draft(fleet, &controller.namespace, &controller.account)
                .declared_by(written)
                .typed(&ServiceAccount::default()),
        );
    }
    for Grant { namespace, name, rules } in grants(fleet) {
        objects.extend(rbac::grant(draft(fleet, namespace, &name), rules, rbac::controller_account(fleet)));
    }
    objects
}

fn deployment(fleet: &Fleet, pod: &Pod) -> Object {
    let controller = &fleet.controller;
    let mut template = pod.template();
    let labels = identity(fleet).overlaid(&node!({(key::COMPONENT): POD_COMPONENT})).overlaid(&pod.labels);
    template.set(&["metadata", "labels"], labels.overlaid(&controller.selector));
    let spec = node!({
        "replicas": (controller.replicas),
        "selector": {"matchLabels": (&controller.selector)},
        // An old controller deletes the sets of a new one, so every old pod stops before a new one starts.
        // `Recreate` would too, but an apply cannot switch the chart's Deployment to it.
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "100%"}},
        "template": template,
    });
    // The runner chart looks the controller up by these, so its releases keep working beside a fleet.
    let discovery = node!({
        (key::CONTROLLER_ACCOUNT): (&controller.account),
        (key::CONTROLLER_ACCOUNT_NAMESPACE): (&controller.namespace),
        (key::CONTROLLER_WATCHES): (fleet.watched_namespace()),
    });
    let draft = draft(fleet, &controller.namespace, &controller.name).labelled(&discovery);
    draft.finish(Kind::DEPLOYMENT, node!({"spec": spec}))
}
