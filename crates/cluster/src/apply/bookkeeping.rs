//! The writes to the inventory, at the start of a list and at its end.

use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::assessment::Assessment;
use super::list::{Entry, List};
use super::options::Goal;
use super::prune::is_never_pruned;
use crate::api::Request;
use crate::inventory::{self, Fence, Inventory};
use crate::live::Live;
use crate::step::Step;

pub struct Bookkeeper<'a> {
    pub assessment: &'a Assessment<'a>,
    /// The id under which this run is recorded in the inventory.
    pub run: &'a str,
    /// Whether the inventory has named this run at any time.
    pub has_registered: bool,
}

impl<'a> Bookkeeper<'a> {
    /// Adds the inventory's steps to `list`. It returns whether the run ends with the list's first entry.
    pub fn complete(&self, list: &mut List<'a>) -> bool {
        let own = self.assessment.ownership.own;
        // Another run may be about to make a step. Writing our id stops it, and the next look shows what it did
        // meanwhile.
        let is_contested = !self.has_registered && own.is_some_and(|stored| stored.inventory.run.is_some());
        if list.entries.is_empty() && !is_contested {
            let (requests, is_last) = self.closing();
            list.write(requests.into_iter().map(Step::Record));
            return is_last;
        }
        let opening = [self.namespace(), self.opening().into_iter().map(Step::Record).collect()];
        list.entries.splice(0..0, opening.into_iter().filter(|steps| !steps.is_empty()).map(Entry::Write));
        false
    }

    /// The inventory's ConfigMap, if it still names this run as the one under way.
    fn registration(&self) -> Option<&'a Live> {
        let own = self.assessment.ownership.own?;
        (own.inventory.run.as_deref() == Some(self.run)).then_some(&own.config_map)
    }

    /// Of two runs at once, the one that wrote its id last goes on.
    pub fn is_overtaken(&self) -> bool {
        self.has_registered && self.registration().is_none()
    }

    pub fn fence(&self) -> Option<Fence> {
        let ownership = &self.assessment.ownership;
        if ownership.sees_all_inventories() {
            Some(Fence::around_all(ownership.inventories))
        } else {
            self.registration().map(Fence::around)
        }
    }

    /// A teardown makes no inventory.
    fn address(&self) -> Option<&'a ObjectId> {
        let Assessment { ownership, options, .. } = self.assessment;
        ownership.address.as_ref().filter(|_| ownership.own.is_some() || options.goal == Goal::Apply)
    }

    fn writing(&self, inventory: &Inventory) -> Vec<Request> {
        let Assessment { ownership, desired, options, .. } = self.assessment;
        let write =
            |address| ownership.inventories.writing(inventory, address, &desired.common_metadata(), options.part_bytes);
        self.address().map(write).unwrap_or_default()
    }

    /// The inventory cannot be written before its own namespace.
    fn namespace(&self) -> Vec<Step> {
        let namespace = self.address().map(|address| Kind::NAMESPACE.id("", &address.namespace));
        let absent = self
            .assessment
            .items
            .iter()
            .filter(|item| item.live.is_none() && Some(&item.manifest.id) == namespace.as_ref());
        absent.map(|item| self.assessment.step_for(item, item.manifest.clone())).collect()
    }

    /// Records this run's id, and all that it is about to make.
    fn opening(&self) -> Vec<Request> {
        let claimed = self.assessment.inventory_at_start(self.run);
        let is_recorded = |stored: &Inventory| {
            let has_entry = |(id, entry): (&ObjectId, &inventory::Entry)| {
                stored.entries.get(id).is_some_and(|known| known.is_dropped == entry.is_dropped)
            };
            stored.run == claimed.run && claimed.entries.iter().all(has_entry)
        };
        match self.assessment.ownership.own {
            Some(own) if is_recorded(&own.inventory) => Vec::new(),
            _ => self.writing(&claimed),
        }
    }

    /// The requests that write the inventory for the last time or delete it, and whether no more will follow them. This look
    /// has compared every object with its manifest.
    fn closing(&self) -> (Vec<Request>, bool) {
        let Assessment { ownership, options, desired, .. } = self.assessment;
        let inventory = self.assessment.final_inventory();
        let owns_nothing = options.goal == Goal::Teardown && inventory.entries.keys().all(is_never_pruned);
        match ownership.own {
            // Another run has taken the inventory over. The cluster is nevertheless as this run wanted it.
            Some(own) if self.is_overtaken() && own.inventory.run.is_some() => (Vec::new(), true),
            Some(own) if owns_nothing => ownership.inventories.removal(own),
            Some(own) if own.inventory == inventory && own.has_metadata(&desired.common_metadata()) => {
                (Vec::new(), true)
            }
            _ => (self.writing(&inventory), true),
        }
    }
}
