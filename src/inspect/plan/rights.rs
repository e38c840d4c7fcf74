//! What an object may do after a change that it could not before.

use std::collections::BTreeSet;

use super::grants::{Grants, role_of};
use super::right::Right;
use super::{Side, pod_security};
use crate::api::{PodSecurity, key as ours};
use crate::arc;
use crate::kubernetes::{CLOUD_IDENTITIES, ENFORCED_LEVEL, Kind, ObjectId, RBAC_GROUP};
use crate::yaml::Node;

const DEFAULT_ACCOUNT: &str = "default";

/// A side, and who holds what in it.
pub(super) struct Holdings<'a> {
    side: &'a Side,
    pub grants: Grants<'a>,
}

impl<'a> Holdings<'a> {
    pub fn of(side: &'a Side) -> Self {
        Self { side, grants: Grants::among(side) }
    }
}

pub(super) fn gained(id: &ObjectId, old: &Holdings<'_>, new: &Holdings<'_>) -> Vec<Right> {
    let [before, after] = [old, new].map(|own| own.side.objects.get(id).unwrap_or(Node::ABSENT));
    let is_barrier = id.kind == "NetworkPolicy" || id.is(Kind::POLICY_BINDING);
    if id.is(Kind::ROLE) || id.is(Kind::CLUSTER_ROLE) {
        // The agent's Role names each set of its fleet, so a new runner gives it nothing of a new kind.
        let is_agents = |role: &Node| role["metadata"]["labels"][arc::key::COMPONENT].text() == ours::AGENT_COMPONENT;
        new_rules(before, after, is_agents(before) && is_agents(after))
    } else if is_barrier && after.is_null() {
        vec![Right::BarrierRemoved]
    } else if id.kind == "NetworkPolicy" && !before.is_null() && before["spec"] != after["spec"] {
        vec![Right::BarrierChanged]
    } else {
        let had = privileges(id, before, old);
        // What an account newly holds is reported at the binding.
        let keeps_account = |right: &Right| {
            matches!(right, Right::Account { name, .. }
                if had.iter().any(|own| matches!(own, Right::Account { name: kept, .. } if kept == name)))
        };
        let gained = privileges(id, after, new)
            .into_iter()
            .filter(|privilege| !had.contains(privilege) && !keeps_account(privilege));
        let pairs = pods(id, before, old.side).into_iter().zip(pods(id, after, new.side)).filter(|_| !after.is_null());
        let lost = lost_setting(id, before, after).map(|setting| Right::LostRestriction { container: None, setting });
        gained
            .chain(lost)
            .chain(pairs.flat_map(|(before, after)| pod_security::lost_restrictions(&before, &after)))
            .collect()
    }
}

/// What a Namespace or an account no longer keeps its pods from.
fn lost_setting(id: &ObjectId, before: &Node, after: &Node) -> Option<String> {
    const TOKEN: &str = "automountServiceAccountToken";
    let level = |namespace: &Node| {
        namespace["metadata"]["labels"][ENFORCED_LEVEL].to_typed().unwrap_or(PodSecurity::Privileged)
    };
    if after.is_null() {
        None
    } else if id.is(Kind::NAMESPACE) {
        (level(after) < level(before)).then(|| format!("{ENFORCED_LEVEL}: {}", level(before).as_str()))
    } else {
        (id.is(Kind::ACCOUNT) && before[TOKEN] == false.into() && after[TOKEN] != false.into())
            .then(|| format!("{TOKEN}: false"))
    }
}

fn new_rules(before: &Node, after: &Node, takes_new_names: bool) -> Vec<Right> {
    let covers = |rule: &Node, field: &str, wanted: &Node| {
        rule[field].items().iter().any(|own| own == wanted || own.text() == "*")
    };
    let mut gained = Vec::new();
    for rule in after["rules"].items() {
        let names = &rule["resourceNames"];
        let has_names = |old: &&Node| {
            let own = old["resourceNames"].items();
            own.is_empty()
                || !names.is_empty() && (takes_new_names || names.items().iter().all(|name| own.contains(name)))
        };
        let groups = rule["apiGroups"].items().iter();
        let resources =
            groups.flat_map(|group| rule["resources"].items().iter().map(move |resource| (Some(group), resource)));
        for (group, target) in resources.chain(rule["nonResourceURLs"].items().iter().map(|url| (None, url))) {
            let is_about_target = |old: &&Node| match group {
                Some(group) => covers(old, "apiGroups", group) && covers(old, "resources", target),
                None => covers(old, "nonResourceURLs", target),
            };
            let had: Vec<_> = before["rules"].items().iter().filter(has_names).filter(is_about_target).collect();
            let verbs = rule["verbs"].items().iter().filter(|verb| !had.iter().any(|old| covers(old, "verbs", verb)));
            let verbs = Vec::from_iter(verbs.map(|verb| verb.text().to_owned()));
            let group = group.map(Node::text).filter(|group| !group.is_empty()).map(|group| format!(".{group}"));
            let resource = format!("{}{}", target.text(), group.unwrap_or_default());
            gained.extend((!verbs.is_empty()).then_some(Right::Rule { verbs, resource }));
        }
    }
    gained
}

fn privileges(id: &ObjectId, manifest: &Node, holdings: &Holdings<'_>) -> BTreeSet<Right> {
    let mut privileges = BTreeSet::new();
    if id.group == RBAC_GROUP {
        privileges.extend(manifest["subjects"].items().iter().map(|who| {
            let subject = Kind::new("", who["kind"].text()).id(who["namespace"].text(), who["name"].text());
            Right::Binding { role: role_of(manifest), subject: subject.to_string() }
        }));
    } else if id.is(Kind::ACCOUNT) {
        let identities = CLOUD_IDENTITIES.iter().filter_map(|key| manifest["metadata"]["annotations"][key].as_str());
        privileges.extend(identities.map(|identity| Right::CloudIdentity { identity: identity.to_owned() }));
    } else {
        for pod in pods(id, manifest, holdings.side).iter().filter(|pod| pod.has("containers")) {
            privileges.extend(pod_security::privileges(pod));
            privileges.extend(account_of(&id.namespace, pod, holdings));
        }
    }
    privileges
}

/// Wherever an object may have a pod's spec.
fn pods(id: &ObjectId, manifest: &Node, side: &Side) -> [Node; 5] {
    let job = if id.is(arc::SET) { side.job_pod(manifest) } else { Node::default() };
    let spec = &manifest["spec"];
    let [own, listener, scheduled] =
        [&spec["template"], &spec["listenerTemplate"], &spec["jobTemplate"]["spec"]["template"]]
            .map(|template| template["spec"].clone());
    [own, job, listener, scheduled, spec.clone()]
}

/// The accounts that the workflows of `set` run as.
pub(super) fn accounts_of_jobs(id: &ObjectId, set: &Node, side: &Side) -> Vec<ObjectId> {
    let [runner, job, ..] = pods(id, set, side);
    let name =
        |pod: &Node| Kind::ACCOUNT.id(&id.namespace, pod["serviceAccountName"].as_str().unwrap_or(DEFAULT_ACCOUNT));
    [runner, job].iter().filter(|pod| !pod.is_null()).map(name).collect()
}

/// Nothing for an account that is known to have no rights. One that is declared elsewhere may have any.
fn account_of(namespace: &str, pod: &Node, holdings: &Holdings<'_>) -> Option<Right> {
    let named = pod["serviceAccountName"].as_str();
    let name = named.unwrap_or(DEFAULT_ACCOUNT);
    let grants = Vec::from_iter(holdings.grants.of(namespace, name));
    let has_identity = |account: &Node| CLOUD_IDENTITIES.iter().any(|key| account["metadata"]["annotations"].has(key));
    let account = holdings.side.objects.get(&Kind::ACCOUNT.id(namespace, name));
    let from_outside = grants.iter().filter(|grant| grant.binding.namespace != namespace);
    // A role that is made here has lines of its own, and the controller has one in each namespace.
    let from_outside =
        from_outside.filter(|grant| !holdings.side.objects.contains_key(&grant.role.id(&grant.binding.namespace)));
    let holds = from_outside.map(|grant| match grant.binding.namespace.as_str() {
        "" => format!("{} in every namespace", grant.role),
        other => format!("{} in `{other}`", grant.role),
    });
    let has_rights = !grants.is_empty() || account.map_or(named.is_some(), has_identity);
    has_rights.then(|| Right::Account { name: name.to_owned(), holds: holds.collect() })
}
