//! What the fleet has made and no longer has, and whether each object may go yet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::Subject;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::references::Needs;
use runner_fleet_core::render::{self, Stage};
use runner_fleet_core::view::Binding;

use crate::desired::Manifest;
use crate::live::{Controller, Live};
use crate::ownership::Ownership;
use crate::snapshot::Snapshot;
use crate::takeover;

pub enum PruneDecision {
    Prune,
    /// It is pruned once this object has gone: a runner that uses it, or something else of the fleet's that is being
    /// removed.
    Wait(ObjectId),
    /// It stays, for this reason. It also stays in the inventory, so that a later run can prune it.
    Keep(String),
    /// Like `Keep`, but a teardown that leaves it counts as unfinished.
    Blocked(String),
    /// It stays, and leaves the inventory, because it is no longer the fleet's.
    Forget(String),
}

impl PruneDecision {
    pub fn is_deletion(&self) -> bool {
        matches!(self, Self::Prune | Self::Wait(_))
    }

    pub fn reason_to_stay(&self) -> Option<&str> {
        match self {
            Self::Keep(why) | Self::Blocked(why) | Self::Forget(why) => Some(why),
            Self::Prune | Self::Wait(_) => None,
        }
    }
}

/// Whether objects of this kind hold data or other people's objects, and so are never deleted.
pub fn is_never_pruned(id: &ObjectId) -> bool {
    [Kind::NAMESPACE, Kind::VOLUME_CLAIM, Kind::CRD].into_iter().any(|kind| id.is(kind))
}

/// The key by which to sort objects for deletion. The guard comes before the controller, because it would refuse the
/// controller's deletion.
pub fn deletion_order(stage: Stage, id: &ObjectId) -> impl Ord + use<'_> {
    (Reverse(stage), !render::is_guard(id), Reverse(render::order(stage, id)))
}

/// Which objects are still needed, and by what.
pub struct InUse<'a> {
    snapshot: &'a Snapshot,
    wanted: &'a BTreeMap<ObjectId, Manifest>,
    /// The objects that the fleet owns and no longer renders, in the order of deletion.
    surplus: Vec<&'a Live>,
    /// The sets, listeners, ephemeral sets and runners of the fleet.
    pub ours: Vec<&'a Live>,
    foreign: Vec<&'a Live>,
    of_wanted: Needs,
    of_ours: Needs,
    /// What the busy runners need that were there when the run began.
    of_jobs: Needs,
    of_foreign: Needs,
    of_other_controllers: Needs,
}

/// Returns each surplus object with what becomes of it, in the order of deletion, and the needs that decide that.
pub fn decisions<'a>(
    ownership: &Ownership<'a>,
    snapshot: &'a Snapshot,
    wanted: &'a BTreeMap<ObjectId, Manifest>,
    first_runners: &HashSet<String>,
) -> (Vec<(&'a Live, PruneDecision)>, InUse<'a>) {
    let (mut decisions, mut surplus) = (Vec::new(), Vec::new());
    let dropped = ownership.recorded.entries.keys().filter(|id| !wanted.contains_key(id));
    let is_released = |live: &Live| takeover::is_built_in(&live.id) && live.our_fields().is_none();
    for live in dropped.filter_map(|id| snapshot.get(id)).filter(|live| !is_released(live) || live.fleet().is_some()) {
        match ownership.reason_not_to_delete(live) {
            Some(why) => decisions.push((live, PruneDecision::Forget(why))),
            None if is_released(live) => {
                decisions.push((live, PruneDecision::Forget("Kubernetes has made it".to_owned())));
            }
            None => surplus.push(live),
        }
    }
    surplus.sort_by_cached_key(|live| deletion_order(Stage::of(&live.id, live.tree()), &live.id));
    let in_use = InUse::new(ownership, snapshot, wanted, surplus, first_runners);
    decisions.extend(in_use.surplus.iter().map(|live| (*live, in_use.decision(live))));
    (decisions, in_use)
}

impl<'a> InUse<'a> {
    fn new(
        ownership: &Ownership<'a>,
        snapshot: &'a Snapshot,
        wanted: &'a BTreeMap<ObjectId, Manifest>,
        surplus: Vec<&'a Live>,
        first_runners: &HashSet<String>,
    ) -> Self {
        let going: HashSet<_> = surplus.iter().map(|live| &live.id).collect();
        let is_our_set = |set: ObjectId| {
            let has_gone = || {
                snapshot.get(&set).is_none()
                    && ownership.recorded.entries.contains_key(&set)
                    && !ownership.others.iter().any(|other| other.inventory.declares(&set))
            };
            wanted.contains_key(&set) || going.contains(&set) || has_gone()
        };
        let (ours, foreign): (Vec<_>, Vec<_>) =
            snapshot.arc_objects().partition(|live| live.set().is_some_and(is_our_set));
        // Following every runner's references is most of a large fleet's time, and is of use only if something may go.
        let loses_subject = |manifest: &Manifest| {
            snapshot
                .get(&manifest.id)
                .is_some_and(|live| *Binding(live.tree()).subjects() != *Binding(&manifest.tree).subjects())
        };
        let matters =
            !surplus.is_empty() || wanted.values().filter(|manifest| manifest.id.is_binding()).any(loses_subject);
        let holders = |objects: &[&'a Live]| if matters { objects.to_vec() } else { Vec::new() };
        // An account that stays in use must not hold on to a binding that the fleet has taken from it.
        let around = || snapshot.surroundings().filter(|live| !(live.id.is_binding() && going.contains(&live.id)));
        let sets = wanted.values().filter(|manifest| matters && manifest.stage == Stage::Sets).map(|set| &set.tree);
        let manifests =
            || wanted.values().filter(|manifest| manifest.stage != Stage::Sets).map(|manifest| &manifest.tree);
        let mut of_wanted = Needs::of(sets, around().map(Live::tree).chain(manifests()));
        if matters {
            for manifest in manifests() {
                of_wanted.keep(manifest);
            }
        }
        let is_others = |live: &&Live| !going.contains(&live.id) && !wanted.contains_key(&live.id);
        let mut of_foreign = snapshot.needs(holders(&foreign));
        for binding in snapshot.of(Kind::BINDING).filter(is_others) {
            of_foreign.keep(binding.tree());
        }
        let jobs = snapshot.busy_runners().filter(|runner| first_runners.contains(runner.uid()));
        let jobs = jobs.filter(|runner| matters && runner.set().is_some_and(is_our_set));
        let other_controllers = snapshot.controllers().map(|controller| controller.live).filter(is_others);
        Self {
            of_ours: Needs::of(holders(&ours).into_iter().map(Live::tree), around().map(Live::tree)),
            of_jobs: snapshot.needs(jobs.map(|runner| runner.live)),
            of_other_controllers: snapshot.needs(other_controllers),
            of_wanted,
            of_foreign,
            surplus,
            ours,
            foreign,
            wanted,
            snapshot,
        }
    }

    /// A runner or listener that still runs as `subject` of a binding, although the fleet is taking that subject out.
    pub fn leaving_user(&self, subject: &Subject, binding: &ObjectId) -> Option<&ObjectId> {
        let namespace = subject.namespace.as_deref().unwrap_or(&binding.namespace);
        let account = Kind::new("v1", &subject.kind).id(namespace, &subject.name);
        let is_dropped = self.of_wanted.user_of(&account).is_none();
        self.of_jobs.user_of(&account).or_else(|| self.of_ours.user_of(&account).filter(|_| is_dropped))
    }

    /// ARC's objects of the sets that the fleet no longer has.
    pub fn leaving(&self) -> impl Iterator<Item = &'a Live> {
        self.ours.iter().copied().filter(|live| live.set().is_some_and(|set| !self.wanted.contains_key(&set)))
    }

    fn decision(&self, live: &Live) -> PruneDecision {
        let (id, stage) = (&live.id, Stage::of(&live.id, live.tree()));
        // What is built in only loses our fields.
        if id.is(arc::SET) || takeover::is_built_in(id) {
            return PruneDecision::Prune;
        } else if is_never_pruned(id) {
            return PruneDecision::Keep("it is never pruned".to_owned());
        } else if live.is_terminating() {
            return PruneDecision::Keep(format!("it is deleted, and waits for [{}]", live.finalizers().join(", ")));
        }
        if stage == Stage::Controller
            && let Some(decision) = self.decision_with_controller(live)
        {
            return decision;
        }
        let is_inhabited = || self.snapshot.arc_objects().any(|object| object.id.namespace == id.namespace);
        let blind_spot = match self.snapshot.blind_spot(&[arc::SET, arc::EPHEMERAL_SET], &id.namespace) {
            _ if id.namespace.is_empty() => None,
            None if is_inhabited() => {
                let kinds = [arc::RUNNER, Kind::ACCOUNT, Kind::BINDING, Kind::CONFIG_MAP, Kind::SECRET];
                self.snapshot.blind_spot(&kinds, &id.namespace)
            }
            blind_spot => blind_spot,
        };
        if let Some(user) = self.of_foreign.user_of(id).or(self.of_wanted.user_of(id)) {
            PruneDecision::Keep(format!("{user} needs it"))
        } else if let Some(why) = blind_spot {
            PruneDecision::Blocked(why)
        } else {
            let as_subject = || live.subjects().iter().find_map(|subject| self.leaving_user(subject, id));
            self.of_ours
                .user_of(id)
                .or_else(as_subject)
                .map_or(PruneDecision::Prune, |user| PruneDecision::Wait(user.clone()))
        }
    }

    /// What becomes of an object of the controller or the guard. It is `None` if the object may be treated like any other.
    fn decision_with_controller(&self, live: &Live) -> Option<PruneDecision> {
        let is_replaced = self.wanted.values().any(|manifest| manifest.as_controller().is_some());
        let lost: Vec<_> =
            self.surplus.iter().filter_map(|object| object.as_controller()).filter(|_| !is_replaced).collect();
        if let Some(why) = lost.iter().find_map(|controller| self.reason_to_run(*controller)) {
            return Some(PruneDecision::Blocked(why));
        } else if render::is_guard(&live.id) {
            if let Some(why) = self.snapshot.blind_spot(&[arc::SET, Kind::DEPLOYMENT], "") {
                return Some(PruneDecision::Blocked(why));
            } else if let Some(neighbour) = self.also_guarded_by(live) {
                return Some(PruneDecision::Keep(format!("it also guards {}", neighbour.id)));
            }
        } else if let Some(user) = self.of_other_controllers.user_of(&live.id) {
            return Some(PruneDecision::Keep(format!("{user} needs it")));
        }
        // Only the controller removes ARC's finalizers.
        self.ours.first().filter(|_| !lost.is_empty()).map(|object| PruneDecision::Wait(object.id.clone()))
    }

    fn reason_to_run(&self, controller: Controller<'_>) -> Option<String> {
        let is_served = |live: &&&Live| {
            let namespace = live.set().map_or(live.id.namespace.clone(), |set| set.namespace);
            let is_beside = !live.id.is(arc::LISTENER) || live.id.namespace == controller.id.namespace;
            !live.id.is(arc::RUNNER) && is_beside && controller.serves(&namespace)
        };
        let wanted = self.wanted.keys().filter(|id| id.is(arc::SET) && controller.serves(&id.namespace));
        let served =
            crate::wording::some_of(wanted.chain(self.foreign.iter().filter(is_served).map(|object| &object.id)));
        let watched = controller.pod().watched_namespace().unwrap_or_default();
        (served.map(|served| format!("{served} needs a controller")))
            .or_else(|| self.snapshot.blind_spot(&[arc::SET, arc::EPHEMERAL_SET], watched))
            .or_else(|| self.snapshot.blind_spot(&[arc::LISTENER, Kind::DEPLOYMENT], &controller.id.namespace))
    }

    /// A set or controller of another fleet with the same name. Such fleets share a guard that covers them both, so its
    /// policies have to stay.
    fn also_guarded_by(&self, guard: &Live) -> Option<&'a Live> {
        let is_others = |live: &&Live| {
            !self.wanted.contains_key(&live.id) && self.surplus.iter().all(|surplus| surplus.id != live.id)
        };
        let controllers = || self.snapshot.controllers().filter(|controller| is_others(&controller.live));
        let sets = self.foreign.iter().copied().filter(|live| live.id.is(arc::SET));
        let is_its_policy =
            |policy: &&&Live| policy.id.is(Kind::POLICY) && policy.id.name == guard.tree()["spec"]["policyName"].text();
        let policy = self.surplus.iter().find(is_its_policy).copied().unwrap_or(guard).tree();
        let is_covered = |live: &&Live| live.fleet() == guard.fleet() && render::covers(policy, &live.id.namespace);
        let neighbour = sets.chain(controllers().map(|controller| controller.live)).find(is_covered)?;
        let Some(namespace) = guard.tree()["spec"]["paramRef"]["namespace"].as_str() else {
            return Some(neighbour);
        };
        let is_there = |controller: Controller<'_>| {
            controller.id.namespace == namespace || controller.pod().watched_namespace() == Some(namespace)
        };
        let is_in_use = self.foreign.iter().any(|live| live.id.namespace == namespace) || controllers().any(is_there);
        is_in_use.then_some(neighbour)
    }
}
