//! Strays: objects that have the fleet's label, and that neither its file nor any inventory lists.
//!
//! Two fleets may share a name, so the label alone proves nothing. Strays are named, and deleted only with `--adopt`.

use std::collections::HashSet;

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;

use super::owner::{Owner, Ownership};
use super::permission::reconciler;
use crate::live::{Live, Set};

#[derive(Default)]
pub struct Strays<'a> {
    /// Strays in the fleet's own namespaces, or with the scale set of one of its sets.
    pub near: Vec<&'a Live>,
    /// Sets in other namespaces, which may be those of another fleet with this name.
    pub far: Vec<&'a Live>,
    /// Namespaces with no set in them. A killed run can leave one, since the inventory's namespace is made before the
    /// inventory.
    pub namespaces: Vec<&'a Live>,
    /// Sets that are being deleted already, and that nothing will bring back.
    pub going: Vec<Set<'a>>,
}

impl<'a> Ownership<'a> {
    pub fn strays(&self) -> Strays<'a> {
        let ids = self.desired.objects.keys().chain(self.recorded.entries.keys());
        let namespaces: HashSet<_> = ids.map(|id| &id.namespace).filter(|namespace| !namespace.is_empty()).collect();
        let scale_sets = self.desired.scale_sets();
        let is_unlisted = |live: &&'a Live| {
            !self.desired.objects.contains_key(&live.id) && matches!(self.owner_of(live), Owner::Labelled)
        };
        let mut strays = Strays::default();
        for live in self.labelled().filter(is_unlisted) {
            let set = live.as_set();
            if live.is_terminating() {
                strays.going.extend(set.filter(|_| reconciler(live).is_none()));
            } else if live.id.is(Kind::NAMESPACE) {
                let is_empty = self.snapshot.sets().all(|set| set.id.namespace != live.id.name);
                if is_empty {
                    strays.namespaces.push(live);
                }
            } else if namespaces.contains(&live.id.namespace)
                || set.is_some_and(|set| scale_sets.contains_key(&set.scale_set()))
            {
                strays.near.push(live);
            } else if set.is_some() {
                strays.far.push(live);
            }
        }
        strays
    }

    /// What was rendered with the fleet's label. The controller copies that label to what it makes.
    pub fn labelled(&self) -> impl Iterator<Item = &'a Live> {
        let is_the_controllers = |live: &Live| {
            live.has_owner()
                || !live.label("auto-scaling-listener-name").is_empty()
                || live.is_arcs() && !live.id.is(arc::SET)
                || live.id.is(Kind::POD)
        };
        self.snapshot.all().filter(move |live| {
            live.fleet().is_some_and(|name| self.recorded.has_label(name)) && !is_the_controllers(live)
        })
    }
}
