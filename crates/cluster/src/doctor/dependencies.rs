//! What a set needs beside it, to work and to be deleted.

use std::collections::HashSet;

use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::references::{self, Purpose};
use runner_fleet_core::{api, arc};

use super::{Context, Finding, Problem};
use crate::live::Live;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = context.snapshot.of(arc::SET).flat_map(|set| of_set(context, set)).collect();
    // Old runners deregister with the Secret that they started with, which their set may name no more.
    let mut causes: HashSet<_> = findings.iter().map(|finding| finding.message.text().to_owned()).collect();
    let old = context.snapshot.of(arc::EPHEMERAL_SET).chain(context.snapshot.of(arc::RUNNER));
    findings.extend(
        old.flat_map(|holder| missing_secrets(context, holder))
            .filter(|finding| causes.insert(finding.message.text().to_owned())),
    );
    findings
}

/// Finds only the missing objects that keep a set from reaching GitHub.
pub(super) fn connections(context: &Context<'_>) -> Vec<Finding> {
    context.snapshot.of(arc::SET).flat_map(|set| of_connection(context, set)).collect()
}

fn of_connection(context: &Context<'_>, set: &Live) -> Vec<Finding> {
    let without_key = references::of(set.tree()).into_iter().find_map(|(id, _)| {
        let key = arc::missing_certificate(set.tree(), &id, context.snapshot.get(&id)?.tree())?;
        let cause = format!("{id} has no key `{key}`, so the controller cannot reach GitHub for this set");
        Some(Problem::MissingConfigMap.at(&set.id, cause, "add the certificate under that key"))
    });
    missing_secrets(context, set).into_iter().chain(without_key).collect()
}

pub(super) fn missing_secrets(context: &Context<'_>, holder: &Live) -> Vec<Finding> {
    let finding = |id: ObjectId| {
        let cause =
            format!("{id} does not exist, so the controller cannot reach GitHub for this set, not even to delete it");
        let name = if id.is(Kind::SECRET) { Problem::MissingSecret } else { Problem::MissingConfigMap };
        let cure = format!(
            "create the {} under that name; if an ExternalSecret or another object is to make it, read that one's status",
            id.kind
        );
        name.at(&holder.id, cause, cure).stopping_service()
    };
    references::of_connection(holder.tree()).filter(|id| context.snapshot.lacks(id)).map(finding).collect()
}

pub(super) fn of_set(context: &Context<'_>, set: &Live) -> Vec<Finding> {
    let named = references::of(set.tree());
    let managers = || named.iter().filter(|(_, purpose)| *purpose == Purpose::Manager).map(|(id, _)| id);
    let role = match managers().find(|id| context.snapshot.lacks(id)) {
        Some(id) => Some(format!("{id} does not exist")),
        None => unbound_controller(context, set, managers().find(|id| id.is(Kind::BINDING))),
    };
    let role = role.map(|cause| {
        let cure = "apply the fleet again, with `controller.namespace` and `controller.serviceAccount.name` as they \
            are in the cluster";
        let cause = format!("{cause}, so the controller can neither start runners nor clean up");
        Problem::MissingManagerRole.at(&set.id, cause, cure)
    });
    of_connection(context, set).into_iter().chain(role).collect()
}

/// Why the controller's account has no rights beside the set, if it has none.
fn unbound_controller(context: &Context<'_>, set: &Live, named: Option<&ObjectId>) -> Option<String> {
    let namespace = &set.id.namespace;
    if !context.snapshot.sees(Kind::BINDING, namespace) {
        return None;
    }
    let controller = context.controller(namespace)?;
    let binds_controller = |binding: &Live| {
        binding.subjects().iter().any(|subject| {
            subject.name == controller.pod().account() && subject.namespace.as_deref() == Some(&controller.id.namespace)
        })
    };
    let is_bound = match named {
        Some(id) => context.snapshot.get(id).is_some_and(binds_controller),
        // `managerRole: none` says that the rights come from elsewhere.
        None if api::has_our_label(set.tree()) => true,
        None => context
            .snapshot
            .of(Kind::BINDING)
            .any(|binding| binding.id.namespace == *namespace && binds_controller(binding)),
    };
    (!is_bound).then(|| {
        format!(
            "no manager RoleBinding in {namespace} names the account {}/{}",
            controller.id.namespace,
            controller.pod().account()
        )
    })
}
