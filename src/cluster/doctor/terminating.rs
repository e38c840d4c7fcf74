//! Deletions that hang. Only the controller removes ARC's finalizers.

use std::collections::HashSet;

use super::finding::Action;
use super::{Finding, Patient, Repairs, dependencies};
use crate::cluster::live::{Kind, Live};

const ARC_FINALIZERS: [&str; 4] = [
    "autoscalingrunnerset.actions.github.com/finalizer",
    "autoscalinglistener.actions.github.com/finalizer",
    "ephemeralrunner.actions.github.com/finalizer",
    "ephemeralrunner.actions.github.com/runner-registration-finalizer",
];
/// A ready controller gets this long before a deletion counts as stuck.
const GRACE_SECONDS: i64 = 60;
const NAME: &str = "stuck-terminating";

pub(super) fn check(patient: &Patient<'_>) -> Vec<Finding> {
    let snapshot = patient.snapshot;
    let arc_objects = || Kind::ARC.into_iter().flat_map(|kind| snapshot.of(kind));
    let mut findings: Vec<_> =
        arc_objects().filter(|object| object.is_terminating()).filter_map(|object| stuck(patient, object)).collect();
    findings.extend(
        arc_objects().filter(|object| !object.is_terminating()).filter_map(|object| abandoned(patient, object)),
    );
    let held: HashSet<_> = arc_objects().chain(snapshot.protected()).map(|object| &object.id.namespace).collect();
    let namespaces = snapshot.of(Kind::NAMESPACE).filter(|namespace| held.contains(&namespace.id.name));
    for container in namespaces.chain(snapshot.of(Kind::CRD)).filter(|container| container.is_terminating()) {
        let cure = "deal with the findings about what is in it; never remove its own finalizers";
        findings.push(Finding::new(
            NAME,
            Some(&container.id),
            "it waits for ARC's objects in it, which have finalizers",
            cure,
        ));
    }
    findings
}

fn stuck(patient: &Patient<'_>, object: &Live) -> Option<Finding> {
    let finding = |cause: String, cure: &str| Some(Finding::new(NAME, Some(&object.id), cause, cure));
    let (own, foreign): (Vec<_>, Vec<_>) =
        object.finalizers().partition(|finalizer| ARC_FINALIZERS.contains(finalizer));
    if own.is_empty() {
        return finding(
            format!("it is held by {}, which is not ARC's", foreign.join(", ")),
            "look at whatever added that finalizer",
        );
    }
    let set = object.set();
    let namespace = set.as_ref().map_or(&object.id.namespace, |set| &set.namespace);
    if patient.has_no_controller(namespace) {
        let cure =
            "install the controller again and let it finish; or `--fix --force`, which leaves things behind at GitHub";
        let strip = Action::strip_finalizers(object, |finalizer| ARC_FINALIZERS.contains(&finalizer));
        let finding = finding(format!("no controller is left to remove {}", own.join(", ")), cure)?;
        return Some(finding.repaired_by(
            Repairs::Forced,
            object,
            strip,
            format!("ARC's finalizers removed{}", left_at_github(object)),
        ));
    }
    let lacking = set
        .as_ref()
        .and_then(|set| patient.snapshot.get(set))
        .and_then(|set| dependencies::of_set(patient, set).into_iter().next());
    let waited = patient.now.as_second() - object.terminating_since()?.as_second();
    match (lacking, patient.controller(namespace).filter(|controller| !controller.is_ready())) {
        (Some(lacking), _) => finding(lacking.cause, &lacking.cure),
        (_, Some(controller)) => finding(
            format!("it waits for the controller, {}, which has no ready pod", controller.0.id),
            "look at that Deployment's events and logs",
        ),
        _ if waited < GRACE_SECONDS => None,
        _ if object.id.kind == Kind::EPHEMERAL_SET.name && !object["spec"].has("patchID") => {
            let finding = finding(
                "it predates `spec.patchID`, so the CRD refuses the controller's patches".to_owned(),
                "`--fix` sets that field",
            )?;
            Some(finding.repaired_by(
                Repairs::Safe,
                object,
                Action::metadata(object, serde_json::json!({})),
                "patchID set",
            ))
        }
        _ => finding(
            format!("the controller has not removed {} in {waited} s", own.join(", ")),
            "a running job holds it until it ends; otherwise see the controller's logs",
        ),
    }
}

fn left_at_github(object: &Live) -> String {
    let url = object["spec"]["githubConfigUrl"].text();
    if object.id.kind == Kind::SET.name {
        let name = object["spec"]["runnerScaleSetName"].as_str().unwrap_or(&object.id.name);
        format!("; the scale set `{name}` may remain at GitHub: remove it in the runner settings of {url}")
    } else if object.id.kind == Kind::RUNNER.name {
        format!("; the runner may remain at GitHub, offline, in {url}")
    } else {
        String::new()
    }
}

/// The controller would have deleted these before letting their owner go.
fn abandoned(patient: &Patient<'_>, object: &Live) -> Option<Finding> {
    let namespace = &object.id.namespace;
    let owner = match object.id.kind.as_str() {
        kind if kind == Kind::EPHEMERAL_SET.name => Some((Kind::SET, object.set()?)),
        kind if kind == Kind::RUNNER.name => match object.owner(Kind::EPHEMERAL_SET) {
            Some(name) => Some((Kind::EPHEMERAL_SET, Kind::EPHEMERAL_SET.id(namespace, name))),
            None => Some((Kind::SET, object.set()?)),
        },
        _ => None,
    };
    let (_, owner) =
        owner.filter(|(kind, id)| patient.snapshot.lacks(*kind, id) && patient.has_no_controller(namespace))?;
    let finding = Finding::new(
        "orphaned-runners",
        Some(&object.id),
        format!("{owner} is gone, and so is the controller"),
        "`--fix --force` deletes it",
    );
    Some(finding.repaired_by(Repairs::Forced, object, Action::Delete, "deleted"))
}
