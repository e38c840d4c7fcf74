//! Admission policies that refuse to delete what a set still needs.
//!
//! A policy cannot list objects, but its binding can pass each object of one kind and namespace as a parameter.
//! With none there it lets the request through, which is how the guard lets go.

use std::collections::BTreeSet;

use k8s_openapi::Resource;
use k8s_openapi::api::admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding};

use super::access::MANAGER_COMPONENT;
use super::controller::grants;
use super::object::{Draft, Object, Stage};
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

const RBAC: &str = "rbac.authorization.k8s.io";

struct Policy<'a> {
    name: &'static str,
    /// The kind of ARC object whose existence is the reason to refuse.
    witness: &'static str,
    /// Where to look for witnesses; nothing for the deleted object's own namespace.
    namespaces: Option<BTreeSet<&'a str>>,
    resources: &'static [(&'static str, &'static [&'static str])],
    /// CEL: whether the policy is about `oldObject`.
    applies: String,
    /// CEL: whether the witness, `params`, needs `oldObject`.
    needed: String,
}

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    if !fleet.has_guard() {
        return Vec::new();
    }
    let controller = &fleet.controller;
    let mut known: BTreeSet<_> = fleet.runners.iter().map(|runner| runner.namespace.as_str()).collect();
    known.insert(&controller.namespace);
    known.extend(fleet.spec.controller.flags.watch_single_namespace.as_deref());
    let policies = [
        controller_policy(fleet, "controller", arc::SET_KIND, known),
        // Listeners live beside the controller, so they reveal sets in namespaces that this fleet has never heard of.
        controller_policy(fleet, "controller-tenants", "AutoscalingListener", [controller.namespace.as_str()].into()),
        manager_policy(),
        credentials_policy("credentials", arc::SET_KIND, "params.spec"),
        // Old runners deregister with the Secret that they started with.
        credentials_policy("credentials-draining", "EphemeralRunnerSet", "params.spec.ephemeralRunnerSpec"),
    ];
    policies.iter().flat_map(|policy| policy.objects(fleet)).collect()
}

/// A CEL string. JSON's escapes are a subset of CEL's.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn controller_policy<'a>(
    fleet: &Fleet,
    name: &'static str,
    witness: &'static str,
    namespaces: BTreeSet<&'a str>,
) -> Policy<'a> {
    let controller = &fleet.controller;
    let id = |kind: &str, namespace: &str, name: &str| quoted(&format!("{kind}/{namespace}/{name}"));
    let mut guarded = vec![
        id("Namespace", "", &controller.namespace),
        id("Deployment", &controller.namespace, &controller.name),
        id("ServiceAccount", &controller.namespace, &controller.account),
    ];
    for grant in grants(fleet) {
        let kinds =
            if grant.namespace.is_empty() { ["ClusterRole", "ClusterRoleBinding"] } else { ["Role", "RoleBinding"] };
        guarded.extend(kinds.map(|kind| id(kind, grant.namespace, &grant.name)));
    }
    // The request's own name is empty when a collection is deleted.
    let deleted =
        "request.kind.kind + \"/\" + oldObject.metadata.?namespace.orValue(\"\") + \"/\" + oldObject.metadata.name";
    Policy {
        name,
        witness,
        namespaces: Some(namespaces),
        resources: &[
            ("", &["namespaces", "serviceaccounts"]),
            ("apps", &["deployments"]),
            (RBAC, &["clusterrolebindings", "clusterroles", "rolebindings", "roles"]),
        ],
        applies: format!("({deleted}) in [{}]", guarded.join(", ")),
        needed: "true".to_owned(),
    }
}

fn manager_policy() -> Policy<'static> {
    Policy {
        name: "manager",
        witness: arc::SET_KIND,
        namespaces: None,
        resources: &[(RBAC, &["rolebindings", "roles"])],
        applies: format!(
            "oldObject.metadata.?labels[?{}].orValue(\"\") == {}",
            quoted(key::COMPONENT),
            quoted(MANAGER_COMPONENT)
        ),
        needed: format!(
            "params.metadata.?annotations[?{}].orValue(\"\") == oldObject.metadata.name",
            quoted(ours::MANAGER_ROLE)
        ),
    }
}

fn credentials_policy(name: &'static str, witness: &'static str, spec: &str) -> Policy<'static> {
    let names = |field: &str| format!("{spec}.{field}.orValue(\"\") == oldObject.metadata.name");
    Policy {
        name,
        witness,
        namespaces: None,
        resources: &[("", &["configmaps", "secrets"])],
        // The chart's own Secret has a finalizer for this, and `helm uninstall` deletes it before the set.
        applies: format!("!({} in oldObject.metadata.?finalizers.orValue([]))", quoted(key::CLEANUP_PROTECTION)),
        needed: format!(
            "request.kind.kind == \"ConfigMap\" ? {} : !has({spec}.vaultConfig) && {} || {} || {}",
            names("?githubServerTLS.?certificateFrom.?configMapKeyRef.?name"),
            names("?githubConfigSecret"),
            names("?proxy.?http.?credentialSecretRef"),
            names("?proxy.?https.?credentialSecretRef"),
        ),
    }
}

impl Policy<'_> {
    fn objects(&self, fleet: &Fleet) -> Vec<Object> {
        let name = format!("{}-guard-{}", fleet.name, self.name);
        let draft = |name: &str| Draft::new(fleet, Stage::Controller, "", name);
        let binding = |namespace: Option<&str>| {
            let spec = node!({
                "policyName": (&name),
                "validationActions": ["Deny"],
                "paramRef": {"namespace": namespace, "selector": {}, "parameterNotFoundAction": "Allow"},
            });
            let name = namespace.map_or_else(|| name.clone(), |namespace| format!("{name}.{namespace}"));
            draft(&name).finish(
                ValidatingAdmissionPolicyBinding::API_VERSION,
                ValidatingAdmissionPolicyBinding::KIND,
                node!({"spec": spec}),
            )
        };
        let body = node!({"spec": (self.spec(fleet))});
        let mut objects =
            vec![draft(&name).finish(ValidatingAdmissionPolicy::API_VERSION, ValidatingAdmissionPolicy::KIND, body)];
        match &self.namespaces {
            Some(namespaces) => objects.extend(namespaces.iter().copied().map(Some).map(binding)),
            None => objects.push(binding(None)),
        }
        objects
    }

    /// Defaults are written out: these fields are atomic, so the API server's additions would show as drift.
    fn spec(&self, fleet: &Fleet) -> Node {
        let rule = |(group, resources): &(&str, &[&str])| {
            let resources: Node = resources.iter().copied().collect();
            node!({
                "apiGroups": [(*group)],
                "apiVersions": ["v1"],
                "operations": ["DELETE"],
                "resources": resources,
                "scope": "*",
            })
        };
        let controller = format!("system:serviceaccount:{}:{}", fleet.controller.namespace, fleet.controller.account);
        let is_someone_else = format!("request.userInfo.username != {}", quoted(&controller));
        let advice = format!(
            "Delete the runner scale sets first and wait for them (`runner-fleet teardown` does), or annotate this \
                object {}=true.",
            ours::ALLOW_DELETE
        );
        let message = format!(
            "{} + params.metadata.namespace + \"/\" + params.metadata.name + {}",
            quoted(&format!("the {} ", self.witness)),
            quoted(&format!(" still needs this, and would hang without it. {advice}")),
        );
        let allowed =
            format!("oldObject.metadata.?annotations[?{}].orValue(\"\") != \"true\"", quoted(ours::ALLOW_DELETE));
        node!({
            // Once the CRD is gone the policy cannot be evaluated, and nothing is left to protect.
            "failurePolicy": "Ignore",
            "paramKind": {"apiVersion": (arc::API_VERSION), "kind": (self.witness)},
            "matchConstraints": {
                "matchPolicy": "Equivalent",
                "namespaceSelector": {},
                "objectSelector": {},
                "resourceRules": (self.resources.iter().map(rule).collect::<Node>()),
            },
            "matchConditions": [
                {"name": "guarded", "expression": (format!("oldObject != null && {}", self.applies))},
                {"name": "not-the-controller", "expression": is_someone_else},
                {"name": "not-allowed", "expression": (format!("oldObject != null && {allowed}"))},
            ],
            "validations": [{
                "expression": (format!("!({})", self.needed)),
                "reason": "Forbidden",
                "message": (format!("A runner scale set still needs this. {advice}")),
                "messageExpression": message,
            }],
        })
    }
}
