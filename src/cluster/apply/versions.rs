//! The controller, the sets and the CRDs must agree on a version of ARC, at every step.

use std::collections::HashSet;

use super::observe::controller_pods;
use crate::arc::{self, ControllerPod, Version, crd, key};
use crate::cluster::desired::{Desired, Manifest};
use crate::cluster::live::{Controller, Live};
use crate::cluster::snapshot::Snapshot;
use crate::cluster::wording::{refusal, some_of};
use crate::diagnostic::Diagnostic;
use crate::kubernetes::{Kind, ObjectId};

/// A live controller that the fleet replaces with one of another minor version.
#[derive(Clone, Copy)]
pub struct MinorUpgrade<'a> {
    pub old: Controller<'a>,
    pub from: Version,
    pub to: Version,
}

impl<'a> MinorUpgrade<'a> {
    pub fn of(desired: &Desired, snapshot: &'a Snapshot) -> Option<Self> {
        desired.controllers().find_map(|new| {
            let old = snapshot.get(&new.id)?.as_controller()?;
            let (from, to) = (old.version()?, new.arc_version()?);
            (!to.spares(&from.to_string())).then_some(Self { old, from, to })
        })
    }
}

/// The pods of the fleet's controller that would delete one of its sets. One that has ended, as by eviction, cannot.
pub fn old_pods<'a>(desired: &Desired, snapshot: &'a Snapshot) -> Vec<&'a Live> {
    let labels = HashSet::<_>::from_iter(desired.sets().map(|set| set.label(key::VERSION)));
    let controllers = Vec::from_iter(desired.controllers().filter_map(|own| snapshot.get(&own.id)?.as_controller()));
    let running = snapshot.pods().filter(|pod| !pod.has_ended() && controllers.iter().any(|own| own.has_pod(*pod)));
    let is_old = |pod: &&Live| {
        let version = ControllerPod::of(&pod.tree()["spec"]).version();
        version.is_some_and(|version| labels.iter().any(|label| !version.spares(label)))
    };
    running.map(|pod| pod.live).filter(is_old).collect()
}

/// `is_ours` says whether a live set is the fleet's.
pub fn refusals(
    desired: &Desired,
    snapshot: &Snapshot,
    is_ours: impl Fn(&ObjectId) -> bool,
    allows_replace: bool,
) -> Vec<Diagnostic> {
    let upgrade = MinorUpgrade::of(desired, snapshot);
    let mut refusals = upgrade.map(|upgrade| of_upgrade(upgrade, desired, snapshot)).unwrap_or_default();
    refusals.extend(desired.controllers().filter_map(|controller| danger_to_others(controller, snapshot, &is_ours)));
    // A controller that stays as it is deletes a set of another version as soon as it sees it.
    for controller in snapshot.controllers().filter(|own| own.is_active() && !desired.objects.contains_key(&own.id)) {
        let Some(version) = controller.version() else { continue };
        let is_doomed =
            |set: &&Manifest| controller.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION));
        if let Some(set) = some_of(desired.sets().filter(is_doomed).map(|set| &set.id)) {
            let help = format!("write `arcVersion: {version}`, or upgrade {} first", controller.id);
            refusals.push(refusal(format!("the controller is {version}, and would delete {set}"), help));
        }
    }
    let steps_back = upgrade.is_some_and(|upgrade| upgrade.to < upgrade.from);
    refusals.extend(old_crds(desired, snapshot, steps_back || allows_replace));
    refusals
}

/// A controller that is new to a namespace, or of a new version, deletes the sets there that are of another.
fn danger_to_others(
    controller: &Manifest,
    snapshot: &Snapshot,
    is_ours: impl Fn(&ObjectId) -> bool,
) -> Option<Diagnostic> {
    let (pod, version) = (controller.as_controller()?, controller.arc_version()?);
    let live = snapshot.get(&controller.id).and_then(Live::as_controller);
    let is_as_it_was = |live: Controller<'_>| {
        live.version().is_some_and(|old| version.spares(&old.to_string()))
            && live.pod().watched_namespace() == pod.watched_namespace()
    };
    if live.is_some_and(is_as_it_was) || !snapshot.serves(arc::SET) {
        return None;
    }
    let doomed =
        snapshot.sets().filter(|set| pod.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION)));
    let others = some_of(doomed.filter(|set| !set.is_terminating()).map(|set| &set.live.id).filter(|id| !is_ours(id)));
    let message = others.map(|set| format!("ARC {version} would delete {set}, which is another fleet's"));
    let help =
        "tear the other fleets down first and apply them afterwards, or apply all together under one `--inventory`";
    message
        .or_else(|| snapshot.blind_spot(&[arc::SET], pod.watched_namespace().unwrap_or_default()))
        .map(|why| refusal(why, help))
}

fn of_upgrade(
    MinorUpgrade { old, to, .. }: MinorUpgrade<'_>,
    desired: &Desired,
    snapshot: &Snapshot,
) -> Vec<Diagnostic> {
    let mut refusals = Vec::new();
    if desired.crd_of(arc::SET).is_none() {
        let help = "give them with `--crds`: `runner-fleet crds` prints their kustomization";
        refusals.push(refusal(format!("the upgrade to ARC {to} needs that version's CRDs"), help));
    }
    if !snapshot.sees_labelled(Kind::POD, &old.id.namespace, &controller_pods()) {
        let message = crate::cluster::snapshot::forbidden_to_list(Kind::POD.name, &old.id.namespace);
        refusals.push(refusal(message, "grant that right: a pod of the old controller would delete the new sets"));
    }
    refusals
}

/// Why the CRDs among the objects are too old to be applied.
fn old_crds(desired: &Desired, snapshot: &Snapshot, may_step_back: bool) -> Option<Diagnostic> {
    let staying = snapshot.controllers().filter(|own| own.is_active() && !desired.objects.contains_key(&own.id));
    let ours = desired.sets().chain(desired.controllers()).filter_map(Manifest::arc_version);
    let newest = ours.chain(staying.filter_map(Controller::version)).max();
    arc::KINDS.into_iter().filter_map(|kind| desired.crd_of(kind)).find_map(|crd| {
        if let Some((version, field)) =
            newest.and_then(|version| Some((version, crd::missing_field(&crd.tree, version)?)))
        {
            let message = format!("{} is older than ARC {version}: it lacks `spec.{field}`", crd.id);
            return Some(refusal(message, "give that version's CRDs: run `runner-fleet crds` again"));
        }
        let live = snapshot.get(&crd.id).filter(|_| !may_step_back && snapshot.sets().next().is_some())?;
        let field = crd::spec_fields(live.tree()).keys().find(|field| !crd::spec_fields(&crd.tree).has(field))?;
        let message =
            format!("{} is older than the cluster's, and would drop `spec.{field}` from what is stored", crd.id);
        Some(refusal(message, "leave `--crds` out; or, if this is meant, add `--allow-replace`"))
    })
}
