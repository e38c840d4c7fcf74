//! Which of a cluster's inventories is this fleet's.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::api::key as ours;
use crate::arc::{self, ScaleSetIdentity};
use crate::cluster::api::{Error, Request};
use crate::cluster::desired::Desired;
use crate::cluster::inventory::{Identity, Inventories, Inventory, Stored, part_ids};
use crate::cluster::live::{Live, Set};
use crate::cluster::snapshot::Snapshot;
use crate::cluster::survey::{EVERYWHERE, Survey};
use crate::cluster::wording::{refusal, some_of};
use crate::diagnostic::Diagnostic;
use crate::kubernetes::{Kind, ObjectId};

/// Which inventories a command may take for the fleet's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Only the inventory of exactly this fleet.
    Find,
    /// Also the inventory of the same fleet under its old name.
    Apply,
    /// Also an inventory whose environment or sets the fleet replaces.
    Replace,
}

/// The places at which the fleet expects an inventory.
pub fn places(desired: &Desired) -> Vec<ObjectId> {
    desired.inventory.clone().map_or_else(|| desired.default_inventories(), |named| vec![named])
}

/// Reads all inventories in the cluster if the account may, and otherwise those in the fleet's namespaces.
pub fn read_inventories(survey: &mut Survey<'_>, desired: &Desired) -> Result<Inventories, Error> {
    let places = places(desired);
    survey.list_labelled(Kind::CONFIG_MAP, EVERYWHERE, ours::INVENTORY)?;
    let is_seen = survey.snapshot.sees_labelled(Kind::CONFIG_MAP, "", ours::INVENTORY);
    if !is_seen {
        let namespaces = places.iter().map(|place| place.namespace.clone()).chain(desired.namespaces());
        survey.list_labelled(Kind::CONFIG_MAP, &Vec::from_iter(BTreeSet::from_iter(namespaces)), ours::INVENTORY)?;
    }
    // A ConfigMap of that name which is no inventory must not be overwritten.
    for place in places.iter().filter(|place| survey.snapshot.get(place).is_none()).collect::<Vec<_>>() {
        survey.get_if_allowed(&[Request::get(Kind::CONFIG_MAP, place)])?;
        let Some(found) = survey.snapshot.get(place).filter(|own| !own.label(ours::INVENTORY).is_empty()) else {
            continue;
        };
        if survey.snapshot.sees_labelled(Kind::CONFIG_MAP, &place.namespace, ours::INVENTORY) {
            // The inventory was created after the list, so its parts were not read. Treating it as absent makes our
            // write fail, and the run look again.
            survey.snapshot.add_absent(place);
        } else {
            survey.get_each(&Vec::from_iter(part_ids(found).map(|part| Request::get(Kind::CONFIG_MAP, &part))))?;
        }
    }
    Ok(Inventories::of(&survey.snapshot, &places))
}

pub struct Ownership<'a> {
    pub(super) desired: &'a Desired,
    pub(super) snapshot: &'a Snapshot,
    pub inventories: &'a Inventories,
    /// The fleet's inventory, wherever it was found.
    pub own: Option<&'a Stored>,
    /// Further inventories of the same fleet. A move that was cut short leaves one, and so does a run with another
    /// `--inventory`.
    pub duplicates: Vec<&'a Stored>,
    pub others: Vec<&'a Stored>,
    /// All that `own` and `duplicates` list, under the identity that the fleet has now.
    pub recorded: Inventory,
    /// Where the inventory belongs. Manifests have no such place unless one is named.
    pub place: Option<ObjectId>,
    /// Why the fleet may not be applied with this inventory, or in this cluster.
    pub obstacle: Option<Diagnostic>,
}

impl<'a> Ownership<'a> {
    pub fn of(
        desired: &'a Desired,
        snapshot: &'a Snapshot,
        inventories: &'a Inventories,
        intent: Intent,
    ) -> Result<Self, Error> {
        let places = places(desired);
        if let Some((_, why)) = inventories.unreadable.iter().find(|(own, _)| places.contains(&own.id)) {
            return Err(Error::Inventory(why.clone()));
        }
        let search = Search {
            identity: desired.identity(),
            scale_sets: desired.scale_sets(),
            desired,
            snapshot,
            all: &inventories.readable,
            intent,
        };
        let at_place = Vec::from_iter(places.iter().filter_map(|place| inventories.at(place)));
        let (own, obstacle) = search.choose(&at_place);
        let rest = inventories.readable.iter().filter(|stored| own.is_none_or(|own| own.id() != stored.id()));
        let (duplicates, others): (Vec<_>, Vec<_>) =
            rest.partition(|stored| own.is_some_and(|own| search.is_duplicate(stored, own)));
        let mut recorded = Inventory { identity: search.new_identity(own), ..Inventory::default() };
        for stored in own.iter().chain(&duplicates) {
            recorded.absorb(&stored.inventory);
        }
        let place = search.place(&places, own, &others);
        Ok(Self { desired, snapshot, inventories, own, duplicates, others, recorded, place, obstacle })
    }

    pub fn sees_all_inventories(&self) -> bool {
        self.snapshot.sees_labelled(Kind::CONFIG_MAP, "", ours::INVENTORY)
    }

    /// Whether the cluster may hold an inventory that could not be read.
    pub fn may_miss_inventories(&self) -> bool {
        !self.sees_all_inventories() || !self.inventories.unreadable.is_empty()
    }

    /// The inventory of another fleet that has a stronger claim to `live` than this fleet's.
    pub fn other_owner_of(&self, live: &Live) -> Option<&'a Stored> {
        let own = self.recorded.claim_to(live);
        // A restore changes every UID. A fleet that really had the object then wins over one that had only been about
        // to create it.
        let had_it = |inventory: &Inventory| inventory.entries.get(&live.id).is_some_and(|entry| entry.uid.is_some());
        let is_only_announced = own.is_some() && !had_it(&self.recorded) && live.our_fields().is_none();
        // If both fleets had a set of that name, its scale set at GitHub shows whose it is now.
        let has_other_scale_set = || {
            let both = live.as_set().zip(self.desired.objects.get(&live.id));
            both.is_some_and(|(set, manifest)| set.scale_set() != ScaleSetIdentity::of(&manifest.tree))
        };
        let gives_way = || is_only_announced || own.is_some_and(|own| !own.has_uid) && has_other_scale_set();
        self.others.iter().copied().filter(|other| other.inventory.declares(&live.id)).find(|other| {
            let claim = other.inventory.claim_to(live);
            claim > own || claim == own && gives_way() && had_it(&other.inventory)
        })
    }
}

pub(super) fn mismatch(found: &Identity, asked_for: &Identity) -> String {
    format!("the cluster has {}, and this is {}", found.environment_in_words(), asked_for.environment_in_words())
}

/// Whether an unfinished run, recorded in `new`, was renaming the fleet that `old` records.
fn is_renaming(old: &Inventory, new: &Inventory) -> bool {
    new.run.is_some() && old.identity.fleets.keys().all(|name| new.former_names.contains(name))
}

struct Search<'a> {
    desired: &'a Desired,
    snapshot: &'a Snapshot,
    all: &'a [Stored],
    intent: Intent,
    identity: Identity,
    scale_sets: HashMap<ScaleSetIdentity, &'a ObjectId>,
}

impl<'a> Search<'a> {
    fn owned<'s>(&'s self, stored: &'s Stored) -> impl Iterator<Item = &'a Live> + 's {
        let live = stored.inventory.entries.keys().filter_map(|id| self.snapshot.get(id));
        live.filter(|live| {
            let claim = stored.inventory.claim_to(live);
            claim.is_some()
                && self
                    .all
                    .iter()
                    .all(|other| !other.inventory.declares(&live.id) || other.inventory.claim_to(live) <= claim)
        })
    }

    fn sets<'s>(&'s self, stored: &'s Stored) -> impl Iterator<Item = Set<'a>> + 's {
        self.owned(stored).filter_map(Live::as_set)
    }

    /// The sets and the controller that `stored` owns. Without any, only leftovers of that fleet remain.
    fn workloads<'s>(&'s self, stored: &'s Stored) -> impl Iterator<Item = &'a Live> + 's {
        self.owned(stored).filter(|live| live.id.is(arc::SET) || live.as_controller().is_some())
    }

    /// Whether `stored` may still own anything. The first release left the inventory behind when it tore a fleet down.
    fn may_own_something(&self, stored: &Stored) -> bool {
        let is_known = |id: &ObjectId| self.snapshot.lacks(id) || self.snapshot.get(id).is_some();
        self.owned(stored).any(|live| !live.id.is(Kind::NAMESPACE))
            || stored.inventory.entries.keys().any(|id| id.is(arc::SET) && !is_known(id))
    }

    /// Whether neither `stored` nor a duplicate of it owns anything. During a move, the duplicate may be the one that
    /// does.
    fn owns_nothing(&self, stored: &Stored) -> bool {
        let mut copies = self.all.iter().filter(|other| other.id() == stored.id() || self.is_duplicate(other, stored));
        !copies.any(|copy| self.may_own_something(copy))
    }

    fn has_environment(&self, stored: &Stored) -> bool {
        !self.desired.knows_environment() || stored.inventory.identity.environment == self.identity.environment
    }

    fn has_name(&self, stored: &Stored) -> bool {
        stored.inventory.identity.has_names_of(&self.identity)
    }

    fn has_namespace(&self, stored: &Stored) -> bool {
        stored.inventory.identity.has_namespaces_of(&self.identity)
    }

    fn keeps_a_scale_set(&self, stored: &Stored) -> bool {
        self.sets(stored).any(|set| self.scale_sets.contains_key(&set.scale_set()))
    }

    fn shares_a_workload(&self, stored: &Stored) -> bool {
        self.keeps_a_scale_set(stored) || self.workloads(stored).any(|live| self.desired.objects.contains_key(&live.id))
    }

    /// Whether its sets are for one of the fleet's repositories or organizations.
    fn serves_same_scopes(&self, stored: &Stored) -> bool {
        let urls = HashSet::<_>::from_iter(self.scale_sets.keys().map(|scale_set| &scale_set.url));
        self.sets(stored).any(|set| urls.contains(&set.scale_set().url))
    }

    /// Whether `stored` is this fleet's inventory under another name. Two different fleets cannot have exactly the same
    /// sets.
    fn is_renamed(&self, stored: &Stored) -> bool {
        let inventory = &stored.inventory;
        let declared = inventory.entries.keys().filter(|id| id.is(arc::SET) && inventory.declares(id));
        let is_kept = |set: Set<'_>| self.scale_sets.get(&set.scale_set()) == Some(&&set.id);
        let has_same_sets = declared.eq(self.desired.sets().map(|set| &set.id)) && self.sets(stored).all(is_kept);
        // A rename that was cut short has left this fleet's name among the former names.
        let had_name = self.identity.fleets.keys().all(|name| inventory.former_names.contains(name));
        let is_likely = had_name || self.intent != Intent::Find && self.sets(stored).next().is_some();
        let are_single = self.desired.fleets.len() == 1 && stored.inventory.identity.fleets.len() == 1;
        // The user may have undone that rename before any set got the new name, and edited the sets since.
        let is_taken_back = || {
            let has_our_label = |set: Set<'_>| set.fleet().is_some_and(|name| self.identity.fleets.contains_key(name));
            had_name && places(self.desired).contains(stored.id()) && self.sets(stored).all(has_our_label)
        };
        are_single && self.has_namespace(stored) && (has_same_sets && is_likely || is_taken_back())
    }

    fn is_duplicate(&self, stored: &Stored, own: &Stored) -> bool {
        let (theirs, ours) = (&stored.inventory, &own.inventory);
        let is_copy = self.workloads(stored).any(|live| ours.holds(live))
            || theirs.run.is_some() && theirs.entries.keys().all(|id| ours.entries.contains_key(id))
            // A move that was cut short has emptied the inventory at the old place, and the fleet has since moved back
            // there.
            || self.workloads(own).next().is_none() && self.shares_a_workload(stored);
        let is_left_from_rename = (is_renaming(theirs, ours) || is_renaming(ours, theirs))
            && theirs.entries.iter().all(|(id, entry)| entry.uid.is_none() || ours.entries.contains_key(id));
        (theirs.identity.has_names_of(&ours.identity) || is_left_from_rename)
            && theirs.identity.has_namespaces_of(&ours.identity)
            && theirs.identity.environment == ours.identity.environment
            && is_copy
    }

    /// Returns the fleet's inventory, and the reason why it may not be used, if any. `at_place` holds the inventories
    /// at the places where the fleet expects one.
    fn choose(&self, at_place: &[&'a Stored]) -> (Option<&'a Stored>, Option<Diagnostic>) {
        let all = self.all;
        let is_named = self.desired.inventory.is_some();
        let replaces = self.intent == Intent::Replace;
        let candidates = || all.iter().filter(|stored| self.has_environment(stored));
        let with_same_name = || candidates().filter(|stored| self.has_name(stored));
        let is_expected = |stored: &&Stored| is_named || self.has_name(stored) && self.has_environment(stored);
        let moved =
            || with_same_name().find(|own| (self.has_namespace(own) || replaces) && self.shares_a_workload(own));
        let renamed = || candidates().find(|stored| self.is_renamed(stored));
        // An inventory with this fleet's name that serves its repositories, but has none of its runners.
        let doubtful = || {
            with_same_name().find(|stored| !is_named && self.has_namespace(stored) && self.serves_same_scopes(stored))
        };
        // An inventory that has no sets at the moment. The other objects that it lists show whether it is this fleet's.
        let idle = || {
            let names = HashSet::<_>::from_iter(self.desired.sets().map(|set| &set.id.name));
            let is_certain = |own: &&Stored| own.inventory.identity == self.identity;
            let lists_ours = |own: &&Stored| {
                let mut ids = own.inventory.entries.keys().filter(|id| !id.namespace.is_empty());
                let is_idle = self.sets(own).all(|set| set.is_terminating());
                ids.any(|id| {
                    self.desired.objects.contains_key(id) || is_idle && id.is(arc::SET) && names.contains(&id.name)
                })
            };
            all.iter().filter(is_certain).find(lists_ours)
        };
        let in_the_way = at_place.first().copied();
        let replaced = || all.iter().find(|stored| replaces && self.has_name(stored) && self.shares_a_workload(stored));
        let expected = at_place.iter().copied().find(is_expected);
        let own = expected.or_else(moved).or_else(idle).or_else(renamed).or_else(doubtful).or_else(replaced);
        match own.or(in_the_way) {
            Some(stored) if replaces && (own.is_some() || self.has_name(stored)) || self.owns_nothing(stored) => {
                (Some(stored), None)
            }
            Some(_) if own.is_none() && self.intent == Intent::Find => (None, None),
            Some(stored) if self.intent == Intent::Find => (own, self.doubt_about(stored, expected.is_some())),
            Some(stored) => (own, self.objection_to(stored)),
            None => (None, None),
        }
    }

    /// Why applying the fleet with this inventory is more likely a mistake than meant.
    fn objection_to(&self, stored: &Stored) -> Option<Diagnostic> {
        let recorded = &stored.inventory.identity;
        let beside =
            format!("to run both in this cluster, give this one its own `--inventory {}`", self.free_name(stored));
        if !self.has_environment(stored) {
            let help = format!("check `--context` and `--env`; {beside}; to replace it, add `--allow-replace`");
            return Some(refusal(mismatch(recorded, &self.identity), help));
        }
        if !self.has_name(stored) && self.desired.inventory.is_none() && !self.is_renamed(stored) {
            let help = format!("if this is that fleet, add `--inventory {}`; {beside}", stored.name());
            return Some(refusal(format!("{} is the inventory of {recorded}", stored.id()), help));
        }
        // Under one name and environment, a set that keeps its own name may get another URL or `runs-on`.
        let is_surely_same = self.has_name(stored)
            && self.has_namespace(stored)
            && (self.desired.knows_environment() || recorded.environment.is_none());
        let keeps_one = self.keeps_a_scale_set(stored)
            || is_surely_same && self.sets(stored).any(|set| self.desired.objects.contains_key(&set.id));
        let is_going = |set: &Set<'_>| set.is_terminating() && self.has_name(stored);
        let lost = some_of(self.sets(stored).filter(|set| !is_going(set)).map(|set| &set.live.id));
        let lost = lost.filter(|_| !keeps_one)?;
        let message = format!("this keeps none of the recorded sets of {stored}: {lost}");
        Some(refusal(message, format!("if they are to be deleted, add `--allow-replace`; {beside}")))
    }

    /// Why tearing the fleet down must not go by this inventory.
    fn doubt_about(&self, stored: &Stored, is_at_place: bool) -> Option<Diagnostic> {
        if !self.has_environment(stored) {
            return Some(refusal(
                mismatch(&stored.inventory.identity, &self.identity),
                "check `--context` and `--env`",
            ));
        }
        let is_sure =
            self.has_name(stored) && self.has_namespace(stored) && is_at_place || self.keeps_a_scale_set(stored);
        let set = some_of(self.sets(stored).map(|set| &set.live.id)).filter(|_| !is_sure)?;
        let help = format!("to remove that fleet, give its own file and `--inventory {}`", stored.name());
        Some(refusal(format!("this has none of the recorded sets of {stored}: {set}"), help))
    }

    fn free_name(&self, taken: &Stored) -> String {
        let words = self.identity.fleets.keys().take(1).chain(&self.identity.environment).map(String::as_str);
        let name = Vec::from_iter(["inventory"].into_iter().chain(words)).join("-");
        let namespace =
            self.desired.default_inventories().pop().map_or(taken.id().namespace.clone(), |id| id.namespace);
        let suffix = if taken.name() == format!("{namespace}/{name}") { "-2" } else { "" };
        format!("{namespace}/{name}{suffix}")
    }

    /// The identity to record. Manifests do not state their fleet's namespace or environment, so the recorded ones are
    /// kept.
    fn new_identity(&self, own: Option<&Stored>) -> Identity {
        let is_same =
            |own: &&Stored| self.has_name(own) && (self.keeps_a_scale_set(own) || self.sets(own).next().is_none());
        match own.filter(|_| !self.desired.knows_environment()).filter(is_same) {
            Some(own) => own.inventory.identity.clone(),
            None => self.identity.clone(),
        }
    }

    /// Where the inventory belongs now. One at its default place moves with the fleet, and one that the user has named
    /// stays.
    fn place(&self, places: &[ObjectId], own: Option<&Stored>, others: &[&Stored]) -> Option<ObjectId> {
        let is_free = |place: &&ObjectId| others.iter().all(|other| other.id() != *place);
        let will_exist = |place: &&ObjectId| {
            let namespace = Kind::NAMESPACE.id("", &place.namespace);
            !self.snapshot.lacks(&namespace) || self.desired.objects.contains_key(&namespace)
        };
        let best = places.iter().find(will_exist).or(places.last());
        let stays = |own: &&ObjectId| {
            let is_named_by_user = self.desired.inventory.is_none() && !own.name.ends_with("-inventory");
            places.contains(own) || is_named_by_user || best.filter(is_free).is_none()
        };
        own.map(Stored::id).filter(stays).or(best).cloned()
    }
}
