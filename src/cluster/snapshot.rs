//! What the cluster had at one moment, and how much of it could be seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use smol_str::SmolStr;

use super::live::{Controller, Live};
use crate::arc::{self, key};
use crate::kubernetes::{Kind, ObjectId};
use crate::references::Needs;

/// A kind's name and a namespace, which is empty for the whole cluster.
pub type Place = (SmolStr, SmolStr);

#[derive(Default)]
pub struct Snapshot {
    objects: BTreeMap<ObjectId, Live>,
    /// The places that were listed whole.
    seen: BTreeSet<Place>,
    /// Those that we may not list.
    pub forbidden: BTreeSet<Place>,
    /// The names of the kinds that the cluster does not have.
    pub not_served: BTreeSet<SmolStr>,
}

impl Snapshot {
    /// Adds all the objects of `kind` that there are in `namespace`.
    pub fn add_list(&mut self, kind: Kind<'_>, namespace: &str, objects: Vec<Live>) {
        self.seen.insert((kind.name.into(), namespace.into()));
        self.extend(objects);
    }

    /// Whether an object of `kind` that is not here is not in `namespace` either. An empty one means the whole cluster.
    pub fn sees(&self, kind: Kind<'_>, namespace: &str) -> bool {
        ["", namespace].into_iter().any(|namespace| self.seen.contains(&(kind.name.into(), namespace.into())))
    }

    /// Why `kinds` cannot be seen in `namespace`, unless they all can.
    pub fn blind_spot(&self, kinds: &[Kind<'_>], namespace: &str) -> Option<String> {
        let kind = kinds.iter().find(|kind| !self.sees(**kind, namespace))?;
        Some(match self.not_served.contains(kind.name) {
            true => format!("the cluster has no CRD for {}: check `--context`, or apply ARC's CRDs again", kind.name),
            false => forbidden_to_list(kind.name, namespace),
        })
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Live> {
        self.objects.get(id)
    }

    /// Whether the object is known not to exist.
    pub fn lacks(&self, id: &ObjectId) -> bool {
        self.sees(Kind::new("", &id.kind), &id.namespace) && self.get(id).is_none()
    }

    pub fn all(&self) -> impl Iterator<Item = &Live> {
        self.objects.values()
    }

    pub fn of(&self, kind: Kind<'_>) -> impl Iterator<Item = &Live> {
        self.all().filter(move |object| object.id.is(kind))
    }

    /// The objects of one of ARC's kinds, by their set.
    pub fn by_set(&self, kind: Kind<'_>) -> HashMap<ObjectId, Vec<&Live>> {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for (set, child) in self.of(kind).filter_map(|child| Some((child.set()?, child))) {
            children.entry(set).or_default().push(child);
        }
        children
    }

    /// The pod of a listener or a runner.
    pub fn pod_of(&self, owner: &Live) -> Option<&Live> {
        self.get(&Kind::POD.id(&owner.id.namespace, &owner.id.name))
    }

    /// Sets, listeners, ephemeral sets and runners.
    pub fn arcs(&self) -> impl Iterator<Item = &Live> {
        self.all().filter(|object| object.is_arcs())
    }

    /// What carries the chart's `cleanup-protection` finalizer.
    pub fn protected(&self) -> impl Iterator<Item = &Live> {
        self.all().filter(|object| object.finalizers().any(|finalizer| finalizer == key::CLEANUP_PROTECTION))
    }

    pub fn controllers(&self) -> Vec<Controller<'_>> {
        self.of(Kind::DEPLOYMENT).filter_map(Controller::of).collect()
    }

    /// The runners that have a job, less those whose pod is known to have ended.
    pub fn busy_runners(&self) -> impl Iterator<Item = &Live> {
        self.of(arc::RUNNER).filter(|runner| {
            let id = Kind::POD.id(&runner.id.namespace, &runner.id.name);
            let phase = self.get(&id).map_or("", |pod| pod["status"]["phase"].text());
            runner.has_job() && !self.lacks(&id) && !matches!(phase, "Succeeded" | "Failed")
        })
    }

    /// All that `holders` need of what is here.
    pub fn needs<'a>(&'a self, holders: impl IntoIterator<Item = &'a Live>) -> Needs {
        let around = self.all().filter(|object| !object.is_arcs() && !object.id.is(Kind::POD));
        Needs::of(holders.into_iter().map(|holder| &**holder), around.map(|object| &**object))
    }
}

pub fn forbidden_to_list(kind: &str, namespace: &str) -> String {
    let place = if namespace.is_empty() { "across the cluster".to_owned() } else { format!("in {namespace}") };
    // The kinds that we list by name all have regular plurals, and this is only a message.
    format!("this account is forbidden to list {}s {place}", kind.to_lowercase())
}

impl Extend<Live> for Snapshot {
    fn extend<I: IntoIterator<Item = Live>>(&mut self, objects: I) {
        self.objects.extend(objects.into_iter().map(|object| (object.id.clone(), object)));
    }
}
