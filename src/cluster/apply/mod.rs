//! Brings a cluster to a set of manifests, in an order that loses no job, and prunes what its inventory lists.

mod decide;
mod inventory;
mod ownership;
mod preview;
mod prune;
mod refusals;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use smol_str::SmolStr;

pub use preview::Preview;

use super::client::Cluster;
use super::error::Error;
use super::live::Live;
use super::snapshot::Snapshot;
use super::survey::{ARC_KINDS, EVERYWHERE, Survey};
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::diagnostic::{Diagnostic, kind};
use crate::inspect::plan::Side;
use crate::kubernetes::{Kind, ObjectId};
use crate::render::{self, Stage};
use crate::yaml::Node;
use inventory::Inventory;

/// What is to be applied.
pub struct Release {
    objects: BTreeMap<ObjectId, Live>,
    teams: HashMap<ObjectId, SmolStr>,
    environment: Option<String>,
    /// Only a plan can do without one.
    pub inventory: Option<ObjectId>,
}

#[derive(Default)]
pub struct Options {
    pub crds: Vec<Node>,
    pub adopts: bool,
    pub allows_replace: bool,
    /// The plan is for whatever applies the fleet, which may prune without an inventory.
    pub only_plans: bool,
}

/// When an object is applied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Namespaces,
    Crds,
    Controller,
    Shared,
    Sets,
}

impl Phase {
    fn of(object: &Live) -> Self {
        match Stage::of(&object.id, object) {
            Stage::Namespaces if object.id.is(Kind::CRD) => Self::Crds,
            Stage::Namespaces => Self::Namespaces,
            Stage::Controller => Self::Controller,
            Stage::Shared => Self::Shared,
            Stage::Sets => Self::Sets,
        }
    }
}

fn order(object: &Live) -> (Stage, bool, &ObjectId) {
    render::order(Stage::of(&object.id, object), &object.id)
}

impl Release {
    pub fn new(side: Side, environment: Option<String>, inventory: Option<ObjectId>) -> Result<Self, Diagnostic> {
        for (id, manifest) in &side.objects {
            let (message, help) = if inventory.as_ref() == Some(id) {
                (format!("{id} is the inventory"), "rename it, or name another with `--inventory`")
            } else if id.namespace.is_empty() && !Kind::of(manifest).is_cluster_wide() {
                (format!("{id} has no namespace"), "write `metadata.namespace`: the kubeconfig's is never used")
            } else {
                continue;
            };
            return Err(kind::INVALID_VALUE.at(&manifest.origin, message, help));
        }
        let is_local = |manifest: &Node| manifest["metadata"]["annotations"][ours::LOCAL_CONFIG].text() == "true";
        let objects = side.objects.into_iter().filter(|(_, manifest)| !is_local(manifest));
        Ok(Self {
            objects: objects.map(|(id, manifest)| (id, Live::new(manifest))).collect(),
            teams: side.teams,
            environment,
            inventory,
        })
    }

    fn sets(&self) -> impl Iterator<Item = &Live> {
        self.objects.values().filter(|object| object.id.is(arc::SET))
    }

    fn inventory_in(&self, snapshot: &Snapshot) -> Result<Option<Inventory>, Error> {
        self.inventory.as_ref().and_then(|id| snapshot.get(id)).map(Inventory::read).transpose()
    }

    /// A list for each kind and namespace, however many sets and runners there are.
    fn read(&self, cluster: &Cluster, options: &Options) -> Result<Snapshot, Error> {
        let mut survey = Survey::new(cluster);
        survey.find(self.inventory.iter().map(|id| (Kind::CONFIG_MAP, id)))?;
        let recorded = self.inventory_in(&survey.snapshot)?.unwrap_or_default();
        let named = self.objects.keys().chain(recorded.entries.keys()).map(|id| id.namespace.as_str());
        let namespaces = Vec::from_iter(named.filter(|namespace| !namespace.is_empty()).collect::<BTreeSet<_>>());
        for kind in ARC_KINDS.into_iter().chain([Kind::DEPLOYMENT]) {
            survey.list_widely(kind, &namespaces)?;
        }
        for kind in [Kind::ACCOUNT, Kind::BINDING, Kind::ROLE, Kind::CONFIG_MAP, Kind::SECRET] {
            survey.list(kind, &namespaces)?;
        }
        survey.add_labelled(Kind::CONFIG_MAP, EVERYWHERE, ours::INVENTORY)?;
        survey.add_labelled(Kind::POD, &namespaces, &format!("{}={}", key::PART_OF, key::CONTROLLER_PART))?;
        let (crds, others): (Vec<_>, Vec<_>) = self.objects.values().partition(|object| object.id.is(Kind::CRD));
        let entries = recorded.entries.iter().map(|(id, entry)| (Kind::new(&entry.api_version, &id.kind), id));
        survey.find(others.into_iter().map(|object| (Kind::of(object), &object.id)).chain(entries))?;
        // By name: a list of all CRDs can be huge.
        for id in crds.into_iter().map(|crd| crd.id.clone()).chain(options.crds.iter().map(ObjectId::of)) {
            survey.snapshot.extend(cluster.get(Kind::CRD, &id)?);
        }
        Ok(survey.snapshot)
    }
}
