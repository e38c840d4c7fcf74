//! The controller, the sets and the CRDs must agree on a version of ARC, at every step.

use std::collections::HashSet;

use runner_fleet_core::arc::{self, ControllerPod, Version, crd, key};
use runner_fleet_core::diagnostic::Diagnostic;
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use crate::desired::{Desired, Manifest};
use crate::live::{Controller, Live, Set};
use crate::snapshot::{Lives, Snapshot};
use crate::wording::{refusal, some_of};

/// The label selector for the pods of ARC's controllers.
pub fn controller_pods() -> String {
    format!("{}={}", key::PART_OF, key::CONTROLLER_PART)
}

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
            (!to.spares_those_of(from)).then_some(Self { old, from, to })
        })
    }
}

/// The pods of the fleet's controller that are of another version than its sets. An evicted one does not count.
pub fn old_pods<'a>(desired: &Desired, snapshot: &'a Snapshot) -> Vec<&'a Live> {
    let labels: HashSet<_> = desired.sets().map(|set| set.label(key::VERSION)).collect();
    let controllers: Vec<_> =
        desired.controllers().filter_map(|wanted| snapshot.get(&wanted.id)?.as_controller()).collect();
    let running =
        snapshot.pods().filter(|pod| !pod.has_ended() && controllers.iter().any(|controller| controller.has_pod(*pod)));
    let is_old = |version: Version| labels.iter().any(|label| !version.spares(label));
    running.filter(|pod| pod.arc_version().is_some_and(is_old)).map(|pod| pod.live).collect()
}

/// Whether the fleet's controller is new, changes its minor version, or changes the namespaces that it serves.
pub fn is_changing(controller: &Manifest, snapshot: &Snapshot) -> bool {
    let is_as_it_was = |live: Controller<'_>| {
        let has_version =
            live.version().zip(controller.arc_version()).is_none_or(|(old, new)| new.spares_those_of(old));
        has_version
            && Some(live.pod().watched_namespace()) == controller.as_controller().map(ControllerPod::watched_namespace)
    };
    !snapshot.get(&controller.id).and_then(Live::as_controller).is_some_and(is_as_it_was)
}

/// The live controllers that the fleet leaves as they are.
pub fn staying<'a>(desired: &'a Desired, snapshot: &'a Snapshot) -> impl Iterator<Item = Controller<'a>> {
    snapshot.controllers().filter(|controller| controller.is_active() && !desired.objects.contains_key(&controller.id))
}

/// The controller that serves a namespace once the fleet is applied, as far as one can be seen.
pub struct Serving<'a>(Vec<(&'a str, ControllerPod<'a>, Option<Version>)>);

impl<'a> Serving<'a> {
    pub fn after(desired: &'a Desired, snapshot: &'a Snapshot) -> Self {
        let ours = desired
            .controllers()
            .filter_map(|wanted| Some((&*wanted.id.namespace, wanted.as_controller()?, wanted.arc_version())));
        Self(
            ours.chain(
                staying(desired, snapshot)
                    .map(|controller| (&*controller.live.id.namespace, controller.pod(), controller.version())),
            )
            .collect(),
        )
    }

    /// The controller that will serve `namespace`, with the namespace that it runs in.
    pub fn controller(&self, namespace: &str) -> Option<(&'a str, ControllerPod<'a>)> {
        self.0.iter().map(|(home, pod, _)| (*home, *pod)).find(|(_, pod)| pod.serves(namespace))
    }

    pub fn pod(&self, namespace: &str) -> Option<ControllerPod<'a>> {
        self.controller(namespace).map(|(_, pod)| pod)
    }

    pub fn version(&self, namespace: &str) -> Option<Version> {
        self.0.iter().find(|(_, pod, _)| pod.serves(namespace))?.2
    }
}

/// What the version checks need to know about a run.
pub struct VersionFacts<'a> {
    /// Why the sets cannot be kept through a change of minor version. It is `None` if they can.
    pub loss: Option<&'a str>,
    /// Whether a live set is the fleet's.
    pub is_fleets_set: &'a dyn Fn(&ObjectId) -> bool,
    /// Whether a wanted set is live, and need not be made again.
    pub is_serving: &'a dyn Fn(&ObjectId) -> bool,
    pub allows_replace: bool,
}

pub fn refusals(desired: &Desired, snapshot: &Snapshot, facts: &VersionFacts<'_>) -> Vec<Diagnostic> {
    let upgrade = MinorUpgrade::of(desired, snapshot);
    let mut refusals = upgrade.map(|upgrade| of_upgrade(upgrade, desired, snapshot)).unwrap_or_default();
    let changing =
        desired.controllers().filter(|controller| is_changing(controller, snapshot) && snapshot.serves(arc::SET));
    refusals.extend(changing.filter_map(|controller| danger_to_others(controller, snapshot, facts)));
    for controller in staying(desired, snapshot) {
        let Some(version) = controller.version() else { continue };
        let is_other =
            |set: &&Manifest| controller.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION));
        // A set that serves already goes on doing so under a controller of another version. A new one would never
        // start.
        let doomed = desired.sets().filter(is_other).filter(|set| facts.loss.is_some() || !(facts.is_serving)(&set.id));
        if let Some(set) = some_of(doomed.map(|set| &set.id)) {
            let effect = if facts.loss.is_some() { "delete" } else { "never start" };
            let help = format!("write `arcVersion: {version}`, or upgrade {} first", controller.id);
            refusals.push(refusal(format!("the controller is {version}, and would {effect} {set}"), help));
        }
    }
    let steps_back = upgrade.is_some_and(|upgrade| upgrade.to < upgrade.from);
    refusals.extend(old_crds(desired, snapshot, steps_back || facts.allows_replace));
    refusals
}

/// The live sets that `controller` serves and that are of another version.
pub fn left_behind<'a>(controller: &'a Manifest, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a ObjectId> {
    let own = controller.as_controller().zip(controller.arc_version());
    let is_other = move |set: &Set<'_>| {
        own.is_some_and(|(pod, version)| pod.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION)))
    };
    snapshot.sets().living().filter(is_other).map(|set| &set.live.id)
}

fn danger_to_others(controller: &Manifest, snapshot: &Snapshot, facts: &VersionFacts<'_>) -> Option<Diagnostic> {
    let (pod, version) = (controller.as_controller()?, controller.arc_version()?);
    if let Some(why) = snapshot.blind_spot(&[arc::SET], pod.watched_namespace().unwrap_or_default()) {
        return Some(refusal(why, "grant that right: the controller could otherwise delete another fleet's sets"));
    }
    let (loss, set) =
        (facts.loss?, some_of(left_behind(controller, snapshot).filter(|id| !(facts.is_fleets_set)(id)))?);
    let help = format!("{loss}: change that, or tear the other fleets down first and apply them afterwards");
    Some(refusal(format!("ARC {version} would delete {set}, which is another fleet's"), help))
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
        let message = crate::snapshot::forbidden_to_list(Kind::POD.name, &old.id.namespace);
        refusals
            .push(refusal(message, "grant that right: the upgrade has to know when the old controller has stopped"));
    }
    refusals
}

/// Why the CRDs among the objects are too old to be applied.
fn old_crds(desired: &Desired, snapshot: &Snapshot, may_step_back: bool) -> Option<Diagnostic> {
    let ours = desired.sets().chain(desired.controllers()).filter_map(Manifest::arc_version);
    let newest = ours.chain(staying(desired, snapshot).filter_map(Controller::version)).max();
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
