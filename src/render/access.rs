//! The accounts and roles that runners share: in each namespace once, and only if a runner there uses them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{ClusterRole, PolicyRule, Role};

use super::object::{Draft, Object};
use super::order::Stage;
use super::rbac;
use crate::api::{Account, ManagerRole, key as ours};
use crate::arc::{key, rights};
use crate::resolve::{BuiltIn, DeclaredAccount, Fleet, Runner};
use crate::yaml::{Node, node};

/// The accounts of one namespace, and those that hold each role.
#[derive(Default)]
struct Usage<'a> {
    accounts: BTreeMap<&'a str, Option<&'a DeclaredAccount>>,
    roles: BTreeMap<String, BTreeSet<&'a str>>,
    cluster_roles: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Usage<'a> {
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

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let mut namespaces: BTreeMap<&str, Usage<'_>> = BTreeMap::new();
    for runner in &fleet.runners {
        namespaces.entry(&runner.namespace).or_default().add(fleet, runner);
    }
    let mut objects: Vec<_> =
        namespaces.into_iter().flat_map(|(name, usage)| of_namespace(fleet, name, usage)).collect();
    if fleet.spec.lifecycle.manager_role == ManagerRole::PerScaleSet {
        objects.extend(fleet.runners.iter().flat_map(|runner| own_manager(fleet, runner)));
    }
    objects
}

fn of_namespace(fleet: &Fleet, namespace: &str, mut usage: Usage<'_>) -> Vec<Object> {
    let draft = |name: &str| Draft::new(fleet, Stage::Shared, namespace, name);
    let subjects =
        |accounts: &BTreeSet<&str>| accounts.iter().map(|name| rbac::account(namespace, name)).collect::<Vec<_>>();
    let mut objects: Vec<_> =
        usage.accounts.iter().filter_map(|(name, declared)| service_account(draft(name), *declared)).collect();
    let shares_manager = fleet.spec.lifecycle.manager_role == ManagerRole::Shared;
    if shares_manager {
        usage.roles.entry(BuiltIn::Manager.name(&fleet.name)).or_default();
    }
    for (name, accounts) in &usage.roles {
        let built_in = fleet.built_in_role(name);
        let mut role = draft(name).declared_by(&fleet.written()["roles"][name]);
        let mut subjects = subjects(accounts);
        if shares_manager && built_in == Some(BuiltIn::Manager) {
            role = role.labelled(&node!({(key::COMPONENT): (ours::MANAGER_COMPONENT)}));
            subjects.insert(0, rbac::controller_account(fleet));
        }
        let mut binding = role.clone();
        if built_in.is_none() {
            binding.name = format!("{}-role-{name}", fleet.name);
        }
        objects.push(rbac::role(role, rules(fleet, name)));
        objects.push(rbac::binding::<Role>(binding, name, subjects));
    }
    for (name, accounts) in &usage.cluster_roles {
        let binding = draft(&format!("{}-clusterrole-{name}", fleet.name));
        objects.push(rbac::binding::<ClusterRole>(binding, name, subjects(accounts)));
    }
    objects
}

fn service_account(draft: Draft<'_>, declared: Option<&DeclaredAccount>) -> Option<Object> {
    let written = declared.map_or(Node::ABSENT, |account| &account.tree);
    let declared = declared.map(|account| &account.settings);
    let account = ServiceAccount {
        image_pull_secrets: declared
            .and_then(|account| account.image_pull_secrets.clone())
            .filter(|secrets| !secrets.is_empty()),
        automount_service_account_token: declared.and_then(|account| account.automount_service_account_token),
        ..ServiceAccount::default()
    };
    declared.is_none_or(Account::is_created).then(|| draft.declared_by(written).typed(&account))
}

/// A built-in's rules, and then those that the fleet declares under its name.
fn rules(fleet: &Fleet, role: &str) -> Vec<PolicyRule> {
    let mut rules = match fleet.built_in_role(role) {
        Some(BuiltIn::Manager) => rights::manager(),
        Some(BuiltIn::KubeMode) => rights::container_hooks(true),
        Some(BuiltIn::KubeNoVolume) => rights::container_hooks(false),
        Some(BuiltIn::Runner) | None => Vec::new(),
    };
    rules.extend(fleet.spec.roles.get(role).into_iter().flat_map(|role| role.rules.clone()));
    rules
}

/// The chart's name, so that a move from the chart takes its objects over.
pub(super) fn own_manager_name(runner: &Runner) -> String {
    format!("{}-gha-rs-manager", runner.plain_name)
}

fn own_manager(fleet: &Fleet, runner: &Runner) -> [Object; 2] {
    let shared_name = BuiltIn::Manager.name(&fleet.name);
    let draft = Draft::new(fleet, Stage::Shared, &runner.namespace, &own_manager_name(runner))
        .declared_by(&fleet.written()["roles"][&shared_name])
        .declared_by(&runner.tree)
        .with_finalizer(key::CLEANUP_PROTECTION);
    rbac::grant(draft, rules(fleet, &shared_name), rbac::controller_account(fleet))
}
