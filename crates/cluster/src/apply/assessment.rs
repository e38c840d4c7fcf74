//! How the cluster differs from what is wanted, object by object. It is a pure function of an observation.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use runner_fleet_core::api::{PodSecurity, key as ours};
use runner_fleet_core::arc::{self, ScaleSetIdentity, key};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::render;
use runner_fleet_core::resolve::RUNNER;
use runner_fleet_core::view::{PodFields, SetSpec};
use runner_fleet_core::yaml::Node;

use super::dry_run::{self, DryRun};
use super::observe::Observation;
use super::options::{Goal, Options};
use super::prune::{self, InUse, PruneDecision};
use super::versions::Serving;
use crate::api::Error;
use crate::desired::{Desired, Manifest};
use crate::difference::has_all_of;
use crate::inventory::{Entry, Inventory};
use crate::live::{Live, Runner, Set};
use crate::minimum;
use crate::outlived::is_outlived;
use crate::ownership::{Difference, Ownership, Strays, WritePermission};
use crate::snapshot::{RunnerState, Snapshot};
use crate::step::Step;
use crate::takeover::{self, Takeover};

/// One of the wanted objects.
pub struct Item<'a> {
    pub manifest: &'a Manifest,
    pub live: Option<&'a Live>,
    pub dry_run: &'a DryRun,
    /// The object as it will be after the apply.
    pub outcome: Node,
    pub permission: WritePermission,
    /// Whether the object differs from its manifest, and so has to be applied.
    pub is_due: bool,
}

pub struct Assessment<'a> {
    pub desired: &'a Desired,
    pub options: &'a Options,
    pub observation: &'a Observation,
    pub snapshot: &'a Snapshot,
    pub ownership: Ownership<'a>,
    /// The wanted objects, in the order in which to apply them. A teardown has none.
    pub items: Vec<Item<'a>>,
    /// What the fleet has made and no longer has, in the order of deletion.
    pub decisions: Vec<(&'a Live, PruneDecision)>,
    pub in_use: InUse<'a>,
    /// The fleet's live sets that have to be deleted.
    pub going: Vec<Set<'a>>,
    going_ids: HashSet<&'a ObjectId>,
    /// Each wanted set that takes the name or the scale set of a set in `going`, with that set. It has to wait until
    /// the old one has gone.
    pub successors: BTreeMap<&'a ObjectId, Set<'a>>,
    /// The objects that have the fleet's label and that nothing lists, except those that `--adopt` has taken in.
    pub strays: Strays<'a>,
}

impl<'a> Assessment<'a> {
    /// `wanted` are the objects of `desired`, or none for a teardown.
    pub fn of(
        desired: &'a Desired,
        wanted: &'a BTreeMap<ObjectId, Manifest>,
        options: &'a Options,
        observation: &'a Observation,
    ) -> Self {
        let snapshot = &observation.snapshot;
        let mut ownership = Ownership::of(desired, snapshot, &observation.inventories);
        let manifests = desired.in_order().into_iter().filter(|manifest| wanted.contains_key(&manifest.id));
        let items: Vec<_> =
            manifests.map(|manifest| Item::of(manifest, observation, &ownership, options.adopts)).collect();
        let mut strays = ownership.strays();
        if options.adopts || options.goal == Goal::Plan && ownership.own.is_none() {
            ownership.recorded.entries.extend(strays.near.drain(..).map(|live| (live.id.clone(), Entry::of(live))));
        }
        if options.goal == Goal::Teardown {
            take_listed(&mut ownership, desired, snapshot);
        }
        let (decisions, in_use) = prune::decisions(&ownership, snapshot, wanted, &observation.first_runners);
        // A webhook or a person may give a set a group that its manifest lacks.
        let wanted_sets = items.iter().filter(|item| item.manifest.id.is(arc::SET));
        let wanted_by_scale_set: HashMap<_, _> =
            wanted_sets.map(|item| (ScaleSetIdentity::of(&item.outcome), &item.manifest.id)).collect();
        let is_going = |item: &Item<'a>| {
            if !matches!(item.permission, WritePermission::Ours) {
                return None;
            }
            let set = item.live?.as_set()?;
            let is_taken_over = wanted_by_scale_set.get(&set.scale_set()).is_some_and(|wanted| **wanted != set.id);
            (is_taken_over
                || set.is_terminating()
                || dry_run::is_replaced(&set, &item.outcome, observation.survival.keeps_sets()))
            .then_some(set)
        };
        let removed =
            decisions.iter().filter(|(_, decision)| decision.is_deletion()).filter_map(|(live, _)| live.as_set());
        let is_in_the_way =
            |set: &Set<'_>| options.goal == Goal::Apply && wanted_by_scale_set.contains_key(&set.scale_set());
        let unlisted = strays.going.iter().copied().filter(is_in_the_way);
        let going: Vec<_> = removed.chain(items.iter().filter_map(is_going)).chain(unlisted).collect();
        let going_ids = going.iter().map(|set| &set.live.id).collect();
        let mut successors = BTreeMap::new();
        for set in &going {
            let same_name = wanted.get_key_value(&set.id).map(|(id, _)| id);
            successors.extend(
                wanted_by_scale_set.get(&set.scale_set()).copied().into_iter().chain(same_name).map(|id| (id, *set)),
            );
        }
        Self {
            desired,
            options,
            observation,
            snapshot,
            ownership,
            items,
            decisions,
            in_use,
            going,
            going_ids,
            successors,
            strays,
        }
    }

    pub fn is_going(&self, set: &ObjectId) -> bool {
        self.going_ids.contains(set)
    }

    /// Whether a live set is the fleet's.
    pub fn has_set(&self, set: &ObjectId) -> bool {
        self.desired.objects.contains_key(set) || self.is_going(set)
    }

    /// The sets that are not the fleet's, and that use a scale set at GitHub which one of the fleet's sets would use
    /// too.
    pub fn foreign_sets_in_the_way(&self) -> Vec<Set<'a>> {
        let taken: HashSet<_> = self.sets().map(|item| ScaleSetIdentity::of(&item.outcome)).collect();
        self.snapshot.sets().filter(|set| !self.has_set(&set.id) && taken.contains(&set.scale_set())).collect()
    }

    /// The ephemeral sets and listeners of the fleet's sets that their controller has no use for after this run.
    pub fn outlived(&self) -> Vec<&'a Live> {
        let (is_teardown, serving) = (self.options.goal == Goal::Teardown, Serving::after(self.desired, self.snapshot));
        let version_for = |set: &ObjectId| {
            let wanted = self.desired.objects.get(set).filter(|_| !self.is_going(set));
            // Only ARC 0.15 names an ephemeral set exactly like its set. That shows the version where the controller
            // cannot be read.
            let has_own = || self.snapshot.get(&arc::EPHEMERAL_SET.id(&set.namespace, &set.name)).is_some();
            let live = || self.snapshot.controllers().find(|controller| controller.serves(&set.namespace))?.version();
            let version = if is_teardown { live() } else { serving.version(&set.namespace) };
            let version = version.or_else(|| wanted.filter(|_| has_own())?.arc_version())?;
            // A set that still has the label of another version is ignored by the controller, and needs its old
            // listener.
            wanted.is_none_or(|set| version.spares(set.label(key::VERSION))).then_some(version)
        };
        let children =
            self.in_use.ours.iter().copied().filter(|live| live.id.is(arc::EPHEMERAL_SET) || live.id.is(arc::LISTENER));
        let is_kept = self.observation.survival.keeps_sets();
        children
            .filter(|live| {
                is_kept
                    && live.set().and_then(|set| version_for(&set)).is_some_and(|version| is_outlived(live, version))
            })
            .collect()
    }

    pub fn sets(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| item.manifest.id.is(arc::SET))
    }

    /// The controller forgets a listener when its set's group or URL changes, and so leaves it when the set goes.
    pub fn forgotten_listeners(&self) -> impl Iterator<Item = &'a Live> {
        let has_lost_set = |live: &&Live| live.set().is_some_and(|set| self.snapshot.lacks(&set));
        self.in_use.leaving().filter(|live| live.id.is(arc::LISTENER) && !live.is_terminating()).filter(has_lost_set)
    }

    /// The step that applies `manifest`, which is that of `item` or a form of it. A scheduled set gets its minimum by a step of
    /// its own, which counts toward this one's outcome.
    pub fn step_for(&self, item: &Item<'a>, manifest: Manifest) -> Step {
        let (id, mut outcome) = (&manifest.id, item.outcome.clone());
        let over = item.live.filter(|live| !live.is_terminating() && !self.is_going(&live.id));
        if id.is(arc::SET) && self.options.goal == Goal::Apply {
            let due = minimum::due(&manifest.tree, self.observation.now).unwrap_or_default();
            let due = self.observation.altered_minimums.get(id).copied().or(due);
            let had_one = over.and_then(Live::as_set).is_some_and(|set| set.min_runners().is_some());
            if due.is_some_and(|due| due > 0 || had_one) || over.is_some_and(minimum::is_held) {
                outcome.remove(&["spec", "minRunners"]);
                outcome.set(&["spec", "minRunners"], due.or(SetSpec::of(&manifest.tree).min_runners().as_int()));
            }
        }
        Step::Apply { manifest, over: over.cloned(), takes_edits: self.options.adopts, outcome }
    }

    /// The records by which Helm would delete what this run takes from it.
    pub fn helm_records(&self) -> Vec<&'a Live> {
        let taken =
            self.items.iter().filter(|item| self.options.adopts && matches!(item.permission, WritePermission::Ours));
        let releases: BTreeSet<_> = taken.filter_map(|item| takeover::helm_release(item.live?)).collect();
        releases.into_iter().flat_map(|release| self.snapshot.helm_records(release)).collect()
    }

    /// Whether `item` raises the level of a namespace in which a set could still make a runner of its old kind.
    pub fn waits_for_sets(&self, item: &Item<'a>) -> bool {
        let is_old = |set: &Item<'a>| {
            let live = set.live.filter(|live| set.is_due && live.id.namespace == item.manifest.id.name);
            live.is_some_and(|live| has_hooks(SetSpec::of(live.tree()).pod().spec()))
        };
        item.raises_level() && self.sets().any(is_old)
    }

    /// If `item` raises a namespace's level of Pod Security: the old runners there whose jobs may still create a pod.
    pub fn jobs_holding_back(&self, item: &Item<'a>) -> Vec<&'a Live> {
        if !item.raises_level() {
            return Vec::new();
        }
        let is_old = |runner: &Runner<'a>| {
            let pod = runner.pod_spec();
            let set = runner.set().and_then(|id| match self.desired.objects.get(&id) {
                Some(manifest) => Some(&manifest.tree),
                None => {
                    self.snapshot.get(&id).filter(|set| !set.is_terminating() && !self.is_going(&id)).map(Live::tree)
                }
            });
            has_hooks(pod) && set.is_none_or(|set| !has_all_of(SetSpec::of(set).pod().spec().0, pod.0))
        };
        let there = self.snapshot.runners().filter(|runner| runner.id.namespace == item.manifest.id.name);
        let may_work =
            |runner: &Runner<'a>| [RunnerState::Free, RunnerState::Busy].contains(&self.snapshot.state_of(*runner));
        there.filter(may_work).filter(is_old).map(|runner| runner.live).collect()
    }

    /// The first dry run that the server refused.
    pub fn failure(&self) -> Option<(&Item<'a>, &'a Error)> {
        let ours = self.items.iter().filter(|item| !matches!(item.permission, WritePermission::LeftTo(_)));
        ours.into_iter()
            .find_map(|item| if let DryRun::Failed(error) = item.dry_run { Some((item, error)) } else { None })
    }

    /// The items that the inventory lists.
    fn recorded_items(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| match item.permission {
            _ if item.manifest.id.is(Kind::CRD) => false,
            WritePermission::LeftTo(_) => self.ownership.recorded.declares(&item.manifest.id),
            _ => true,
        })
    }

    /// The inventory to write at the start of a run. It lists all that the fleet has and all that `run` is about to
    /// make, so nothing is lost track of if the run is killed.
    pub fn inventory_at_start(&self, run: &str) -> Inventory {
        let mut inventory = Inventory { run: Some(run.to_owned()), ..self.ownership.recorded.clone() };
        for item in self.recorded_items() {
            inventory.entries.insert(item.manifest.id.clone(), item.entry());
            let adopted = item.live.and_then(Live::fleet).filter(|_| matches!(item.permission, WritePermission::Ours));
            inventory
                .former_names
                .extend(adopted.filter(|name| !inventory.identity.fleets.contains_key(*name)).map(str::to_owned));
        }
        inventory
    }

    /// What the inventory says once nothing is left to do.
    pub fn final_inventory(&self) -> Inventory {
        let mut inventory = Inventory { identity: self.ownership.recorded.identity.clone(), ..Inventory::default() };
        inventory.entries.extend(self.recorded_items().map(|item| (item.manifest.id.clone(), item.entry())));
        for (live, _) in self
            .decisions
            .iter()
            .filter(|(_, decision)| matches!(decision, PruneDecision::Keep(_) | PruneDecision::Blocked(_)))
        {
            inventory.entries.insert(live.id.clone(), Entry { is_dropped: true, ..Entry::of(live) });
            let former = live.fleet().filter(|name| !inventory.identity.fleets.contains_key(*name));
            inventory.former_names.extend(former.map(str::to_owned));
        }
        inventory
    }
}

/// Records as the fleet's each object that its file lists and that has its label. Where another tool has applied the
/// fleet, there is no inventory to go by.
fn take_listed<'a>(ownership: &mut Ownership<'a>, desired: &Desired, snapshot: &'a Snapshot) {
    for manifest in desired.objects.values().filter(|manifest| !manifest.id.is(Kind::CRD)) {
        let entry = match snapshot.get(&manifest.id) {
            Some(live) if live.fleet().is_some() && ownership.fleet_of_another_name(live).is_none() => {
                // The entry has no UID, so any other inventory that lists the object has the stronger claim to it.
                Entry::to_be_made(live.kind())
            }
            // The set is gone, but its listener or its runners may still be there.
            None if manifest.id.is(arc::SET) => Entry::to_be_made(arc::SET),
            _ => continue,
        };
        ownership.recorded.entries.entry(manifest.id.clone()).or_insert(entry);
    }
}

fn has_hooks(pod: PodFields<'_>) -> bool {
    pod.container(RUNNER).is_some_and(|runner| runner.variable(arc::HOOKS_VARIABLE).is_set())
}

impl<'a> Item<'a> {
    fn raises_level(&self) -> bool {
        let level = PodSecurity::of_namespace;
        self.manifest.id.is(Kind::NAMESPACE) && self.live.is_some_and(|live| level(&self.outcome) > level(live.tree()))
    }

    fn of(manifest: &'a Manifest, observation: &'a Observation, ownership: &Ownership<'a>, adopts: bool) -> Self {
        let live = observation.snapshot.get(&manifest.id);
        let dry_run = observation.dry_runs.get(&manifest.id).unwrap_or(&DryRun::Deferred);
        let before = live.map(Live::content).unwrap_or_default();
        let outcome = match (dry_run, live) {
            (DryRun::Settled(_), _) => before.clone(),
            (DryRun::Outcome(outcome), _) => outcome.content.clone(),
            (_, Some(live)) => takeover::estimate(live, &manifest.tree, Takeover::of(live, adopts).as_ref()),
            (_, None) => manifest.tree.clone(),
        };
        let difference = match dry_run {
            DryRun::Settled(_) => Difference::None,
            DryRun::Outcome(_) if before == outcome => Difference::None,
            DryRun::Outcome(_)
                if before.metadata().labels().has(ours::FLEET) && render::is_same_but_for_fleet(&before, &outcome) =>
            {
                Difference::OnlyTheFleetLabel
            }
            _ => Difference::More,
        };
        let permission = ownership.permission(manifest, difference, adopts);
        // The server keeps no record of a manifest that has little more than a name.
        let sets_nothing = matches!(dry_run, DryRun::Outcome(outcome) if outcome.applied.our_fields().is_none());
        let is_in_place = |live: &Live| {
            (sets_nothing || live.our_fields().is_some())
                && !live.is_terminating()
                && !dry_run::has_predecessor(live, adopts)
        };
        let is_done =
            matches!(dry_run, DryRun::Settled(_)) || difference == Difference::None && live.is_some_and(is_in_place);
        let is_due = !is_done && !matches!(permission, WritePermission::LeftTo(_));
        Self { manifest, live, dry_run, outcome, permission, is_due }
    }

    /// The inventory's entry for this object. It has a digest only if this look has found that the live object agrees
    /// with the manifest.
    fn entry(&self) -> Entry {
        let is_compared = !self.is_due && matches!(self.permission, WritePermission::Ours);
        Entry {
            uid: self.live.map(|live| live.uid().to_owned()),
            digest: self.live.filter(|_| is_compared).map(|live| match self.dry_run {
                DryRun::Settled(digest) => digest.clone(),
                _ => dry_run::digest(self.manifest, live),
            }),
            ..Entry::to_be_made(self.manifest.kind())
        }
    }
}
