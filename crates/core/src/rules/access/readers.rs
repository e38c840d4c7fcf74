//! Which accounts can read the Secrets with GitHub's credentials.

use std::collections::{BTreeSet, HashMap};

use k8s_openapi::api::rbac::v1::PolicyRule;

use crate::diagnostic::Origin;
use crate::kubernetes::{Kind, ObjectId};
use crate::references;
use crate::resolve::{Fleet, Objects, Set};
use crate::view::{Binding, RoleFields, Subject};
use crate::yaml::Node;

/// Kubernetes' own ClusterRoles that may read Secrets.
const READING_ROLES: [&str; 3] = ["admin", "cluster-admin", "edit"];
/// Whoever may make one of these can mount any Secret of the namespace.
const WORKLOADS: [(&str, &[&str]); 3] = [
    ("", &["pods", "replicationcontrollers"]),
    ("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"]),
    ("batch", &["cronjobs", "jobs"]),
];
/// For a namespace or an account's name.
const ANY: &str = "";

/// The Secrets that a role opens, wherever it is bound.
enum Reach {
    All,
    Named(BTreeSet<String>),
}

impl Reach {
    fn of(rules: &[PolicyRule]) -> Self {
        let mut named = BTreeSet::new();
        for rule in rules {
            let has = |listed: &[String], wanted: &[&str]| {
                listed.iter().any(|entry| entry == "*" || wanted.contains(&&**entry))
            };
            let allows = |group, resources: &[&str], verbs: &[&str]| {
                has(rule.api_groups.as_deref().unwrap_or_default(), &[group])
                    && has(rule.resources.as_deref().unwrap_or_default(), resources)
                    && has(&rule.verbs, verbs)
            };
            // A patch is answered with the whole object.
            let reads = allows("", &["secrets"], &["get", "list", "watch", "patch"]);
            match rule.resource_names.as_deref().unwrap_or_default() {
                [] if reads || WORKLOADS.iter().any(|(group, kinds)| allows(group, kinds, &["create"])) => {
                    return Self::All;
                }
                names if reads => named.extend(names.iter().cloned()),
                _ => {}
            }
        }
        Self::Named(named)
    }

    fn of_cluster_role(name: &str) -> Self {
        if READING_ROLES.contains(&name) { Self::All } else { Self::Named(BTreeSet::new()) }
    }
}

/// One way for an account to a Secret.
#[derive(Clone)]
pub struct Way<'a> {
    pub secret: &'a str,
    pub role: String,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Readers<'a> {
    /// By namespace, and all of them under [`ANY`].
    secrets: HashMap<&'a str, BTreeSet<&'a str>>,
    /// By an account's namespace and name.
    ways: HashMap<(String, String), Way<'a>>,
}

impl<'a> Readers<'a> {
    /// `objects` may hold roles and bindings.
    pub fn new(sets: impl Iterator<Item = &'a Set>, objects: &Objects<'_>) -> Self {
        let mut readers = Self::default();
        for (set, secret) in sets.filter_map(|set| Some((set, set.secret()?))) {
            for namespace in [&set.namespace, ANY] {
                readers.secrets.entry(namespace).or_default().insert(secret);
            }
        }
        let roles = objects.iter().filter(|(id, _)| id.is(Kind::ROLE) || id.is(Kind::CLUSTER_ROLE));
        let reach = |role: &Node| Reach::of(&RoleFields(role).rules().to_typed::<Vec<_>>().unwrap_or_default());
        let roles: HashMap<_, _> = roles.map(|(id, role)| (id, reach(role))).collect();
        for (id, binding) in objects.iter().filter(|(id, _)| id.is_binding()) {
            let role = references::role_of(id, binding);
            let known = Reach::of_cluster_role(if role.is(Kind::CLUSTER_ROLE) { &role.name } else { "" });
            let reach = roles.get(&role).unwrap_or(&known);
            readers.bind(id, binding, &role.name, reach);
        }
        readers
    }

    /// Adds the roles that the fleet binds: to its accounts, and in its `objects`.
    pub fn add_roles_of(&mut self, fleet: &Fleet, objects: &Objects<'_>) {
        let mut roles = HashMap::new();
        for (namespace, holders) in fleet.holders() {
            let listing = |account: &str, field: &str, role: &str| {
                let listed = holders.accounts.get(account).copied().flatten().map(|account| &account.tree[field]);
                let listed = listed.into_iter().flat_map(Node::items).find(|listed| listed.text() == role);
                listed.map(|listed| listed.origin.clone()).unwrap_or_default()
            };
            for (role, accounts) in &holders.roles {
                let reach = roles.entry(role.clone()).or_insert_with(|| Reach::of(&fleet.rules_of(role)));
                for account in accounts {
                    self.add((namespace, account), namespace, role, reach, || listing(account, "roles", role));
                }
            }
            for (role, accounts) in &holders.cluster_roles {
                for account in accounts {
                    let origin = || listing(account, "clusterRoles", role);
                    self.add((namespace, account), namespace, role, &Reach::of_cluster_role(role), origin);
                }
            }
        }
        for (id, binding) in objects.iter().filter(|(id, _)| id.is(Kind::BINDING)) {
            let role = references::role_of(id, binding);
            if role.is(Kind::ROLE) && !objects.contains_key(&role) {
                let reach =
                    roles.entry(role.name.to_string()).or_insert_with(|| Reach::of(&fleet.rules_of(&role.name)));
                self.bind(id, binding, &role.name, reach);
            }
        }
    }

    fn bind(&mut self, id: &ObjectId, binding: &Node, role: &str, reach: &Reach) {
        for subject in Binding(binding).subjects().items().iter().map(Subject) {
            let name = subject.name().text();
            let account = match subject.kind().text() {
                "ServiceAccount" => Some((subject.namespace().as_str().unwrap_or(&id.namespace), name)),
                "User" => name.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':')),
                _ if ["system:authenticated", "system:serviceaccounts"].contains(&name) => Some((ANY, ANY)),
                _ => name.strip_prefix("system:serviceaccounts:").map(|namespace| (namespace, ANY)),
            };
            if let Some(account) = account {
                self.add(account, &id.namespace, role, reach, || subject.name().origin.clone());
            }
        }
    }

    fn add(&mut self, account: (&str, &str), bound_in: &str, role: &str, reach: &Reach, origin: impl Fn() -> Origin) {
        let Some(secrets) = self.secrets.get(bound_in) else { return };
        let secret = match reach {
            Reach::All => secrets.first(),
            Reach::Named(names) => names.iter().find_map(|name| secrets.get(name.as_str())),
        };
        if let Some(secret) = secret {
            let way = || Way { secret, role: role.to_owned(), origin: origin() };
            self.ways.entry((account.0.to_owned(), account.1.to_owned())).or_insert_with(way);
        }
    }

    pub fn is_credential(&self, namespace: &str, secret: &str) -> bool {
        self.secrets.get(namespace).is_some_and(|secrets| secrets.contains(secret))
    }

    pub fn way_of(&self, namespace: &str, account: &str) -> Option<&Way<'a>> {
        if self.ways.is_empty() {
            return None;
        }
        let keys = [(namespace, account), (namespace, ANY), (ANY, ANY)];
        keys.into_iter().find_map(|(namespace, account)| self.ways.get(&(namespace.to_owned(), account.to_owned())))
    }
}
