//! The agent's CronJob and account, its rights, and the policy that narrows them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::guard::cel::{has_label, quoted};
use super::object::{Draft, Object};
use super::order::Stage;
use super::rbac;
use crate::api::key as ours;
use crate::arc::{self, key, rights};
use crate::kubernetes::Kind;
use crate::resolve::{Agent, Fleet};
use crate::yaml::{Node, node};

/// A run ends, or is ended, before the next one is due.
const DEADLINE_SECONDS: u32 = 240;

/// A fleet with no runner gives it nothing to do.
pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    if fleet.runners.is_empty() {
        return Vec::new();
    }
    let Some(agent) = fleet.agent.as_ref() else { return Vec::new() };
    let mut objects =
        vec![draft(fleet, &agent.namespace, &agent.name).typed(&ServiceAccount::default()), cron_job(fleet, agent)];
    // Two fleets of one name can each have an agent if those run in different namespaces.
    let is_beside_controller = agent.namespace == fleet.controller.namespace;
    let name = if is_beside_controller { agent.name.clone() } else { format!("{}.{}", agent.name, agent.namespace) };
    for (namespace, rules) in rules(fleet, agent) {
        objects.extend(rbac::grant(
            draft(fleet, namespace, &name),
            rules,
            rbac::account(&agent.namespace, &agent.name),
        ));
    }
    if fleet.has_guard() {
        objects.extend(policy(fleet, agent));
    }
    objects
}

fn draft<'a>(fleet: &'a Fleet, namespace: &'a str, name: &str) -> Draft<'a> {
    let draft = Draft::new(fleet, Stage::Shared, namespace, name).caused_by(&fleet.written().agent().0.origin);
    draft.labelled(&node!({(key::COMPONENT): (ours::AGENT_COMPONENT)}))
}

/// By namespace.
fn rules<'a>(fleet: &'a Fleet, agent: &Agent) -> BTreeMap<&'a str, Vec<PolicyRule>> {
    let mut sets: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for runner in &fleet.runners {
        sets.entry(&runner.namespace).or_default().push(runner.name.clone());
    }
    let beside_runners = |(namespace, sets)| (namespace, rights::agent_beside_runners(sets, agent.repairs));
    let mut rules: BTreeMap<_, _> = sets.into_iter().map(beside_runners).collect();
    rules.entry(&fleet.controller.namespace).or_default().extend(rights::agent_beside_controller(agent.repairs));
    rules
}

fn cron_job(fleet: &Fleet, agent: &Agent) -> Object {
    let draft = draft(fleet, &agent.namespace, &agent.name);
    let mut template = agent.pod.template();
    template.set(&["metadata", "labels"], draft.labels.overlaid(&agent.pod.labels));
    let spec = node!({
        // Each run works out what is due, so none that is missed has to be made up for.
        "schedule": "*/5 * * * *",
        "concurrencyPolicy": "Replace",
        "startingDeadlineSeconds": DEADLINE_SECONDS,
        "successfulJobsHistoryLimit": 1,
        "failedJobsHistoryLimit": 1,
        "jobTemplate": {
            "metadata": {"labels": (&draft.labels)},
            "spec": {"backoffLimit": 0, "activeDeadlineSeconds": DEADLINE_SECONDS, "template": template},
        },
    });
    // Argo CD calls a CronJob Degraded after a failed run, and would then apply no later wave.
    draft.in_wave_of(Stage::Sets).finish(Kind::CRON_JOB, node!({"spec": spec}))
}

/// The starts of the labels and annotations of a set that ARC, a host or this program acts on. A webhook may stamp any
/// other during the agent's write, and a policy cannot tell that from the agent's own change.
const GUARDED_KEYS: [&str; 7] = [
    ours::PREFIX,
    key::PREFIX,
    key::SCALE_SET_ID,
    "app.kubernetes.io/",
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "config.k8s.io/",
];

/// CEL: whether the map at `path` is the same before and after, apart from each `key` that `is_free`.
fn is_unchanged(path: &str, is_free: &str) -> String {
    let is_within = |one: &str, other: &str| {
        let (one, other) = (format!("{one}.{path}.orValue({{}})"), format!("{other}.{path}.orValue({{}})"));
        format!("{one}.all(key, {is_free} || key in {other} && {one}[key] == {other}[key])")
    };
    format!("{} && {}", is_within("object", "oldObject"), is_within("oldObject", "object"))
}

/// RBAC can name the sets that the agent may patch, but not their fields, nor the objects that the controller makes.
fn policy(fleet: &Fleet, agent: &Agent) -> [Object; 2] {
    let accounts = format!("system:serviceaccount:{}:", agent.namespace);
    let account = fleet.final_name(&agent.name);
    let is_this_agent = format!("request.userInfo.username == {}", quoted(&format!("{accounts}{account}")));
    // A `namePrefix` or `nameSuffix` above the function renames the account, but not within this text.
    let may_be_this_agent = format!(
        "request.userInfo.username.startsWith({}) && request.userInfo.username.contains({})",
        quoted(&accounts),
        quoted(&account)
    );
    let is_the_fleets = has_label(ours::FLEET, &fleet.name);
    let is_unlabelled = format!("!oldObject.metadata.?labels[?{}].hasValue()", quoted(ours::FLEET));
    let list = |texts: &[&str]| format!("[{}]", texts.iter().map(|text| quoted(text)).join(", "));
    let is_unguarded = format!("!{}.exists(start, key.startsWith(start))", list(&GUARDED_KEYS));
    // Policies select pods by the set's labels. So none may come or go, and the fleet's own keep their values.
    let declared: BTreeSet<_> = fleet
        .runners
        .iter()
        .flat_map(|runner| [&runner.labels, &runner.fields().resource_meta()["autoscalingRunnerSet"]["labels"]])
        .flat_map(Node::keys)
        .collect();
    let is_stamp = format!(
        "key in object.metadata.labels && key in oldObject.metadata.labels && !(key in {}) && {is_unguarded}",
        list(&declared.into_iter().collect::<Vec<_>>())
    );
    let mut unchanged = vec![
        is_unchanged("?spec", "key == 'minRunners'"),
        is_unchanged("metadata.?annotations", &format!("key in {} || {is_unguarded}", list(&ours::RECORDED_BY_AGENT))),
        is_unchanged("metadata.?labels", &is_stamp),
    ];
    unchanged.extend(
        ["finalizers", "ownerReferences"]
            .map(|field| format!("object.metadata.?{field} == oldObject.metadata.?{field}")),
    );
    let is_another_kind = format!("request.resource.resource != {}", quoted(rights::SETS));
    let spec = node!({
        "failurePolicy": "Fail",
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            "resourceRules": [{
                "apiGroups": [(arc::GROUP)],
                "apiVersions": ["*"],
                "operations": ["UPDATE", "DELETE"],
                "resources": (arc::RESOURCES.into_iter().collect::<Node>()),
                "scope": "*",
            }],
        },
        "matchConditions": [{"name": "the-agent", "expression": (format!("{is_this_agent} || {may_be_this_agent} && {is_the_fleets}"))}],
        "validations": [
            {
                "expression": (format!("{is_the_fleets} || {is_unlabelled}")),
                "reason": "Forbidden",
                "message": "The agent may change only what its own fleet has.",
            },
            {
                "expression": (format!("{is_another_kind} || {}", unchanged.join(" && "))),
                "reason": "Forbidden",
                "message": "In a set, the agent may change only spec.minRunners and its own annotations.",
            },
        ],
    });
    let name = format!("{}-guard-agent.{}", fleet.name, agent.namespace);
    let draft = || Draft::new(fleet, Stage::Controller, "", &name);
    let binding = node!({"spec": {"policyName": (&name), "validationActions": ["Deny"]}});
    [draft().finish(Kind::POLICY, node!({"spec": spec})), draft().finish(Kind::POLICY_BINDING, binding)]
}
