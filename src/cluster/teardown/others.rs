//! What else is in the cluster, and what it has to do with the fleet that is going.

use std::collections::HashSet;

use crate::api::key as ours;
use crate::arc::{self, ScaleSetIdentity};
use crate::cluster::live::{Controller, Live};
use crate::cluster::snapshot::Snapshot;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::Rendered;
use crate::references::Needs;
use crate::resolve::Fleet;

pub(super) struct Others<'a> {
    rendered: &'a Rendered,
    snapshot: &'a Snapshot,
    listed: HashSet<&'a ObjectId>,
}

impl<'a> Others<'a> {
    pub fn new(rendered: &'a Rendered, snapshot: &'a Snapshot) -> Self {
        Self { rendered, snapshot, listed: rendered.objects.iter().map(|object| &object.id).collect() }
    }

    /// The fleet whose label an object carries. Two fleets may share a name, so that alone proves nothing.
    fn labelled(&self, object: &Live) -> Option<&'a Fleet> {
        self.rendered.fleets.iter().find(|fleet| fleet.name == object.label(ours::FLEET))
    }

    /// Whether the file lists it, and it carries the fleet's label.
    pub fn is_ours(&self, object: &Live) -> bool {
        self.listed.contains(&object.id) && self.labelled(object).is_some()
    }

    /// Whether one of ARC's objects is, or belongs to, a set of the fleet.
    pub fn is_going(&self, object: &Live) -> bool {
        let is_ours =
            |set: &ObjectId| self.snapshot.get(set).is_none_or(|set| self.is_ours(set) || set.is_terminating());
        object.set().is_some_and(|set| self.listed.contains(&set) && is_ours(&set))
    }

    fn controllers(&self) -> impl Iterator<Item = Controller<'a>> {
        self.snapshot.controllers().into_iter().filter(|controller| !self.is_ours(controller.0))
    }

    /// What the sets, runners and bindings that stay still need.
    pub fn needs(&self) -> Needs {
        self.needs_of(self.snapshot.arcs())
    }

    /// What another controller shares with ours. It is bound to every manager Role, so this says nothing about those.
    pub fn controllers_need(&self) -> Needs {
        self.needs_of(self.controllers().map(|controller| controller.0))
    }

    fn needs_of(&self, holders: impl Iterator<Item = &'a Live>) -> Needs {
        let mut needs = self.snapshot.needs(holders);
        self.snapshot
            .of(Kind::BINDING)
            .filter(|binding| !self.is_ours(binding))
            .for_each(|binding| needs.keep(binding));
        needs
    }

    /// What only the controller of `fleet` can run or finalize.
    pub fn served_by(&self, fleet: &Fleet) -> impl Iterator<Item = &'a Live> {
        self.snapshot.arcs().filter(|object| {
            let namespace = object.set().map_or(object.id.namespace.clone(), |set| set.namespace);
            let is_beside = !object.id.is(arc::LISTENER) || object.id.namespace == fleet.controller.namespace;
            !object.id.is(arc::RUNNER)
                && is_beside
                && fleet.watched_namespace().is_none_or(|watched| watched == namespace)
        })
    }

    /// The sets and controllers that carry the fleet's label, and that its file does not list.
    pub fn namesakes(&self) -> Vec<&'a Live> {
        let objects = self.snapshot.of(arc::SET).chain(self.controllers().map(|controller| controller.0));
        objects.filter(|object| self.labelled(object).is_some() && !self.listed.contains(&object.id)).collect()
    }

    /// Whether a namesake is more likely left from an earlier version of the file than another fleet's.
    pub fn is_stray(&self, namesake: &Live) -> bool {
        let (Some(fleet), true) = (self.labelled(namesake), namesake.id.is(arc::SET)) else { return false };
        let namespace = namesake.id.namespace.as_str();
        let url = ScaleSetIdentity::of(namesake).url;
        let is_familiar = namespace == fleet.default_namespace()
            || fleet
                .runners
                .iter()
                .any(|runner| runner.namespace == namespace || runner.url.eq_ignore_ascii_case(&url));
        let is_elsewhere = fleet.document["metadata"].has("namespace")
            || fleet.watched_namespace().is_some_and(|watched| watched != namespace);
        is_familiar || !is_elsewhere
    }

    /// The namesake for whose sake a policy or binding of the guard stays.
    pub fn guarded_by(&self, guard: &Live) -> Option<&'a Live> {
        let namesakes = self.namesakes();
        let namesake =
            namesakes.into_iter().find(|namesake| namesake.label(ours::FLEET) == guard.label(ours::FLEET))?;
        let Some(namespace) = guard["spec"]["paramRef"]["namespace"].as_str() else { return Some(namesake) };
        let has_controller = |controller: Controller<'_>| {
            controller.0.id.namespace == namespace || controller.watched_namespace() == Some(namespace)
        };
        let is_in_use = self.snapshot.arcs().any(|object| object.id.namespace == namespace)
            || self.controllers().any(has_controller);
        is_in_use.then_some(namesake)
    }

    /// Accounts, roles, Secrets and ConfigMaps of an earlier version of the file, or of another fleet of this name.
    pub fn leftovers(&self) -> impl Iterator<Item = &'a Live> {
        // The controller copies a set's labels to what it makes, but not its annotations.
        let was_rendered =
            |object: &Live| !object.annotation(ours::SYNC_WAVE).is_empty() && !object.id.namespace.is_empty();
        let is_shared =
            |object: &Live| !object.is_arcs() && !object.id.is(Kind::DEPLOYMENT) && !object.is_terminating();
        self.snapshot.all().filter(move |object| {
            self.labelled(object).is_some()
                && !self.listed.contains(&object.id)
                && was_rendered(object)
                && is_shared(object)
        })
    }
}
