//! Which accounts each namespace has, and which roles they hold there.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::rbac::v1::PolicyRule;

use super::fleet::{BuiltIn, Fleet};
use super::runner::Runner;
use super::set::DeclaredAccount;
use crate::arc::rights;

/// The accounts of one namespace, and those that hold each role.
#[derive(Default)]
pub struct Holders<'a> {
    pub accounts: BTreeMap<&'a str, Option<&'a DeclaredAccount>>,
    pub roles: BTreeMap<String, BTreeSet<&'a str>>,
    pub cluster_roles: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Holders<'a> {
    fn add(&mut self, fleet: &'a Fleet, runner: &'a Runner) {
        for name in runner.accounts() {
            let declared = runner.declared_account(name);
            let is_first_use = self.accounts.insert(name, declared).is_none();
            let Some(account) = declared.filter(|_| is_first_use).map(|account| &account.settings) else { continue };
            for role in &account.roles {
                self.roles.entry(role.clone()).or_default().insert(name);
            }
            for role in &account.cluster_roles {
                self.cluster_roles.entry(role).or_default().insert(name);
            }
        }
        if runner.mode().is_kubernetes() && runner.has_created_account() {
            self.roles.entry(BuiltIn::of(runner.mode()).name(&fleet.name)).or_default().insert(&runner.account);
        }
    }
}

impl Fleet {
    /// By namespace.
    pub fn holders(&self) -> BTreeMap<&str, Holders<'_>> {
        let mut namespaces: BTreeMap<&str, Holders<'_>> = BTreeMap::new();
        for runner in &self.runners {
            namespaces.entry(&runner.namespace).or_default().add(self, runner);
        }
        namespaces
    }

    /// A built-in's rules, and then those that the fleet declares under its name.
    pub fn rules_of(&self, role: &str) -> Vec<PolicyRule> {
        let mut rules = match self.built_in_role(role) {
            Some(BuiltIn::Manager) => rights::manager(),
            Some(BuiltIn::KubeMode) => rights::container_hooks(true),
            Some(BuiltIn::KubeNoVolume) => rights::container_hooks(false),
            Some(BuiltIn::Runner) | None => Vec::new(),
        };
        rules.extend(self.spec.roles.get(role).into_iter().flat_map(|role| role.rules.clone()));
        rules
    }
}
