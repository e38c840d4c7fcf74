//! What the inventory lists and the release no longer has, and whether each may go yet.

use std::collections::{HashMap, HashSet};

use super::inventory::Inventory;
use super::{Phase, Release, order};
use crate::api::key as ours;
use crate::arc;
use crate::cluster::live::{Controller, Live};
use crate::cluster::snapshot::Snapshot;
use crate::kubernetes::{Kind, ObjectId};
use crate::references::Needs;
use crate::yaml::Node;

/// The objects that another inventory lists, each with that inventory.
pub(super) type Elsewhere = HashMap<ObjectId, ObjectId>;

pub(super) fn surplus<'s>(
    release: &Release,
    inventory: &Inventory,
    snapshot: &'s Snapshot,
    elsewhere: &Elsewhere,
) -> Vec<&'s Live> {
    // A set that has moved to another fleet is no longer ours to delete.
    let has_moved = |id: &ObjectId| id.is(arc::SET) && elsewhere.contains_key(id);
    let dropped = inventory.entries.iter().filter(|(id, _)| !release.objects.contains_key(id) && !has_moved(id));
    dropped.filter_map(|(id, entry)| snapshot.get(id).filter(|live| entry.is_for(live))).collect()
}

/// These hold data, or other people's objects.
pub(super) fn is_ever_pruned(object: &Live) -> bool {
    ![Kind::NAMESPACE, Kind::VOLUME_CLAIM, Kind::CRD].into_iter().any(|kind| object.id.is(kind))
}

pub(super) fn in_other_inventories(release: &Release, snapshot: &Snapshot) -> Elsewhere {
    let is_other =
        |stored: &&Live| !stored.label(ours::INVENTORY).is_empty() && release.inventory.as_ref() != Some(&stored.id);
    let others = snapshot
        .of(Kind::CONFIG_MAP)
        .filter(is_other)
        .filter_map(|stored| Some((&stored.id, Inventory::read(stored).ok()?)));
    others.flat_map(|(owner, inventory)| inventory.entries.into_keys().map(|id| (id, owner.clone()))).collect()
}

pub(super) enum Fate {
    Prune,
    /// Until this runner, or whatever else of ours is on its way out, has gone.
    Wait(ObjectId),
    /// It stays in the inventory, so that a later run can prune it.
    Keep(String),
    /// It is no longer ours to prune.
    Forget(String),
}

/// Who uses what.
pub(super) struct Usage<'a> {
    release: &'a Release,
    snapshot: &'a Snapshot,
    pub surplus: Vec<&'a Live>,
    elsewhere: Elsewhere,
    /// ARC's objects that belong to no set of ours.
    foreign: Vec<&'a Live>,
    of_foreign: Needs,
    of_release: Needs,
    of_ours: Needs,
    /// Of the runners that had a job when the run began.
    of_jobs: Needs,
    loses_controller: bool,
}

impl<'a> Usage<'a> {
    pub fn new(release: &'a Release, inventory: &Inventory, snapshot: &'a Snapshot, busy: &HashSet<String>) -> Self {
        let elsewhere = in_other_inventories(release, snapshot);
        let surplus = surplus(release, inventory, snapshot, &elsewhere);
        let is_ours = |object: &&Live| {
            let is_our_set =
                |set: &ObjectId| snapshot.get(set).is_none_or(|live| surplus.iter().any(|own| own.id == live.id));
            object.set().is_some_and(|set| {
                release.objects.contains_key(&set) || inventory.entries.contains_key(&set) && is_our_set(&set)
            })
        };
        let (ours, foreign): (Vec<_>, Vec<_>) = snapshot.arcs().partition(is_ours);
        // An account that stays in use must not hold on to a binding that the fleet has taken from it.
        let dropped: HashSet<_> =
            surplus.iter().map(|object| &object.id).filter(|id| id.kind.ends_with("Binding")).collect();
        let around = || {
            snapshot.all().filter(|object| !object.is_arcs() && !dropped.contains(&object.id)).map(|object| &**object)
        };
        let manifests = || release.objects.values().map(|object| &**object);
        let mut of_release = Needs::of(
            release.sets().map(|set| &**set),
            around().filter(|live| !release.objects.contains_key(&ObjectId::of(live))).chain(manifests()),
        );
        manifests().for_each(|manifest| of_release.keep(manifest));
        let is_controller = |object: &Live| object.id.is(Kind::DEPLOYMENT) && Controller::of(object).is_some();
        Self {
            of_foreign: snapshot.needs(foreign.iter().copied()),
            of_ours: Needs::of(ours.iter().map(|object| &***object), around()),
            of_jobs: snapshot.needs(ours.iter().copied().filter(|runner| busy.contains(runner.uid()))),
            loses_controller: surplus.iter().any(|object| is_controller(object))
                && !release.objects.values().any(is_controller),
            of_release,
            surplus,
            elsewhere,
            foreign,
            release,
            snapshot,
        }
    }

    /// What still runs as `subject` of a binding, and will stop doing so.
    pub fn leaving_user(&self, subject: &Node, binding: &ObjectId) -> Option<&ObjectId> {
        let account = Kind::new("v1", subject["kind"].text())
            .id(subject["namespace"].as_str().unwrap_or(&binding.namespace), subject["name"].text());
        let is_dropped = self.of_release.holder_of(&account).is_none();
        self.of_jobs.holder_of(&account).or(if is_dropped { self.of_ours.holder_of(&account) } else { None })
    }

    /// Of each surplus object, in the order of deletion. Sets are not among them: they go first.
    pub fn fates(&self) -> Vec<(&'a Live, Fate)> {
        let mut objects: Vec<_> = self
            .surplus
            .iter()
            .copied()
            .filter(|object| !object.id.is(arc::SET) && !object.is_terminating() && is_ever_pruned(object))
            .collect();
        objects.sort_by_key(|object| (!object.id.is(Kind::POLICY_BINDING), std::cmp::Reverse(order(object))));
        objects.into_iter().map(|object| (object, self.fate(object))).collect()
    }

    fn fate(&self, object: &Live) -> Fate {
        let id = &object.id;
        let served = self.release.sets().chain(self.foreign.iter().copied()).next();
        let blind_spot = match Phase::of(object) {
            Phase::Controller if self.loses_controller => self.snapshot.blind_spot(&[arc::SET], ""),
            _ if id.namespace.is_empty() => None,
            _ => self.snapshot.blind_spot(
                &[arc::SET, arc::EPHEMERAL_SET, arc::RUNNER, Kind::BINDING, Kind::CONFIG_MAP, Kind::SECRET],
                &id.namespace,
            ),
        };
        let subjects = object["subjects"].items();
        if let Some(other) = self.elsewhere.get(id) {
            Fate::Forget(format!("{other} lists it too"))
        } else if let Some(holder) = self.of_foreign.holder_of(id).or(self.of_release.holder_of(id)) {
            Fate::Keep(format!("{holder} needs it"))
        } else if let Some(set) = served
            && self.loses_controller
            && Phase::of(object) == Phase::Controller
        {
            Fate::Keep(format!("{} needs a controller", set.id))
        } else if let Some(why) = blind_spot {
            Fate::Keep(why)
        } else {
            let user = self
                .of_ours
                .holder_of(id)
                .or_else(|| subjects.iter().find_map(|subject| self.leaving_user(subject, id)));
            user.map_or(Fate::Prune, |user| Fate::Wait(user.clone()))
        }
    }
}
