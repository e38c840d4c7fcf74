//! The accounts and roles that runners share: in each namespace once, and only if a runner there uses them.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{ClusterRole, Role};

use super::object::{Draft, Object};
use super::order::Stage;
use super::rbac;
use crate::api::{Account, ManagerRole, key as ours};
use crate::arc::key;
use crate::resolve::{BuiltIn, DeclaredAccount, Fleet, Holders, Runner};
use crate::yaml::{Node, node};

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let mut objects: Vec<_> =
        fleet.holders().into_iter().flat_map(|(name, holders)| of_namespace(fleet, name, holders)).collect();
    if fleet.spec.lifecycle.manager_role == ManagerRole::PerScaleSet {
        objects.extend(fleet.runners.iter().flat_map(|runner| own_manager(fleet, runner)));
    }
    objects
}

fn of_namespace(fleet: &Fleet, namespace: &str, mut holders: Holders<'_>) -> Vec<Object> {
    let draft = |name: &str| Draft::new(fleet, Stage::Shared, namespace, name);
    let subjects =
        |accounts: &BTreeSet<&str>| accounts.iter().map(|name| rbac::account(namespace, name)).collect::<Vec<_>>();
    let mut objects: Vec<_> =
        holders.accounts.iter().filter_map(|(name, declared)| service_account(draft(name), *declared)).collect();
    let shares_manager = fleet.spec.lifecycle.manager_role == ManagerRole::Shared;
    if shares_manager {
        holders.roles.entry(BuiltIn::Manager.name(&fleet.name)).or_default();
    }
    for (name, accounts) in &holders.roles {
        let built_in = fleet.built_in_role(name);
        let mut role = draft(name).declared_by(&fleet.written().roles()[name]);
        let mut subjects = subjects(accounts);
        if shares_manager && built_in == Some(BuiltIn::Manager) {
            role = role.labelled(&node!({(key::COMPONENT): (ours::MANAGER_COMPONENT)}));
            subjects.insert(0, rbac::controller_account(fleet));
        }
        if fleet.has_guard() && matches!(built_in, Some(BuiltIn::KubeMode | BuiltIn::KubeNoVolume)) {
            role.annotations
                .set(&[ours::HOOK_ACCOUNTS], accounts.iter().map(|name| format!("{name},")).collect::<String>());
        }
        let mut binding = role.clone();
        if built_in.is_none() {
            binding.name = format!("{}-role-{name}", fleet.name);
        }
        objects.push(rbac::role(role, fleet.rules_of(name)));
        objects.push(rbac::binding::<Role>(binding, name, subjects));
    }
    for (name, accounts) in &holders.cluster_roles {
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

/// The chart's name, so that a move from the chart takes its objects over.
pub(super) fn own_manager_name(runner: &Runner) -> String {
    format!("{}-gha-rs-manager", runner.plain_name)
}

fn own_manager(fleet: &Fleet, runner: &Runner) -> [Object; 2] {
    let shared_name = BuiltIn::Manager.name(&fleet.name);
    let draft = Draft::new(fleet, Stage::Shared, &runner.namespace, &own_manager_name(runner))
        .declared_by(&fleet.written().roles()[&shared_name])
        .declared_by(&runner.tree)
        .with_finalizer(key::CLEANUP_PROTECTION);
    rbac::grant(draft, fleet.rules_of(&shared_name), rbac::controller_account(fleet))
}
