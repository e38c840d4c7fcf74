//! Deletions that hang. Only the controller removes ARC's finalizers.

use std::collections::{HashMap, HashSet};

use runner_fleet_core::arc::{self, Feature, key};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::SetSpec;

use super::{Context, Finding, Problem, Repairs, dependencies};
use crate::live::Live;
use crate::step::Step;

/// A ready controller gets this long before a deletion counts as stuck.
const GRACE_SECONDS: i64 = 60;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let jobs = running_jobs(context);
    let finding = |object: &Live| {
        let mut finding =
            if object.is_terminating() { stuck(context, object, &jobs) } else { abandoned(context, object) }?;
        let namespace = object.set().map_or(object.id.namespace.clone(), |set| set.namespace);
        // The garbage collector follows owners down to the pod.
        if jobs.contains_key(&object.id) || !snapshot.sees(arc::RUNNER, &namespace) {
            finding
                .repair
                .take_if(|repair| repair.needs == Repairs::Forced || finding.problem == Problem::StuckFinalizer);
        }
        if let Some(runner) = jobs.get(&object.id) {
            finding
                .message
                .set_help(format!("wait until the job of {runner} has ended; nothing is forced before that"));
        }
        Some(finding)
    };
    let mut findings: Vec<_> = snapshot.arc_objects().filter_map(finding).collect();
    let held: HashSet<_> =
        snapshot.arc_objects().chain(snapshot.protected()).map(|object| &object.id.namespace).collect();
    let namespaces = snapshot.of(Kind::NAMESPACE).filter(|namespace| held.contains(&namespace.id.name));
    for container in namespaces.chain(snapshot.of(Kind::CRD)).filter(|container| container.is_terminating()) {
        let cure = "deal with the findings about what is in it; never remove its own finalizers";
        findings.push(Problem::StuckTerminating.at(
            &container.id,
            "it waits for ARC's objects in it, which have finalizers",
            cure,
        ));
    }
    findings
}

/// Each busy runner, its ephemeral set and its set, with that runner.
fn running_jobs<'a>(context: &Context<'a>) -> HashMap<ObjectId, &'a ObjectId> {
    let mut jobs = HashMap::new();
    for runner in context.snapshot.busy_runners() {
        let ephemeral = runner.owner(arc::EPHEMERAL_SET).map(|name| arc::EPHEMERAL_SET.id(&runner.id.namespace, name));
        // The runner has no owner, so it may belong to any ephemeral set of its set.
        let siblings =
            context.snapshot.of(arc::EPHEMERAL_SET).filter(|other| ephemeral.is_none() && other.set() == runner.set());
        let owners: Vec<_> =
            siblings.map(|other| other.id.clone()).chain(ephemeral.clone()).chain(runner.set()).collect();
        jobs.extend(owners.into_iter().chain([runner.id.clone()]).map(|id| (id, &runner.live.id)));
    }
    jobs
}

fn stuck(context: &Context<'_>, object: &Live, jobs: &HashMap<ObjectId, &ObjectId>) -> Option<Finding> {
    let finding = |cause: String, cure: &str| Some(Problem::StuckTerminating.at(&object.id, cause, cure));
    let (own, foreign): (Vec<_>, Vec<_>) =
        object.finalizers().partition(|finalizer| key::FINALIZERS.contains(finalizer));
    if own.is_empty() {
        return finding(
            format!("it is held by {}, which is not ARC's", foreign.join(", ")),
            "look at whatever added that finalizer",
        );
    }
    let set = object.set();
    let namespace = set.as_ref().map_or(&object.id.namespace, |set| &set.namespace);
    if context.has_no_controller(namespace) {
        let cure =
            "install the controller again and let it finish; or `--fix --force`, which leaves things behind at GitHub";
        let outcome = format!("ARC's finalizers removed{}", left_at_github(object));
        let strip = Step::strip_finalizers(object, |finalizer| key::FINALIZERS.contains(&finalizer), outcome);
        let finding = finding(format!("no controller is left to remove {}", own.join(", ")), cure)?;
        return Some(finding.forced_by(strip));
    }
    let is_in_place = context
        .controller(namespace)
        .and_then(|controller| controller.version())
        .map(|version| version.has(Feature::OneEphemeralSet));
    let unknown =
        is_in_place.map(|is_in_place| if is_in_place { key::RUNNER_FINALIZER } else { key::EPHEMERAL_SET_FINALIZER });
    if let Some(unknown) = unknown.filter(|unknown| object.id.is(arc::EPHEMERAL_SET) && own.contains(unknown)) {
        let cause = format!("it has {unknown} from another version of ARC, and this controller never removes that");
        let strip =
            Step::strip_finalizers(object, |finalizer| finalizer == unknown, "the other version's finalizer removed");
        let finding = Problem::StuckFinalizer.at(&object.id, cause, "`--fix` removes the finalizer");
        return Some(finding.repaired_by(strip));
    }
    let lacking = set
        .as_ref()
        .and_then(|set| context.snapshot.get(set))
        .and_then(|set| dependencies::of_set(context, set).into_iter().next())
        .or_else(|| dependencies::missing_secrets(context, object).pop());
    let waited = context.now.as_second() - object.terminating_since()?.as_second();
    match (lacking, context.controller(namespace).filter(|controller| !controller.is_ready())) {
        (Some(lacking), _) => finding(lacking.message.text().to_owned(), lacking.message.help()),
        (_, Some(controller)) => finding(
            format!("it waits for the controller, {}, which has no ready pod", controller.id),
            "look at that Deployment's events and logs",
        ),
        // A job may take hours, and waiting for it is what the finalizers are for.
        _ if waited < GRACE_SECONDS || jobs.contains_key(&object.id) => None,
        _ if object.as_ephemeral_set().is_some_and(|ephemeral| ephemeral.spec.patch_id.is_none())
            && is_in_place != Some(true) =>
        {
            let finding = finding(
                "it predates `spec.patchID`, so the CRD refuses the controller's patches".to_owned(),
                "`--fix` sets that field",
            )?;
            Some(finding.repaired_by(Step::patch_metadata(object, serde_json::json!({}), "patchID set")))
        }
        _ => finding(
            format!("the controller has not removed {} in {waited} s", own.join(", ")),
            "see the controller's logs",
        ),
    }
}

fn left_at_github(object: &Live) -> String {
    let url = SetSpec::of(object.tree()).url().text();
    if object.id.is(arc::SET) {
        let name = arc::runs_on(object.tree());
        format!("; the scale set `{name}` may remain at GitHub: remove it in the runner settings of {url}")
    } else if object.id.is(arc::RUNNER) {
        format!("; the runner may remain at GitHub, offline, in {url}")
    } else {
        String::new()
    }
}

/// The finding for an object whose owner is gone. A working controller would have deleted the object first.
fn abandoned(context: &Context<'_>, object: &Live) -> Option<Finding> {
    let namespace = &object.id.namespace;
    let owner = match object.owner(arc::EPHEMERAL_SET) {
        Some(name) => arc::EPHEMERAL_SET.id(namespace, name),
        None => object.set()?,
    };
    if object.id.is(arc::LISTENER) || !context.snapshot.lacks(&owner) || !context.has_no_controller(namespace) {
        return None;
    }
    let finding = Problem::OrphanedRunners.at(
        &object.id,
        format!("{owner} is gone, and so is the controller"),
        "`--fix --force` deletes it",
    );
    Some(finding.forced_by(Step::Delete(object.clone())))
}
