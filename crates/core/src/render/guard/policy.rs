//! A policy and its bindings, as objects. Defaults are written out: these fields are atomic, so the API server's additions
//! would show as drift.

use std::collections::BTreeSet;

use super::cel::{quoted, text_at};
use crate::api::key as ours;
use crate::arc;
use crate::kubernetes::{Kind, NAMESPACE_LABEL};
use crate::render::object::{Draft, Object};
use crate::render::order::Stage;
use crate::resolve::Fleet;
use crate::yaml::{self, Node, node};

/// Each API group, with some of its resources.
pub type Resources = &'static [(&'static str, &'static [&'static str])];

/// The guard of one fleet.
pub struct Guard<'a> {
    pub fleet: &'a Fleet,
    /// Those that it covers. `None` means all, as for a fleet whose controller serves all.
    pub namespaces: Option<BTreeSet<&'a str>>,
    /// Two fleets may have one name, and then have other namespaces.
    suffix: String,
}

/// A policy that refuses to delete what a witness needs.
pub struct Keeping {
    /// The kind of ARC object whose existence is the reason to refuse.
    pub witness: Kind<'static>,
    pub resources: Resources,
    /// A selector of the namespaces that it is about.
    pub namespaces: Node,
    /// CEL: whether the policy is about `oldObject`.
    pub applies: String,
    /// CEL: whether the witness, `params`, needs `oldObject`.
    pub needed: String,
}

impl<'a> Guard<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let watched = fleet.watched_namespace().filter(|_| fleet.spec.controller.install);
        let namespaces = match watched {
            Some(watched) => BTreeSet::from([watched]),
            None if fleet.spec.controller.install => return Self { fleet, namespaces: None, suffix: String::new() },
            None => fleet.runners.iter().map(|runner| runner.namespace.as_str()).collect(),
        };
        // A guard for other namespaces is another guard, so the old one keeps a namespace until its sets have gone.
        let suffix = match namespaces.first() {
            Some(only) if namespaces.len() == 1 => format!(".{only}"),
            _ => format!(".{}", yaml::digest(&namespaces.iter().copied().collect(), 10)),
        };
        Self { fleet, namespaces: Some(namespaces), suffix }
    }

    pub fn selector(&self) -> Node {
        self.namespaces.as_ref().map_or_else(|| node!({}), |namespaces| of_namespaces(namespaces))
    }

    fn object(&self, name: &str, kind: Kind<'_>, spec: Node) -> Object {
        let mut draft = Draft::new(self.fleet, Stage::Controller, "", name);
        // Flux would prune the guard of a namespace together with its last set, and then all that the set needs.
        if self.namespaces.is_some() {
            draft.annotations.set(&[ours::FLUX_PRUNE], "disabled");
        }
        draft.finish(kind, node!({"spec": spec}))
    }

    fn name(&self, policy: &str) -> String {
        format!("{}-guard-{policy}{}", self.fleet.name, self.suffix)
    }

    pub fn policy(&self, policy: &str, spec: Node) -> Object {
        self.object(&self.name(policy), Kind::POLICY, spec)
    }

    /// `part` tells several bindings of one policy apart, and `fields` are those of its `spec`.
    pub fn binding(&self, policy: &str, part: Option<&str>, fields: &Node) -> Object {
        let policy = self.name(policy);
        let name = part.map_or_else(|| policy.clone(), |part| format!("{policy}.{part}"));
        self.object(
            &name,
            Kind::POLICY_BINDING,
            node!({"policyName": policy, "validationActions": ["Deny"]}).overlaid(fields),
        )
    }

    /// CEL: whether the request is not the controller's.
    pub fn is_someone_else(&self) -> String {
        let (namespace, account) = (&self.fleet.controller.namespace, self.fleet.controller_account());
        format!("request.userInfo.username != {}", quoted(&format!("system:serviceaccount:{namespace}:{account}")))
    }

    pub fn keeping(&self, name: &str, keeping: &Keeping) -> Object {
        let first = if keeping.witness == arc::EPHEMERAL_SET || keeping.witness == arc::RUNNER {
            "Try again when those runners have gone"
        } else {
            "Delete the runner scale sets first and wait for them (`runner-fleet teardown` does)"
        };
        let advice = format!("{first}, or annotate this object {}=true.", ours::ALLOW_DELETE);
        let message = format!(
            "{} + params.metadata.namespace + \"/\" + params.metadata.name + {}",
            quoted(&format!("the {} ", keeping.witness.name)),
            quoted(&format!(" still needs this, and would hang without it. {advice}")),
        );
        let allowed = text_at("oldObject", &["metadata", "annotations", ours::ALLOW_DELETE]);
        let spec = node!({
            // Once the CRD is gone the policy cannot be evaluated, and nothing is left to protect.
            "failurePolicy": "Ignore",
            "paramKind": {"apiVersion": (keeping.witness.api_version), "kind": (keeping.witness.name)},
            "matchConstraints": (matching(&node!({"namespaceSelector": (&keeping.namespaces), "resourceRules": (deletions(keeping.resources, Node::ABSENT))}))),
            "matchConditions": [
                {"name": "guarded", "expression": (format!("oldObject != null && {}", keeping.applies))},
                {"name": "not-the-controller", "expression": (self.is_someone_else())},
                {"name": "not-allowed", "expression": (format!("oldObject != null && {allowed} != \"true\""))},
            ],
            "validations": [{
                "expression": (format!("!({})", keeping.needed)),
                "reason": "Forbidden",
                "message": (format!("A runner scale set still needs this. {advice}")),
                "messageExpression": message,
            }],
        });
        self.policy(name, spec)
    }
}

/// MatchResources with these `fields`.
pub fn matching(fields: &Node) -> Node {
    node!({"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}).overlaid(fields)
}

/// Rules for the deletion of `resources`, and only of those with these `names` if there are any.
pub fn deletions(resources: Resources, names: &Node) -> Node {
    let rule = |(group, resources): &(&str, &[&str])| {
        node!({
            "apiGroups": [(*group)],
            "apiVersions": ["v1"],
            "operations": ["DELETE"],
            "resourceNames": names,
            "resources": (resources.iter().copied().collect::<Node>()),
            "scope": "*",
        })
    };
    resources.iter().map(rule).collect()
}

/// A label selector with one requirement.
pub fn requiring(key: &str, operator: &str, values: Node) -> Node {
    node!({"matchExpressions": [{"key": key, "operator": operator, "values": (values.or_absent())}]})
}

pub fn of_namespaces(namespaces: &BTreeSet<&str>) -> Node {
    requiring(NAMESPACE_LABEL, "In", namespaces.iter().copied().collect())
}

/// The witnesses that `selector` takes, in `namespace` or else in that of the deleted object.
pub fn witnesses(namespace: Option<&str>, selector: Node) -> Node {
    node!({"paramRef": {"namespace": namespace, "selector": selector, "parameterNotFoundAction": "Allow"}})
}
