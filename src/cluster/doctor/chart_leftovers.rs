//! What a Helm release leaves behind: `cleanup-*` annotations, `cleanup-protection` finalizers and field ownership.

use std::collections::HashSet;

use serde_json::{Map, Value as Json, json};

use super::finding::Action;
use super::{Finding, Patient, Repairs};
use crate::api::key as ours;
use crate::arc::key;
use crate::cluster::live::{Kind, Live};
use crate::render;
use crate::yaml::Node;

const ANNOTATIONS: [(&str, Kind); 7] = [
    (key::CLEANUP_MANAGER_ROLE, Kind::ROLE),
    (key::CLEANUP_MANAGER_BINDING, Kind::BINDING),
    ("actions.github.com/cleanup-github-secret-name", Kind::SECRET),
    ("actions.github.com/cleanup-kubernetes-mode-role-binding-name", Kind::BINDING),
    ("actions.github.com/cleanup-kubernetes-mode-role-name", Kind::ROLE),
    ("actions.github.com/cleanup-kubernetes-mode-service-account-name", Kind::ACCOUNT),
    ("actions.github.com/cleanup-no-permission-service-account-name", Kind::ACCOUNT),
];

pub(super) fn check(patient: &Patient<'_>) -> Vec<Finding> {
    let sets = || patient.snapshot.of(Kind::SET);
    let named: HashSet<_> = sets()
        .flat_map(|set| ANNOTATIONS.map(|(annotation, kind)| kind.id(&set.id.namespace, set.annotation(annotation))))
        .collect();
    let needed: HashSet<_> = sets().flat_map(|set| render::needs(set)).collect();
    let abandoned = patient
        .snapshot
        .protected()
        .filter(|object| patient.snapshot.sees(Kind::SET, &object.id.namespace) && !named.contains(&object.id));
    let finalizers = abandoned.map(|object| finalizer(object, needed.contains(&object.id)));
    let owned = sets().chain(patient.controllers.iter().map(|controller| controller.0)).filter_map(helm_ownership);
    sets().filter_map(annotations).chain(owned).chain(finalizers).collect()
}

/// A set that a fleet has taken over keeps whatever of Helm's the fleet does not set.
fn annotations(set: &Live) -> Option<Finding> {
    let shares_manager = !set.annotation(ours::MANAGER_ROLE).is_empty();
    let is_leftover = |annotation: &&str| {
        let is_manager = [key::CLEANUP_MANAGER_ROLE, key::CLEANUP_MANAGER_BINDING].contains(annotation);
        !set.annotation(annotation).is_empty() && (shares_manager || !is_manager)
    };
    let leftovers = ANNOTATIONS.iter().map(|(annotation, _)| *annotation).filter(is_leftover);
    let removal: Map<_, _> = leftovers.map(|annotation| (annotation.to_owned(), Json::Null)).collect();
    (render::is_ours(set) && !set.is_terminating() && !removal.is_empty()).then(|| {
        let cause = "the chart's cleanup-* annotations name objects that the fleet does not make";
        let finding = Finding::new(
            "chart-leftover",
            Some(&set.id),
            cause,
            "`--fix` removes them, and then those objects' finalizers",
        );
        finding.repaired_by(
            Repairs::Safe,
            set,
            Action::metadata(set, json!({"annotations": removal})),
            "cleanup-* annotations removed",
        )
    })
}

/// Server-side apply removes a field only when its last owner drops it, and Helm never will.
fn helm_ownership(object: &Live) -> Option<Finding> {
    let is_helm = |entry: &&Node| ["helm", "helm-controller"].contains(&entry["manager"].text());
    let (helms, others): (Vec<_>, Vec<_>) = object["metadata"]["managedFields"].items().iter().partition(is_helm);
    let is_taken_over = render::is_ours(object) && !object.is_terminating() && !others.is_empty();
    (is_taken_over && !helms.is_empty()).then(|| {
        let cause = "Helm still owns some of its fields, so they would stay after you drop them from the fleet";
        let release = Action::metadata(object, json!({"managedFields": others}));
        Finding::new("chart-leftover", Some(&object.id), cause, "`--fix` removes Helm as their owner").repaired_by(
            Repairs::Safe,
            object,
            release,
            "Helm's ownership removed",
        )
    })
}

fn finalizer(object: &Live, is_needed: bool) -> Finding {
    let finding = |cause: &str, cure| {
        Finding::new("orphaned-finalizer", Some(&object.id), format!("{cause} {}", key::CLEANUP_PROTECTION), cure)
    };
    if is_needed && object.is_terminating() {
        return finding(
            "it has been deleted while a set still uses it, and all that keeps it is",
            "copy it under a new name, and point the fleet at the copy",
        );
    }
    let strip = Action::strip_finalizers(object, |finalizer| finalizer == key::CLEANUP_PROTECTION);
    finding("no set names it, so nothing will ever remove its finalizer", "`--fix` removes the finalizer").repaired_by(
        Repairs::Safe,
        object,
        strip,
        "finalizer removed",
    )
}
