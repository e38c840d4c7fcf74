//! Keeps the controller while it has a set to finalize.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::cel::{has_label, quoted};
use super::policy::{Guard, Keeping, of_namespaces, witnesses};
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::kubernetes::{Kind, RBAC_GROUP};
use crate::render::controller::grants;
use crate::render::object::Object;
use crate::resolve::Fleet;
use crate::yaml::node;

pub fn objects(guard: &Guard<'_>) -> Vec<Object> {
    let (fleet, own) = (guard.fleet, guard.fleet.controller.namespace.as_str());
    let mut objects = Vec::new();
    let mut add = |name: &str, witness: Kind<'static>, namespaces: BTreeSet<&str>| {
        objects.push(guard.keeping(name, &keeping(fleet, witness)));
        for namespace in namespaces {
            // The guard of a controller that watches one namespace has that in its name already.
            let part = guard.namespaces.is_none().then_some(namespace);
            objects.push(guard.binding(name, part, &witnesses(Some(namespace), node!({}))));
        }
    };
    if let Some(watched) = fleet.watched_namespace() {
        add("controller", arc::SET, [watched].into());
    } else {
        add(
            "controller",
            arc::SET,
            fleet.runners.iter().map(|runner| runner.namespace.as_str()).chain([own]).collect(),
        );
        // Listeners live beside the controller, so they reveal sets in namespaces that this fleet has never heard of.
        add("controller-tenants", arc::LISTENER, [own].into());
    }
    objects
}

fn keeping(fleet: &Fleet, witness: Kind<'static>) -> Keeping {
    let controller = &fleet.controller;
    let (deployment, account) = (fleet.final_name(&controller.name), fleet.controller_account());
    let id = |kind: &str, namespace: &str, name: &str| quoted(&format!("{kind}/{namespace}/{name}"));
    let mut guarded = vec![
        id("Namespace", "", &controller.namespace),
        id("Deployment", &controller.namespace, &deployment),
        id("ServiceAccount", &controller.namespace, &account),
    ];
    let mut names = BTreeSet::from([quoted(&deployment), quoted(&account)]);
    for grant in grants(fleet) {
        let name = fleet.final_name(&grant.name);
        let kinds =
            if grant.namespace.is_empty() { ["ClusterRole", "ClusterRoleBinding"] } else { ["Role", "RoleBinding"] };
        guarded.extend(kinds.map(|kind| id(kind, grant.namespace, &name)));
        names.insert(quoted(&name));
    }
    // The request's own name is empty when a collection is deleted.
    let deleted =
        "request.kind.kind + \"/\" + oldObject.metadata.?namespace.orValue(\"\") + \"/\" + oldObject.metadata.name";
    // A `namePrefix` or `nameSuffix` above the function renames these objects, but not within this text.
    let mut labels = vec![has_label(ours::FLEET, &fleet.name), has_label(key::PART_OF, key::CONTROLLER_PART)];
    labels.push(format!("[{}].exists(name, oldObject.metadata.name.contains(name))", names.into_iter().join(", ")));
    Keeping {
        witness,
        resources: &[
            ("", &["namespaces", "serviceaccounts"]),
            ("apps", &["deployments"]),
            (RBAC_GROUP, &["clusterrolebindings", "clusterroles", "rolebindings", "roles"]),
        ],
        namespaces: of_namespaces(&fleet.watched_namespace().into_iter().chain([&*controller.namespace]).collect()),
        applies: format!("(({deleted}) in [{}] || {})", guarded.join(", "), labels.join(" && ")),
        needed: "true".to_owned(),
    }
}
