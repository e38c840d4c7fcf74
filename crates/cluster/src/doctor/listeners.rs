//! What the controller made for a set, and did not update or remove.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use runner_fleet_core::arc::{self, Feature, Version, key};
use runner_fleet_core::kubernetes::Kind;
use serde_json::{Map, json};

use super::{Context, Finding, Problem};
use crate::live::{Listener, Live};
use crate::outlived;
use crate::snapshot::Lives;
use crate::step::Step;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let living = |kind| context.snapshot.of(kind).living();
    // The controller acts on a set's newest child of each kind.
    let mut newest = HashMap::new();
    for child in living(arc::LISTENER).chain(living(arc::EPHEMERAL_SET)) {
        let best = newest.entry((child.set(), &child.id.kind)).or_insert(child);
        if child.created() > best.created() {
            *best = child;
        }
    }
    let is_outlived = |child: &Live| {
        let version = context.controller(&child.id.namespace).and_then(|controller| controller.version());
        version.is_some_and(|version| outlived::is_outlived(child, version))
    };
    let has_newer =
        |child: &Live| newest.get(&(child.set(), &child.id.kind)).is_some_and(|best| best.created() > child.created());
    let mut findings: Vec<_> = living(arc::LISTENER)
        .filter_map(|listener| of_listener(context, listener.as_listener()?, has_newer(listener)))
        .collect();
    // A listener that its set has replaced gets one finding, and not a second for being stale.
    let told: HashSet<_> = findings.iter().flat_map(|finding| finding.objects.clone()).collect();
    let is_untold = |finding: &Finding| finding.repair.as_ref().is_some_and(|repair| !told.contains(repair.step.id()));
    findings.extend(dead(context).into_iter().filter(is_untold));
    findings.extend(
        living(arc::EPHEMERAL_SET)
            .filter(|ephemeral| !has_newer(ephemeral) && !is_outlived(ephemeral))
            .filter_map(|ephemeral| old_labels(context, ephemeral)),
    );
    findings
        .extend(living(Kind::ROLE).chain(living(Kind::BINDING)).filter_map(|rights| orphaned_rights(context, rights)));
    findings
}

/// The listeners that keep a set from working. GitHub gives a scale set one session, which an older listener may hold.
pub(super) fn superseded(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = dead(context);
    let told: HashSet<_> =
        findings.iter().filter_map(|finding| Some(finding.repair.as_ref()?.step.id().clone())).collect();
    let families = context.snapshot.listeners().living().by_set();
    for listener in context.snapshot.listeners().living().filter(|listener| !told.contains(&listener.id)) {
        let Some(set) = listener.set().filter(|set| context.snapshot.get(set).is_some()) else { continue };
        if families.of(&set).iter().any(|other| other.created() > listener.created()) {
            findings.extend(of_listener(context, listener, true).map(|finding| finding.concerning(vec![set])));
        }
    }
    findings
}

/// Listeners that run, and scale an ephemeral set that is gone. ARC makes one now and then, when its cache lags.
fn dead(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let current = snapshot.ephemeral_sets().living().by_set();
    let finding = |listener: Listener<'_>| {
        let target =
            listener.target().filter(|id| snapshot.lacks(id) || snapshot.get(id).is_some_and(Live::is_terminating))?;
        let set = snapshot.get(&listener.set()?).filter(|set| !set.is_terminating() && current.has(&set.id))?;
        if context.controller(&set.id.namespace).is_some() && context.matching_controller(set).is_none() {
            return None;
        }
        let cause = format!("its listener scales {target}, which is gone, so no runner is ever asked for");
        let cure = "`doctor --fix` deletes the listener, and the controller makes one that works";
        Some(
            Problem::DeadListener
                .at(&set.id, cause, cure)
                .stopping_service()
                .repaired_by(Step::Delete(listener.live.clone())),
        )
    };
    snapshot.listeners().living().filter_map(finding).collect()
}

fn of_listener(context: &Context<'_>, listener: Listener<'_>, has_newer: bool) -> Option<Finding> {
    let deleting = |name: Problem, cause: String, cure| {
        Some(name.at(&listener.id, cause, cure).repaired_by(Step::Delete(listener.live.clone())))
    };
    let set_id = listener.set()?;
    if context.snapshot.lacks(&set_id) {
        return deleting(
            Problem::OrphanedListener,
            format!("{set_id} is gone, and nothing owns a listener"),
            "`--fix` deletes it",
        );
    }
    let set = context.snapshot.get(&set_id)?.as_set().filter(|set| !set.is_terminating())?;
    if has_newer {
        let cause =
            format!("{set_id} has a newer listener; this one was left behind by a change of group, URL or ARC version");
        return deleting(Problem::OrphanedListener, cause, "`--fix` deletes it");
    }
    let controller = context.matching_controller(&set)?;
    let running = listener.pinned_image().unwrap_or(&listener.spec.image);
    let pinned = set.pinned_listener_image();
    let cause = format!("it runs {running}, and the controller {}", controller.pod().image());
    if running != pinned.unwrap_or(controller.pod().listener_image()) {
        return deleting(
            Problem::StaleListener,
            cause,
            "`--fix` deletes it, and the controller makes a new one; running jobs are not touched",
        );
    }
    let is_old =
        Version::of_image(running).zip(controller.version()).is_some_and(|(own, controller)| own != controller);
    is_old.then(|| {
        Problem::StaleListener.at(
            &listener.id,
            cause,
            "a new one would get the same image: apply its fleet, and the controller's, with one `arcVersion`",
        )
    })
}

fn old_labels(context: &Context<'_>, ephemeral: &Live) -> Option<Finding> {
    let set = context.snapshot.get(&ephemeral.set()?).filter(|set| !set.is_terminating())?;
    let excluded: Vec<_> = context
        .controllers
        .iter()
        .flat_map(|controller| controller.pod().flag("exclude-label-propagation-prefix"))
        .collect();
    let copies_all =
        Version::parse(set.label(key::VERSION)).is_some_and(|version| version.has(Feature::LabelPropagation));
    let is_copied = |name: &str| {
        let is_rewritten = name.starts_with(key::PREFIX) || [key::COMPONENT, key::PART_OF].contains(&name);
        (copies_all || name == key::VERSION) && !is_rewritten && !excluded.iter().any(|prefix| name.starts_with(prefix))
    };
    let stale =
        set.labels().filter(|(name, value)| is_copied(name) && ephemeral.labels().all(|label| label != (name, value)));
    let stale: Map<_, _> = stale.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    let names = Some(stale.keys().cloned().join(", ")).filter(|names| !names.is_empty())?;
    let cause = format!("its set has other values for {names}; a change of labels alone rolls nothing");
    let finding = Problem::StaleLabels.at(&ephemeral.id, cause, "`--fix` copies the labels, and new runners get them");
    Some(finding.repaired_by(Step::patch_metadata(ephemeral, json!({"labels": stale}), "labels updated")))
}

/// A listener's Role and RoleBinding are in another namespace than the listener, so it cannot own them.
fn orphaned_rights(context: &Context<'_>, rights: &Live) -> Option<Finding> {
    let (namespace, name) =
        (rights.label("auto-scaling-listener-namespace"), rights.label("auto-scaling-listener-name"));
    let listener = arc::LISTENER.id(namespace, name);
    (!name.is_empty() && context.snapshot.lacks(&listener)).then(|| {
        let finding = Problem::OrphanedListener.at(&rights.id, format!("{listener} is gone"), "`--fix` deletes it");
        finding.repaired_by(Step::Delete(rights.clone()))
    })
}
