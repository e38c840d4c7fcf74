//! The one answer to "is it ours?".

use runner_fleet_core::arc::ScaleSetIdentity;
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use crate::desired::Desired;
use crate::inventory::{Identity, Inventories, Inventory, Stored};
use crate::live::Live;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// This fleet's inventory lists it.
    Recorded,
    /// It has this fleet's label, and no inventory lists it. Two fleets may share a name, so that alone proves little.
    Labelled,
    OtherInventory(&'a Stored),
    /// It has the label of this other fleet, and no inventory lists it.
    OtherLabel(&'a str),
    Nobody,
}

impl Owner<'_> {
    /// The other fleet that it is, in words.
    pub fn other_fleet(self) -> Option<String> {
        match self {
            Self::OtherInventory(other) => Some(other.to_string()),
            Self::OtherLabel(name) => Some(format!("the fleet `{name}`")),
            Self::Recorded | Self::Labelled | Self::Nobody => None,
        }
    }
}

pub struct Ownership<'a> {
    pub(super) desired: &'a Desired,
    pub(super) snapshot: &'a Snapshot,
    pub inventories: &'a Inventories,
    /// Where the fleet's inventory is, or is to be. Manifests have no address unless one is named.
    pub address: Option<ObjectId>,
    /// The inventory at that address.
    pub own: Option<&'a Stored>,
    pub others: Vec<&'a Stored>,
    /// What `own` lists, under the identity that the fleet has now.
    pub recorded: Inventory,
}

impl<'a> Ownership<'a> {
    pub fn of(desired: &'a Desired, snapshot: &'a Snapshot, inventories: &'a Inventories) -> Self {
        let addresses = desired.addresses();
        let has_namespace = |address: &&ObjectId| {
            let namespace = Kind::NAMESPACE.id("", &address.namespace);
            !snapshot.lacks(&namespace) || desired.objects.contains_key(&namespace)
        };
        let own = addresses.iter().find_map(|address| inventories.at(address));
        let address = own.map(Stored::id).or(addresses.iter().find(has_namespace)).or(addresses.last()).cloned();
        let others = inventories.readable.iter().filter(|stored| Some(stored.id()) != address.as_ref()).collect();
        let mut identity = desired.identity();
        // Manifests do not state their fleet's namespace, nor always its environment.
        if let Some(known) = own.map(|stored| &stored.inventory.identity)
            && desired.fleets.is_empty()
            && known.has_names_of(&identity)
        {
            identity = Identity { environment: identity.environment.or(known.environment.clone()), ..known.clone() };
        }
        let recorded = own.map_or(&Inventory::default(), |stored| &stored.inventory).handed_to(identity);
        Self { desired, snapshot, inventories, address, own, others, recorded }
    }

    pub fn owner_of(&self, live: &'a Live) -> Owner<'a> {
        if let Some(other) = self.stronger_claimant(live) {
            return Owner::OtherInventory(other);
        }
        // A fleet that has dropped an object keeps it only while something needs it.
        let is_given_up =
            || self.others.iter().any(|other| other.inventory.holds(live) && !other.inventory.declares(&live.id));
        let other_label = live.fleet().filter(|name| !self.recorded.has_label(name));
        match other_label {
            None if self.recorded.holds(live) => Owner::Recorded,
            _ if live.fleet().is_none() || is_given_up() => Owner::Nobody,
            None => Owner::Labelled,
            Some(name) => Owner::OtherLabel(name),
        }
    }

    /// The fleet of another name that has `live`, in words. It is for the commands that take no `--inventory`, to which
    /// every inventory of the fleet's name is its own.
    pub fn fleet_of_another_name(&self, live: &'a Live) -> Option<String> {
        match self.owner_of(live) {
            Owner::OtherInventory(_) if live.fleet().is_some_and(|name| self.recorded.has_label(name)) => None,
            owner => owner.other_fleet(),
        }
    }

    /// The inventory of another fleet that has a stronger claim to `live` than this fleet's.
    fn stronger_claimant(&self, live: &Live) -> Option<&'a Stored> {
        let own = self.recorded.claim_to(live);
        // A restore changes every UID. A fleet that really had the object then wins over one that had only been about
        // to create it.
        let had_it = |inventory: &Inventory| inventory.entries.get(&live.id).is_some_and(|entry| entry.uid.is_some());
        let is_only_announced = own.is_some() && !had_it(&self.recorded) && live.our_fields().is_none();
        // If both fleets had a set of that name, its scale set at GitHub shows whose it is now.
        let has_other_scale_set = || {
            let both = live.as_set().zip(self.desired.objects.get(&live.id));
            both.is_some_and(|(set, manifest)| !set.scale_set().has_name_of(&ScaleSetIdentity::of(&manifest.tree)))
        };
        let gives_way = || is_only_announced || own.is_some_and(|entry| !entry.has_uid) && has_other_scale_set();
        self.others.iter().copied().filter(|other| other.inventory.declares(&live.id)).find(|other| {
            let claim = other.inventory.claim_to(live);
            claim > own || claim == own && gives_way() && had_it(&other.inventory)
        })
    }

    pub fn sees_all_inventories(&self) -> bool {
        self.snapshot.sees_labelled(Kind::CONFIG_MAP, "", runner_fleet_core::api::key::INVENTORY)
    }

    /// Whether the cluster may hold an inventory that could not be read.
    pub fn may_miss_inventories(&self) -> bool {
        !self.sees_all_inventories() || !self.inventories.unreadable.is_empty()
    }
}
