//! What a set needs beside it, to work and to be deleted.

use super::{Finding, Patient};
use crate::cluster::live::{Kind, Live};
use crate::render::{self, ObjectId};

pub(super) fn check(patient: &Patient<'_>) -> Vec<Finding> {
    patient.snapshot.of(Kind::SET).flat_map(|set| of_set(patient, set)).collect()
}

pub(super) fn of_set(patient: &Patient<'_>, set: &Live) -> Vec<Finding> {
    let needs = render::needs(set);
    let missing = |kind: Kind| needs.iter().filter(move |id| id.kind == kind.name && patient.snapshot.lacks(kind, id));
    let secret = |id: &ObjectId| {
        let cause =
            format!("{id} does not exist, so the controller cannot reach GitHub for this set, not even to delete it");
        Finding::new("missing-secret", Some(&set.id), cause, "create the Secret again, under that name")
    };
    let role = match missing(Kind::ROLE).chain(missing(Kind::BINDING)).next() {
        Some(id) => Some(format!("{id} does not exist")),
        None => unbound_controller(patient, set, needs.iter().find(|id| id.kind == Kind::BINDING.name)),
    };
    let role = role.map(|cause| {
        let cure = "apply the fleet again, with `controller.namespace` and `controller.serviceAccount.name` as they \
            are in the cluster";
        let cause = format!("{cause}, so the controller can neither start runners nor clean up");
        Finding::new("missing-manager-role", Some(&set.id), cause, cure)
    });
    missing(Kind::SECRET).map(secret).chain(role).collect()
}

/// Why the controller's account has no rights beside the set, if it has none.
fn unbound_controller(patient: &Patient<'_>, set: &Live, named: Option<&ObjectId>) -> Option<String> {
    let namespace = &set.id.namespace;
    let controller = patient.controller(namespace).filter(|_| patient.snapshot.sees(Kind::BINDING, namespace))?;
    let binds_controller = |binding: &Live| {
        let mut subjects = binding["subjects"].items().iter();
        subjects.any(|subject| {
            subject["name"].text() == controller.account() && subject["namespace"].text() == controller.0.id.namespace
        })
    };
    let is_bound = match named {
        Some(id) => patient.snapshot.get(id).is_some_and(binds_controller),
        // `managerRole: none` says that the rights come from elsewhere.
        None if render::is_ours(set) => true,
        None => patient
            .snapshot
            .of(Kind::BINDING)
            .any(|binding| binding.id.namespace == *namespace && binds_controller(binding)),
    };
    (!is_bound).then(|| {
        format!(
            "no manager RoleBinding in {namespace} names the account {}/{}",
            controller.0.id.namespace,
            controller.account()
        )
    })
}
