//! What an object may do after a change that it could not before.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::grants::{Grants, role_of};
use super::right::Right;
use super::{Side, pod_security};
use crate::api::{PodSecurity, key as ours};
use crate::kubernetes::{CLOUD_IDENTITIES, ENFORCED_LEVEL, Kind, ObjectId, RBAC_GROUP};
use crate::view::{Binding, PodFields, PodTemplate, RoleFields, RuleFields, SetSpec, Subject};
use crate::yaml::Node;
use crate::{arc, render, rules};

const DEFAULT_ACCOUNT: &str = "default";

/// A side, and who holds what in it.
pub(super) struct Holdings<'a> {
    side: &'a Side,
    pub grants: Grants<'a>,
    /// By namespace.
    sets: HashMap<&'a str, Vec<&'a Node>>,
    /// The fleets that have a set and no guard.
    unguarded: HashSet<&'a str>,
}

fn fleet_of(manifest: &Node) -> &str {
    manifest.metadata().label(ours::FLEET)
}

impl<'a> Holdings<'a> {
    pub fn of(side: &'a Side) -> Self {
        let (mut sets, mut unguarded) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (id, set) in side.sets() {
            sets.entry(id.namespace.as_str()).or_default().push(set);
            unguarded.insert(fleet_of(set));
        }
        for (_, binding) in side.objects.iter().filter(|(id, _)| id.is(Kind::POLICY_BINDING)) {
            unguarded.remove(fleet_of(binding));
        }
        Self { side, grants: Grants::among(side), sets, unguarded }
    }

    /// Whether `manifest` is part of a guard that its fleet has replaced, or has no set left for.
    pub fn has_outgrown(&self, id: &ObjectId, manifest: &Node) -> bool {
        render::is_guard(id) && !fleet_of(manifest).is_empty() && !self.unguarded.contains(fleet_of(manifest))
    }

    /// Whether a policy that is not on this side would restrict anything that is.
    fn is_held_back_by(&self, id: &ObjectId, policy: &Node) -> bool {
        let selects = |set: &&Node| {
            let labels = set.metadata().labels().overlaid(PodTemplate::of(set).0.metadata().labels());
            let wanted = &policy["spec"]["podSelector"]["matchLabels"];
            // ARC and the hooks add labels that a fleet may not set.
            let may_be_added = |key| rules::reserved_label(key, false).is_some();
            wanted
                .entries()
                .all(|(key, value)| labels.get(key).map_or_else(|| may_be_added(key), |label| label == value))
        };
        match id.kind.as_str() {
            "NetworkPolicy" if fleet_of(policy).is_empty() => true,
            "NetworkPolicy" => self.sets.get(id.namespace.as_str()).is_some_and(|sets| sets.iter().any(selects)),
            _ => id.is(Kind::POLICY_BINDING) && !self.has_outgrown(id, policy),
        }
    }
}

/// `former_id` is what the object was called before.
pub(super) fn gained(id: &ObjectId, former_id: &ObjectId, old: &Holdings<'_>, new: &Holdings<'_>) -> Vec<Right> {
    let [before, after] =
        [(old, former_id), (new, id)].map(|(holdings, id)| holdings.side.objects.get(id).unwrap_or(Node::ABSENT));
    if id.is(Kind::ROLE) || id.is(Kind::CLUSTER_ROLE) {
        // The agent's Role names each set of its fleet, so a new runner gives it nothing of a new kind.
        let is_agents = |role: &Node| role.metadata().label(arc::key::COMPONENT) == ours::AGENT_COMPONENT;
        new_rules(before, after, is_agents(before) && is_agents(after))
    } else if after.is_null() && new.is_held_back_by(id, before) {
        vec![Right::BarrierRemoved]
    } else if id.kind == "NetworkPolicy" && before.is_present() && after.is_present() && before["spec"] != after["spec"]
    {
        vec![Right::BarrierChanged]
    } else {
        let had = privileges(id, before, old);
        // What an account newly holds is reported at the binding.
        let keeps_account = |right: &Right| {
            matches!(right, Right::Account { name, .. }
                if had.iter().any(|held| matches!(held, Right::Account { name: kept, .. } if kept == name)))
        };
        let gained = privileges(id, after, new)
            .into_iter()
            .filter(|privilege| !had.contains(privilege) && !keeps_account(privilege));
        let pairs =
            pods(id, before, old.side).into_iter().zip(pods(id, after, new.side)).filter(|_| after.is_present());
        let lost = lost_setting(id, before, after).map(|setting| Right::LostRestriction { container: None, setting });
        gained
            .chain(lost)
            .chain(wider_group(id, before, after))
            .chain(pairs.flat_map(|(before, after)| pod_security::lost_restrictions(&before, &after)))
            .collect()
    }
}

/// Only GitHub knows which repositories a group admits, so any move counts but one out of the default group.
fn wider_group(id: &ObjectId, before: &Node, after: &Node) -> Option<Right> {
    let [from, to] =
        [before, after].map(|set| SetSpec::of(set).group().stated().unwrap_or(arc::DEFAULT_GROUP).to_owned());
    let is_move = id.is(arc::SET) && after.is_present() && !from.eq_ignore_ascii_case(&to);
    (is_move && !from.eq_ignore_ascii_case(arc::DEFAULT_GROUP)).then_some(Right::RunnerGroup { from, to })
}

/// What a Namespace or an account no longer keeps its pods from.
fn lost_setting(id: &ObjectId, before: &Node, after: &Node) -> Option<String> {
    const TOKEN: &str = "automountServiceAccountToken";
    let level = PodSecurity::of_namespace;
    if after.is_null() {
        None
    } else if id.is(Kind::NAMESPACE) {
        (level(after) < level(before)).then(|| format!("{ENFORCED_LEVEL}: {}", level(before).as_str()))
    } else {
        (id.is(Kind::ACCOUNT) && before[TOKEN].is_false() && !after[TOKEN].is_false())
            .then(|| format!("{TOKEN}: false"))
    }
}

/// A group and a resource, or `None` and a URL.
type Target<'a> = (Option<&'a str>, &'a str);

fn targets(rule: &Node) -> impl Iterator<Item = Target<'_>> {
    let texts = |field| rule[field].items().iter().map(Node::text);
    let resources =
        texts("apiGroups").flat_map(move |group| texts("resources").map(move |resource| (Some(group), resource)));
    resources.chain(texts("nonResourceURLs").map(|url| (None, url)))
}

fn new_rules(before: &Node, after: &Node, takes_new_names: bool) -> Vec<Right> {
    const ANY: &str = "*";
    // The verbs for each target and name. `None` is every name.
    let mut had: HashMap<(Target<'_>, Option<&str>), HashSet<&str>> = HashMap::new();
    let names = |rule| names_of(rule, takes_new_names);
    for rule in RoleFields(before).rules().items() {
        for key in targets(rule).flat_map(|target| names(rule).into_iter().map(move |name| (target, name))) {
            had.entry(key).or_default().extend(RuleFields(rule).verbs().items().iter().map(Node::text));
        }
    }
    let mut gained = Vec::new();
    for rule in RoleFields(after).rules().items() {
        let names = names(rule);
        for (group, target) in targets(rule) {
            let around = [(group, target), (group, ANY), (group.and(Some(ANY)), target), (group.and(Some(ANY)), ANY)];
            let allows = |verb: &str, name| {
                let mut held =
                    around.iter().flat_map(|target| [(*target, name), (*target, None)]).filter_map(|key| had.get(&key));
                held.any(|verbs| verbs.contains(verb) || verbs.contains(ANY))
            };
            let verbs = RuleFields(rule)
                .verbs()
                .items()
                .iter()
                .map(Node::text)
                .filter(|verb| !names.iter().all(|name| allows(verb, *name)));
            let verbs: Vec<_> = verbs.map(str::to_owned).collect();
            if !verbs.is_empty() {
                let group = group.filter(|group| !group.is_empty()).map(|group| format!(".{group}"));
                gained.push(Right::Rule { verbs, resource: format!("{target}{}", group.unwrap_or_default()) });
            }
        }
    }
    gained
}

/// The names that `rule` is limited to, or just `None`. With `are_alike`, any such name is the same one.
fn names_of(rule: &Node, are_alike: bool) -> Vec<Option<&str>> {
    match RuleFields(rule).resource_names().items() {
        [] => vec![None],
        _ if are_alike => vec![Some("")],
        names => names.iter().map(Node::as_str).collect(),
    }
}

fn privileges(id: &ObjectId, manifest: &Node, holdings: &Holdings<'_>) -> BTreeSet<Right> {
    let mut privileges = BTreeSet::new();
    if id.group == RBAC_GROUP {
        privileges.extend(Binding(manifest).subjects().items().iter().map(Subject).map(|who| {
            let subject = Kind::new("", who.kind().text()).id(who.namespace().text(), who.name().text());
            Right::Binding { role: role_of(manifest), subject: subject.to_string() }
        }));
    } else if id.is(Kind::ACCOUNT) {
        let identities = CLOUD_IDENTITIES.iter().filter_map(|key| manifest.metadata().annotations()[key].as_str());
        privileges.extend(identities.map(|identity| Right::CloudIdentity { identity: identity.to_owned() }));
    } else {
        for pod in pods(id, manifest, holdings.side).iter().filter(|pod| PodFields(pod).containers().is_present()) {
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
            .map(|template| PodTemplate(template).spec().0.clone());
    [own, job, listener, scheduled, spec.clone()]
}

/// The accounts that the workflows of `set` run as.
pub(super) fn accounts_of_jobs(id: &ObjectId, set: &Node, side: &Side) -> Vec<ObjectId> {
    let [runner, job, ..] = pods(id, set, side);
    let name =
        |pod: &Node| Kind::ACCOUNT.id(&id.namespace, PodFields(pod).account().as_str().unwrap_or(DEFAULT_ACCOUNT));
    [runner, job].iter().filter(|pod| pod.is_present()).map(name).collect()
}

/// `None` for an account that is known to have no rights. One that is declared elsewhere may have any.
fn account_of(namespace: &str, pod: &Node, holdings: &Holdings<'_>) -> Option<Right> {
    let named = PodFields(pod).account().as_str();
    let name = named.unwrap_or(DEFAULT_ACCOUNT);
    let grants: Vec<_> = holdings.grants.of(namespace, name).collect();
    let has_identity = |account: &Node| CLOUD_IDENTITIES.iter().any(|key| account.metadata().annotations().has(key));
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
