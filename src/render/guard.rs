//! Admission policies that refuse to delete what a set still needs.
//!
//! A policy cannot list objects, but its binding can pass each object of one kind and namespace as a parameter.
//! With none there it lets the request through, which is how the guard lets go.

use std::collections::BTreeSet;

use super::controller::grants;
use super::object::{Draft, Object};
use super::order::Stage;
use crate::api::key as ours;
use crate::arc::{self, Feature, key};
use crate::kubernetes::{FLUX_KUSTOMIZATION, Kind, RBAC_GROUP as RBAC};
use crate::references::{Holder, Purpose, Reference, TABLE};
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

/// The annotation on what `kpt live` has applied.
const KPT_INVENTORY: &str = "config.k8s.io/owning-inventory";

struct Policy<'a> {
    name: &'static str,
    /// The kind of ARC object whose existence is the reason to refuse.
    witness: Kind<'static>,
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
    known.extend(fleet.watched_namespace());
    let policies = [
        controller_policy(fleet, "controller", arc::SET, known),
        // Listeners live beside the controller, so they reveal sets in namespaces that this fleet has never heard of.
        controller_policy(fleet, "controller-tenants", arc::LISTENER, [controller.namespace.as_str()].into()),
        manager_policy(),
        references_policy("credentials", &Holder::SET, None),
        // Old runners deregister with the Secret that they started with. One that drains lasts as long as its jobs.
        references_policy("credentials-draining", &Holder::EPHEMERAL_SET, Some(&may_run_jobs())),
    ];
    // An ephemeral set that is changed in place names only the newest Secret, while busy runners need theirs.
    let has_job = Some("params.?status.?jobId.orValue(\"\") != \"\"");
    let running = fleet
        .version
        .has(Feature::OneEphemeralSet)
        .then(|| references_policy("credentials-running", &Holder::RUNNER, has_job));
    policies.iter().chain(&running).flat_map(|policy| policy.objects(fleet)).collect()
}

/// CEL: whether the runners of `params`, an ephemeral set, count as using `oldObject`.
///
/// kpt, Flux and Argo CD's last wave prune right after they have changed the set, before the controller has begun to
/// drain the old runners. They try again, so for what they prune any runner counts.
fn may_run_jobs() -> String {
    let annotation = |key: &str| select("oldObject", &["metadata", "annotations", key]);
    let pruned_after_sets = [
        format!("{}.hasValue()", annotation(KPT_INVENTORY)),
        format!("{}.hasValue()", select("oldObject", &["metadata", "labels", FLUX_KUSTOMIZATION])),
        format!(
            "{}.orValue(\"\").contains(\"PruneLast=true\") && \
                oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == \"argocd-controller\")",
            annotation(ours::SYNC_OPTIONS)
        ),
    ];
    let has_runners = "params.?status.?currentReplicas.orValue(0) > 0";
    format!("(has(params.metadata.deletionTimestamp) || {has_runners} && ({}))", pruned_after_sets.join(" || "))
}

/// A CEL string. JSON's escapes are a subset of CEL's.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn controller_policy<'a>(
    fleet: &Fleet,
    name: &'static str,
    witness: Kind<'static>,
    namespaces: BTreeSet<&'a str>,
) -> Policy<'a> {
    let controller = &fleet.controller;
    let id = |kind: &str, namespace: &str, name: &str| quoted(&format!("{kind}/{namespace}/{name}"));
    let named = |name: &str| if fleet.spec.controller.install { fleet.final_name(name) } else { name.to_owned() };
    let (deployment, account) = (named(&controller.name), fleet.controller_account());
    let mut guarded = vec![
        id("Namespace", "", &controller.namespace),
        id("Deployment", &controller.namespace, &deployment),
        id("ServiceAccount", &controller.namespace, &account),
    ];
    for grant in grants(fleet) {
        let kinds =
            if grant.namespace.is_empty() { ["ClusterRole", "ClusterRoleBinding"] } else { ["Role", "RoleBinding"] };
        guarded.extend(kinds.map(|kind| id(kind, grant.namespace, &named(&grant.name))));
    }
    // The request's own name is empty when a collection is deleted.
    let deleted =
        "request.kind.kind + \"/\" + oldObject.metadata.?namespace.orValue(\"\") + \"/\" + oldObject.metadata.name";
    let (mut applies, mut needed) = (format!("({deleted}) in [{}]", guarded.join(", ")), "true".to_owned());
    // A `namePrefix` or `nameSuffix` above the function renames these objects, but not within this text.
    let mut names = BTreeSet::from([deployment, account]);
    names.extend(grants(fleet).into_iter().map(|grant| named(&grant.name)));
    let names = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
    let labels =
        [has_label(ours::FLEET, &fleet.name), has_label(arc::key::PART_OF, arc::key::CONTROLLER_PART)].join(" && ");
    applies = format!("({applies} || {labels} && [{names}].exists(name, oldObject.metadata.name.contains(name)))");
    // Fleets of one name share this policy, and the last one applied wins. So it covers each of their controllers,
    // for just the sets that each one serves.
    if let Some(watched) = fleet.watched_namespace() {
        let watches = format!("oldObject.metadata.?annotations[?{}]", quoted(ours::WATCHES));
        applies += &format!(" || {watches}.hasValue() && {}", has_label(ours::FLEET, &fleet.name));
        let namespace =
            if witness == arc::LISTENER { "spec.autoscalingRunnerSetNamespace" } else { "metadata.namespace" };
        applies = format!("({applies})");
        needed = format!("{watches}.orValue({}) == params.{namespace}", quoted(watched));
    }
    Policy {
        name,
        witness,
        namespaces: Some(namespaces),
        resources: &[
            ("", &["namespaces", "serviceaccounts"]),
            ("apps", &["deployments"]),
            (RBAC, &["clusterrolebindings", "clusterroles", "rolebindings", "roles"]),
        ],
        applies,
        needed,
    }
}

pub(super) fn has_label(label: &str, value: &str) -> String {
    format!("oldObject.metadata.?labels[?{}].orValue(\"\") == {}", quoted(label), quoted(value))
}

fn manager_policy() -> Policy<'static> {
    Policy {
        name: "manager",
        witness: arc::SET,
        namespaces: None,
        resources: &[(RBAC, &["rolebindings", "roles"])],
        // The Role of a single set has the chart's finalizer instead.
        applies: has_label(key::COMPONENT, ours::MANAGER_COMPONENT),
        needed: names_deleted(&Holder::SET, Purpose::Manager),
    }
}

/// Guards what `holder` reaches GitHub with; and, while the CEL `runs_jobs` holds, what its pods use.
///
/// What idle pods use is left alone: nothing hangs without it, and a tool that prunes first must be able to replace it.
fn references_policy(name: &'static str, holder: &Holder, runs_jobs: Option<&str>) -> Policy<'static> {
    let mut needed = names_deleted(holder, Purpose::Connection);
    if let Some(runs_jobs) = runs_jobs {
        needed += &format!(" || {runs_jobs} && ({})", names_deleted(holder, Purpose::Pod));
    }
    Policy {
        name,
        witness: holder.kind,
        namespaces: None,
        resources: match runs_jobs {
            Some(_) => &[("", &["configmaps", "secrets", "serviceaccounts"])],
            None => &[("", &["configmaps", "secrets"])],
        },
        // The chart's own objects have a finalizer for this, and `helm uninstall` deletes them before the set.
        applies: format!("!({} in oldObject.metadata.?finalizers.orValue([]))", quoted(key::CLEANUP_PROTECTION)),
        needed,
    }
}

/// CEL: whether `params`, a `holder`, names the deleted object for `purpose`.
fn names_deleted(holder: &Holder, purpose: Purpose) -> String {
    let section = holder.section(purpose).unwrap_or_default();
    let names = |reference: &Reference| {
        let unless = reference
            .unless
            .map(|field| format!("!{}.hasValue() && ", select("params", &[section, &[field]].concat())));
        unless.unwrap_or_default() + &is_deleted_name("params", &[section, reference.path].concat())
    };
    let of_kind = |kind: Kind<'_>| {
        let rows = TABLE.iter().filter(|reference| reference.purpose == purpose && reference.kind == kind);
        let any = rows.map(names).collect::<Vec<_>>().join(" || ");
        (!any.is_empty()).then(|| format!("request.kind.kind == {} && ({any})", quoted(kind.name)))
    };
    let kinds = [Kind::SECRET, Kind::CONFIG_MAP, Kind::ACCOUNT, Kind::ROLE, Kind::BINDING];
    kinds.into_iter().filter_map(of_kind).collect::<Vec<_>>().join(" || ")
}

/// CEL: the optional value at `path`.
fn select(root: &str, path: &[&str]) -> String {
    let step = |key: &&str| if key.contains('/') { format!("[?{}]", quoted(key)) } else { format!(".?{key}") };
    root.to_owned() + &path.iter().map(step).collect::<String>()
}

fn is_deleted_name(root: &str, path: &[&str]) -> String {
    match path.iter().position(|key| *key == "*") {
        Some(list) => {
            let item = is_deleted_name("item", &path[list + 1..]);
            format!("{}.orValue([]).exists(item, {item})", select(root, &path[..list]))
        }
        None => format!("{}.orValue(\"\") == oldObject.metadata.name", select(root, path)),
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
            draft(&name).finish(Kind::POLICY_BINDING, node!({"spec": spec}))
        };
        let body = node!({"spec": (self.spec(fleet))});
        let mut objects = vec![draft(&name).finish(Kind::POLICY, body)];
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
        let controller = format!("system:serviceaccount:{}:{}", fleet.controller.namespace, fleet.controller_account());
        let is_someone_else = format!("request.userInfo.username != {}", quoted(&controller));
        let first = if self.witness == arc::EPHEMERAL_SET || self.witness == arc::RUNNER {
            "Try again when those runners have gone"
        } else {
            "Delete the runner scale sets first and wait for them (`runner-fleet teardown` does)"
        };
        let advice = format!("{first}, or annotate this object {}=true.", ours::ALLOW_DELETE);
        let message = format!(
            "{} + params.metadata.namespace + \"/\" + params.metadata.name + {}",
            quoted(&format!("the {} ", self.witness.name)),
            quoted(&format!(" still needs this, and would hang without it. {advice}")),
        );
        let allowed =
            format!("oldObject.metadata.?annotations[?{}].orValue(\"\") != \"true\"", quoted(ours::ALLOW_DELETE));
        node!({
            // Once the CRD is gone the policy cannot be evaluated, and nothing is left to protect.
            "failurePolicy": "Ignore",
            "paramKind": {"apiVersion": (self.witness.api_version), "kind": (self.witness.name)},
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
