//! What the cluster had at one look, and how much of it that look covered.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use runner_fleet_core::arc::{self, key};
use runner_fleet_core::kubernetes::{GroupKind, Kind, ObjectId};
use runner_fleet_core::references::Needs;
use smol_str::SmolStr;

use super::live::{Controller, EphemeralSet, Listener, Live, Phase, Pod, Quota, Runner, Set};

/// How much of one kind in one namespace was read. Only a whole list can show that an object does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// All that match this label selector.
    Labelled(String),
    Forbidden,
}

/// What a runner is doing. This is the one definition of "busy".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerState {
    /// It has no job, and may still be starting.
    Free,
    /// It has a job, which is not known to have ended.
    Busy,
    /// Its job has ended, or it is being removed without one.
    Done,
    Failed,
}

#[derive(Clone, Default)]
pub struct Snapshot {
    objects: BTreeMap<GroupKind, BTreeMap<ObjectId, Live>>,
    /// By kind and namespace, which is empty for the whole cluster.
    coverage: BTreeMap<(GroupKind, SmolStr), Coverage>,
    /// Those that were asked for by name, and do not exist.
    absent: BTreeSet<ObjectId>,
    not_served: BTreeSet<GroupKind>,
}

impl Snapshot {
    pub fn add_list(&mut self, kind: Kind<'_>, namespace: &str, coverage: Coverage, objects: Vec<Live>) {
        self.coverage.insert((kind.group_kind(), namespace.into()), coverage);
        self.extend(objects);
    }

    pub fn add_absent(&mut self, id: &ObjectId) {
        self.objects.entry(id.group_kind()).or_default().remove(id);
        self.absent.insert(id.clone());
    }

    pub fn add_not_served(&mut self, kind: Kind<'_>) {
        self.not_served.insert(kind.group_kind());
    }

    fn has_coverage(&self, kind: GroupKind, namespace: &str, is_enough: impl Fn(&Coverage) -> bool) -> bool {
        ["", namespace]
            .into_iter()
            .any(|place| self.coverage.get(&(kind.clone(), place.into())).is_some_and(&is_enough))
    }

    /// Whether the snapshot has all objects of `kind` in `namespace`. An empty namespace means the whole cluster.
    pub fn sees(&self, kind: Kind<'_>, namespace: &str) -> bool {
        self.has_coverage(kind.group_kind(), namespace, |coverage| *coverage == Coverage::Whole)
    }

    /// Whether the snapshot has all such objects that match `selector`.
    pub fn sees_labelled(&self, kind: Kind<'_>, namespace: &str, selector: &str) -> bool {
        self.has_coverage(kind.group_kind(), namespace, |coverage| match coverage {
            Coverage::Whole => true,
            Coverage::Labelled(own) => own == selector,
            Coverage::Forbidden => false,
        })
    }

    pub fn was_asked_to_list(&self, kind: Kind<'_>, namespace: &str) -> bool {
        let coverage = self.coverage.get(&(kind.group_kind(), namespace.into()));
        self.sees(kind, namespace) || coverage == Some(&Coverage::Forbidden) || !self.serves(kind)
    }

    pub fn serves(&self, kind: Kind<'_>) -> bool {
        !self.not_served.contains(&kind.group_kind())
    }

    /// Each kind and namespace that this account may not list.
    pub fn forbidden(&self) -> impl Iterator<Item = (&GroupKind, &str)> {
        let forbidden = self.coverage.iter().filter(|(_, coverage)| **coverage == Coverage::Forbidden);
        forbidden.map(|((kind, namespace), _)| (kind, namespace.as_str()))
    }

    /// Why `kinds` cannot be seen in `namespace`, unless they all can.
    pub fn blind_spot(&self, kinds: &[Kind<'_>], namespace: &str) -> Option<String> {
        let kind = kinds.iter().find(|kind| !self.sees(**kind, namespace))?;
        Some(if self.serves(*kind) {
            forbidden_to_list(kind.name, namespace)
        } else {
            format!("the cluster has no CRD for {}: check `--context`, or apply ARC's CRDs again", kind.name)
        })
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Live> {
        self.objects.get(&id.group_kind())?.get(id)
    }

    /// Whether the object is known not to exist.
    pub fn lacks(&self, id: &ObjectId) -> bool {
        let is_covered = || self.has_coverage(id.group_kind(), &id.namespace, |coverage| *coverage == Coverage::Whole);
        self.get(id).is_none() && (self.absent.contains(id) || is_covered())
    }

    pub fn all(&self) -> impl Iterator<Item = &Live> {
        self.objects.values().flat_map(BTreeMap::values)
    }

    pub fn of(&self, kind: Kind<'_>) -> impl Iterator<Item = &Live> + use<'_> {
        self.objects.get(&kind.group_kind()).into_iter().flat_map(BTreeMap::values)
    }

    pub fn sets(&self) -> impl Iterator<Item = Set<'_>> {
        self.of(arc::SET).filter_map(Live::as_set)
    }

    pub fn listeners(&self) -> impl Iterator<Item = Listener<'_>> {
        self.of(arc::LISTENER).filter_map(Live::as_listener)
    }

    pub fn ephemeral_sets(&self) -> impl Iterator<Item = EphemeralSet<'_>> {
        self.of(arc::EPHEMERAL_SET).filter_map(Live::as_ephemeral_set)
    }

    pub fn runners(&self) -> impl Iterator<Item = Runner<'_>> {
        self.of(arc::RUNNER).filter_map(Live::as_runner)
    }

    pub fn pods(&self) -> impl Iterator<Item = Pod<'_>> {
        self.of(Kind::POD).filter_map(Live::as_pod)
    }

    pub fn quotas(&self) -> impl Iterator<Item = Quota<'_>> {
        self.of(Kind::QUOTA).filter_map(Live::as_quota)
    }

    pub fn controllers(&self) -> impl Iterator<Item = Controller<'_>> {
        self.of(Kind::DEPLOYMENT).filter_map(Live::as_controller)
    }

    /// The running controller that acts on the sets of `namespace`.
    pub fn controller_for(&self, namespace: &str) -> Option<Controller<'_>> {
        self.controllers().find(|controller| controller.acts_on(namespace))
    }

    /// Sets, listeners, ephemeral sets and runners, in that order.
    pub fn arc_objects(&self) -> impl Iterator<Item = &Live> {
        [arc::SET, arc::LISTENER, arc::EPHEMERAL_SET, arc::RUNNER].into_iter().flat_map(|kind| self.of(kind))
    }

    /// The pod of a listener or a runner, which has its name.
    pub fn pod_of(&self, owner: &Live) -> Option<Pod<'_>> {
        self.get(&pod_id(owner))?.as_pod()
    }

    pub fn lacks_pod_of(&self, owner: &Live) -> bool {
        self.lacks(&pod_id(owner))
    }

    /// What carries the chart's `cleanup-protection` finalizer.
    pub fn protected(&self) -> impl Iterator<Item = &Live> {
        self.all().filter(|object| object.finalizers().any(|finalizer| finalizer == key::CLEANUP_PROTECTION))
    }

    /// The stored revisions of a Helm release. `helm uninstall` deletes whatever they list.
    pub fn helm_records<'a>(&'a self, (namespace, release): (&'a str, &'a str)) -> impl Iterator<Item = &'a Live> {
        let stored = self.of(Kind::SECRET).chain(self.of(Kind::CONFIG_MAP));
        stored.filter(move |record| {
            record.id.namespace == namespace && record.label("owner") == "helm" && record.label("name") == release
        })
    }

    /// Where its pod cannot be seen, a runner that was given a job counts as busy.
    pub fn state_of(&self, runner: Runner<'_>) -> RunnerState {
        let has_lost_pod = runner.status.runner_id != 0 && self.lacks_pod_of(&runner);
        let has_ended = has_lost_pod || self.pod_of(&runner).is_some_and(Pod::has_ended);
        if runner.has_failed() {
            RunnerState::Failed
        } else if runner.status.phase == Phase::Succeeded {
            RunnerState::Done
        } else if runner.got_job() {
            if has_ended { RunnerState::Done } else { RunnerState::Busy }
        } else if runner.is_terminating() {
            RunnerState::Done
        } else {
            RunnerState::Free
        }
    }

    pub fn busy_runners(&self) -> impl Iterator<Item = Runner<'_>> {
        self.runners().filter(|runner| self.state_of(*runner) == RunnerState::Busy)
    }

    /// How long a busy runner has had its job. Where that is not recorded, it is how long it has run.
    pub fn time_busy(&self, runner: Runner<'_>, now: Timestamp) -> SignedDuration {
        let started = || self.pod_of(&runner)?.status.start_time.as_ref().map(|time| time.0);
        let since = runner.got_job_at().or_else(started).or(runner.created());
        since.map_or(SignedDuration::ZERO, |since| now.duration_since(since).max(SignedDuration::ZERO))
    }

    /// The objects in the snapshot that `holders` need.
    pub fn needs<'a>(&'a self, holders: impl IntoIterator<Item = &'a Live>) -> Needs {
        Needs::of(holders.into_iter().map(Live::tree), self.surroundings().map(Live::tree))
    }

    /// The objects of the kinds that ARC's objects may refer to.
    pub fn surroundings(&self) -> impl Iterator<Item = &Live> {
        let is_around = |kind: &GroupKind| kind.group != arc::GROUP && *kind != Kind::POD.group_kind();
        self.objects.iter().filter(move |(kind, _)| is_around(kind)).flat_map(|(_, objects)| objects.values())
    }
}

fn pod_id(owner: &Live) -> ObjectId {
    Kind::POD.id(&owner.id.namespace, &owner.id.name)
}

/// For any iterator of live objects.
pub trait Lives: Iterator<Item: Deref<Target = Live>> + Sized {
    /// Those that are not being deleted.
    fn living(self) -> impl Iterator<Item = Self::Item> {
        self.filter(|object| !object.is_terminating())
    }

    fn by_set(self) -> BySet<Self::Item> {
        BySet(self.filter_map(|child| Some((child.set()?, child))).into_group_map())
    }
}

impl<I: Iterator<Item: Deref<Target = Live>>> Lives for I {}

/// Listeners, ephemeral sets or runners, by their set.
pub struct BySet<T>(pub HashMap<ObjectId, Vec<T>>);

impl<T> BySet<T> {
    pub fn of(&self, set: &ObjectId) -> &[T] {
        self.0.get(set).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, set: &ObjectId) -> bool {
        self.0.contains_key(set)
    }
}

pub fn forbidden_to_list(kind: &str, namespace: &str) -> String {
    let place = if namespace.is_empty() { "across the cluster".to_owned() } else { format!("in {namespace}") };
    // The kinds that we list by name all have regular plurals, and this is only a message.
    format!("this account is forbidden to list {}s {place}", kind.to_lowercase())
}

impl Extend<Live> for Snapshot {
    fn extend<I: IntoIterator<Item = Live>>(&mut self, objects: I) {
        for object in objects {
            self.objects.entry(object.id.group_kind()).or_default().insert(object.id.clone(), object);
        }
    }
}
