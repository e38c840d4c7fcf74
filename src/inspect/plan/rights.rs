//! What an object may do after a change that it could not before.

use std::collections::BTreeSet;

use super::{Side, pod_security};
use crate::api::key as ours;
use crate::arc;
use crate::diagnostic::redact;
use crate::kubernetes::{CLOUD_IDENTITIES, Kind, ObjectId, RBAC_GROUP};
use crate::yaml::Node;

pub(super) fn gained(id: &ObjectId, old: &Side, new: &Side) -> Vec<String> {
    let [before, after] = [old, new].map(|side| side.objects.get(id).unwrap_or(Node::ABSENT));
    let is_barrier = id.kind == "NetworkPolicy" || id.is(Kind::POLICY_BINDING);
    let gained = if id.is(Kind::ROLE) || id.is(Kind::CLUSTER_ROLE) {
        // The agent's Role names each set of its fleet, so a new runner gives it nothing of a new kind.
        let is_agents = |role: &Node| role["metadata"]["labels"][arc::key::COMPONENT].text() == ours::AGENT_COMPONENT;
        new_rules(before, after, is_agents(before) && is_agents(after))
    } else if is_barrier && after.is_null() {
        vec!["what it refuses is allowed again".to_owned()]
    } else if id.kind == "NetworkPolicy" && !before.is_null() && before["spec"] != after["spec"] {
        vec!["it may let more through".to_owned()]
    } else {
        let had = privileges(id, before, old);
        let gained = privileges(id, after, new).into_iter().filter(|privilege| !had.contains(privilege));
        let pairs = pods(id, before, old).into_iter().zip(pods(id, after, new)).filter(|_| !after.is_null());
        gained.chain(pairs.flat_map(|(before, after)| pod_security::lost_restrictions(&before, &after))).collect()
    };
    gained.iter().map(|right| redact(right)).collect()
}

fn new_rules(before: &Node, after: &Node, takes_new_names: bool) -> Vec<String> {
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
            let verbs = Vec::from_iter(verbs.map(Node::text)).join(", ");
            let group = group.map(Node::text).filter(|group| !group.is_empty()).map(|group| format!(".{group}"));
            gained.extend(
                (!verbs.is_empty()).then(|| format!("may {verbs} `{}{}`", target.text(), group.unwrap_or_default())),
            );
        }
    }
    gained
}

fn privileges(id: &ObjectId, manifest: &Node, side: &Side) -> BTreeSet<String> {
    let mut privileges = BTreeSet::new();
    if id.group == RBAC_GROUP {
        let role = &manifest["roleRef"];
        privileges.extend(manifest["subjects"].items().iter().map(|who| {
            let subject = Kind::new("", who["kind"].text()).id(who["namespace"].text(), who["name"].text());
            format!("gives the {} `{}` to `{subject}`", role["kind"].text(), role["name"].text())
        }));
    } else if id.is(Kind::ACCOUNT) {
        let identities = CLOUD_IDENTITIES.iter().filter_map(|key| manifest["metadata"]["annotations"][key].as_str());
        privileges.extend(identities.map(|identity| format!("acts as `{identity}`")));
    } else {
        for pod in &pods(id, manifest, side) {
            privileges.extend(pod_security::privileges(pod));
            let account = pod["serviceAccountName"].as_str().filter(|name| may_have_rights(&id.namespace, name, side));
            privileges.extend(account.map(|name| format!("runs as the account `{name}`")));
        }
    }
    privileges
}

/// Wherever an object may have a pod's spec.
fn pods(id: &ObjectId, manifest: &Node, side: &Side) -> [Node; 4] {
    let job = if id.is(arc::SET) { side.job_pod(manifest) } else { Node::default() };
    let spec = &manifest["spec"];
    [spec["template"]["spec"].clone(), spec["listenerTemplate"]["spec"].clone(), job, spec.clone()]
}

/// One that is declared elsewhere may have any.
fn may_have_rights(namespace: &str, name: &str, side: &Side) -> bool {
    let Some(account) = side.objects.get(&Kind::ACCOUNT.id(namespace, name)) else { return true };
    let bindings = side.objects.range(Kind::BINDING.id(namespace, "")..).take_while(|(id, _)| id.is(Kind::BINDING));
    CLOUD_IDENTITIES.iter().any(|key| account["metadata"]["annotations"].has(key))
        || bindings.flat_map(|(_, binding)| binding["subjects"].items()).any(|who| who["name"].text() == name)
}
