//! Refuses a run whose stated identity does not fit the cluster. Nothing here chooses another one in its place.

use std::collections::HashSet;

use itertools::Itertools;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, ScaleSetIdentity, key};
use runner_fleet_core::diagnostic::Diagnostic;
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::owner::{Owner, Ownership};
use crate::inventory::Stored;
use crate::live::{Live, Set};
use crate::wording::{refusal, some_of};

fn in_words(environment: Option<&str>) -> String {
    environment.map_or("no environment".to_owned(), |name| format!("the environment `{name}`"))
}

/// As `--inventory` takes it.
fn flag(address: &ObjectId) -> String {
    format!("`--inventory {}/{}`", address.namespace, address.name)
}

impl<'a> Ownership<'a> {
    fn environment(&self) -> Option<&str> {
        self.recorded.identity.environment.as_deref()
    }

    fn mismatch(&self, found: Option<&str>, help: &str) -> Option<Diagnostic> {
        let message = format!("the cluster has {}, and this is {}", in_words(found), in_words(self.environment()));
        (found != self.environment()).then(|| refusal(message, format!("check `--context` and `--env`{help}")))
    }

    /// The live sets that the file lists.
    fn listed_sets(&self) -> impl Iterator<Item = &'a Live> {
        self.desired.sets().filter_map(|set| self.snapshot.get(&set.id))
    }

    /// The live sets that the inventory lists.
    fn recorded_sets(&self) -> impl Iterator<Item = Set<'a>> {
        self.snapshot.sets().filter(|set| matches!(self.owner_of(set.live), Owner::Recorded))
    }

    /// The refusal of sets that are of another environment, by their inventory or else by their annotation.
    pub fn sets_of_another_environment(&self) -> Option<Diagnostic> {
        // Manifests without an environment may be from a release that recorded none.
        if self.desired.fleets.is_empty() && self.environment().is_none() {
            return None;
        }
        self.listed_sets().filter(|set| self.fleet_of_another_name(set).is_none()).find_map(|set| {
            let found = match self.owner_of(set) {
                Owner::Recorded => self.own?.inventory.identity.environment.as_deref(),
                Owner::OtherInventory(other) => other.inventory.identity.environment.as_deref(),
                _ => Some(set.tree().metadata().annotations()[ours::ENVIRONMENT].as_str()?),
            };
            self.mismatch(found, "")
        })
    }

    /// The inventory at the address, unless nothing that it lists is left. The first release never deleted one.
    fn inventory_in_use(&self) -> Option<&'a Stored> {
        let may_exist = |id: &ObjectId| match self.snapshot.get(id) {
            Some(live) => !id.is(Kind::NAMESPACE) && matches!(self.owner_of(live), Owner::Recorded),
            None => id.is(arc::SET) && !self.snapshot.lacks(id),
        };
        self.own.filter(|stored| stored.inventory.entries.keys().any(may_exist))
    }

    /// The refusal of an address, or of sets, that another environment has. `way_on` ends its help.
    pub fn another_environment(&self, way_on: &str) -> Option<Diagnostic> {
        let at_address = self.inventory_in_use().and_then(|stored| {
            let help =
                format!("; to run both in this cluster, give this one other sets and {}{way_on}", self.free_address());
            self.mismatch(stored.inventory.identity.environment.as_deref(), &help)
        });
        at_address.or_else(|| {
            let mut refusal = self.sets_of_another_environment()?;
            refusal.message.add_help(way_on);
            Some(refusal)
        })
    }

    /// The refusal of a default address, if another fleet's inventory is there, or if nothing is there and this fleet may
    /// be elsewhere.
    pub fn address_in_doubt(&self) -> Option<Diagnostic> {
        if self.desired.inventory.is_some() {
            return None;
        }
        let address = self.address.as_ref()?;
        if self.own.is_some() {
            let own = self.inventory_in_use()?;
            let theirs = &own.inventory.identity;
            let help =
                format!("if this is that fleet, add {}; if it is another, {}", flag(address), self.free_address());
            let is_another = !theirs.fleets.is_empty() && !theirs.has_names_of(&self.recorded.identity);
            return is_another.then(|| refusal(format!("{address} is the inventory of {theirs}"), help));
        }
        let scale_sets = self.desired.scale_sets();
        let is_wanted =
            |set: &Set<'_>| self.desired.objects.contains_key(&set.id) || scale_sets.contains_key(&set.scale_set());
        let of_set = self.snapshot.sets().filter(is_wanted).find_map(|set| match self.owner_of(set.live) {
            Owner::OtherInventory(other) => Some((other, format!("{} belongs to {other}", set.id))),
            _ => None,
        });
        let is_related = |other: &&Stored| {
            self.recorded.identity.fleets.keys().any(|name| other.inventory.has_label(name))
                || self.desired.sets().any(|set| other.inventory.declares(&set.id))
        };
        let related =
            || self.others.iter().copied().find(is_related).map(|other| (other, format!("the cluster has {other}")));
        let (other, found) = of_set.or_else(related)?;
        let help = format!(
            "if this is that fleet after a move or a rename, add {} from now on; if it is another fleet, add {}",
            flag(other.id()),
            flag(address)
        );
        Some(refusal(format!("there is no inventory at {}/{}, and {found}", address.namespace, address.name), help))
    }

    /// The refusal of a default address with nothing at it, if sets in other namespaces have the fleet's name.
    pub fn namesake_without_inventory(&self) -> Option<Diagnostic> {
        if !(self.desired.inventory.is_none() && self.own.is_none()) {
            return None;
        }
        let address = self.address.as_ref()?;
        let namespaces = self.desired.namespaces();
        let is_elsewhere = |set: &Set<'a>| {
            !namespaces.contains(&set.id.namespace)
                && !set.is_terminating()
                && matches!(self.owner_of(set.live), Owner::Labelled)
        };
        let sets = some_of(self.snapshot.sets().filter(is_elsewhere).map(|set| &set.live.id))?;
        let help = format!(
            "if this is another fleet, add {}; if it is that fleet after a move, add `--adopt` too, which replaces each set \
             that keeps its `runs-on`",
            flag(address)
        );
        Some(refusal(format!("this fleet has no inventory, and {sets} has its name in another namespace"), help))
    }

    /// The refusal of a fleet that has none of the sets which its inventory lists. `way_on` starts its help.
    pub fn keeps_no_set(&self, way_on: &str) -> Option<Diagnostic> {
        let own = self.own?;
        let (was, is) = (&own.inventory.identity, self.desired.identity());
        // Under one name and environment, a set that keeps its own name may get another URL or `runs-on`.
        let is_same_fleet = was.has_names_of(&is) && was.has_namespaces_of(&is) && was.environment == is.environment;
        let names: HashSet<_> = self
            .desired
            .sets()
            .map(|set| ScaleSetIdentity::of(&set.tree))
            .map(|identity| (identity.url, identity.name))
            .collect();
        let is_kept = |set: Set<'_>| {
            let ScaleSetIdentity { url, name, .. } = set.scale_set();
            is_same_fleet && self.desired.objects.contains_key(&set.id) || names.contains(&(url, name))
        };
        if self.recorded_sets().any(is_kept) {
            return None;
        }
        let lost = some_of(self.recorded_sets().filter(|set| !set.is_terminating()).map(|set| &set.live.id))?;
        let help = format!("{way_on}; to run both in this cluster, give this one {}", self.free_address());
        Some(refusal(format!("this keeps none of the recorded sets of {own}: {lost}"), help))
    }

    /// Whether the inventory at the address was written for this very fleet.
    pub fn has_recorded_identity(&self) -> bool {
        let is = &self.recorded.identity;
        self.own
            .map(|stored| &stored.inventory.identity)
            .is_some_and(|was| was.has_names_of(is) && was.has_namespaces_of(is))
    }

    /// The refusal to delete a set that an earlier release rendered, and that may be another environment's. Equal values
    /// prove that it is this one's.
    pub fn set_of_unknown_environment(&self) -> Option<Diagnostic> {
        let environment = self.environment()?;
        let is_unknown = |set: &&Live| {
            let wanted =
                self.desired.objects.get(&set.id).map(|wanted| wanted.tree.metadata().annotation(key::VALUES_HASH));
            matches!(self.owner_of(set), Owner::Labelled)
                && set.annotation(ours::ENVIRONMENT).is_empty()
                && wanted != Some(set.annotation(key::VALUES_HASH))
        };
        let sets = some_of(self.listed_sets().filter(is_unknown).map(|set| &set.id))?;
        let help = "check `--context` and `--env`; if they are right, add `--adopt`";
        Some(refusal(format!("{sets} records no environment, and differs from that of `{environment}`"), help))
    }

    /// An address for a second fleet beside the one at this address.
    fn free_address(&self) -> String {
        let identity = &self.recorded.identity;
        let words = identity.fleets.keys().take(1).chain(&identity.environment).map(String::as_str);
        let mut name = ["inventory"].into_iter().chain(words).join("-");
        let Some(taken) = &self.address else { return format!("`--inventory NAMESPACE/{name}`") };
        if taken.name == name {
            name += "-2";
        }
        flag(&Kind::CONFIG_MAP.id(&taken.namespace, &name))
    }
}
