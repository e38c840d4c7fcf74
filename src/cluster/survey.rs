//! Reads a [`Snapshot`]. What may not be read is recorded in it, and any other failure is an error.

use std::collections::{BTreeMap, BTreeSet};

use super::client::Cluster;
use super::error::Error;
use super::snapshot::Snapshot;
use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::Fleet;

/// Stands for the whole cluster in a list of namespaces.
pub const EVERYWHERE: &[&str] = &[""];
/// Children come before their owners: one whose owner is missing from the snapshot has then really lost it.
pub const ARC_KINDS: [Kind<'_>; 4] = [arc::RUNNER, arc::EPHEMERAL_SET, arc::LISTENER, arc::SET];

/// The namespaces that `fleets` have anything in.
pub fn namespaces_of(fleets: &[Fleet]) -> Vec<&str> {
    let mut namespaces = BTreeSet::new();
    for fleet in fleets {
        namespaces.extend(fleet.runners.iter().map(|runner| runner.namespace.as_str()));
        namespaces.extend(fleet.watched_namespace().into_iter().chain([fleet.controller.namespace.as_str()]));
    }
    Vec::from_iter(namespaces)
}

pub struct Survey<'a> {
    cluster: &'a Cluster,
    pub snapshot: Snapshot,
}

impl<'a> Survey<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self { cluster, snapshot: Snapshot::default() }
    }

    pub fn list(&mut self, kind: Kind<'_>, namespaces: &[&str]) -> Result<(), Error> {
        self.list_labelled(kind, namespaces, "")
    }

    fn list_labelled(&mut self, kind: Kind<'_>, namespaces: &[&str], labels: &str) -> Result<(), Error> {
        let unseen: Vec<_> =
            namespaces.iter().copied().filter(|namespace| !self.snapshot.sees(kind, namespace)).collect();
        for (namespace, listed) in unseen.iter().zip(self.cluster.list(kind, &unseen, labels)) {
            match listed {
                Ok(objects) => self.snapshot.add_list(kind, namespace, objects),
                Err(Error::Forbidden(_)) => self.snapshot.forbidden.extend([(kind.name.into(), (*namespace).into())]),
                Err(Error::NotServed(_)) => self.snapshot.not_served.extend([kind.name.into()]),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Adds those that have `labels`, if they may be listed. It tells nothing of the objects that lack them.
    pub fn add_labelled(&mut self, kind: Kind<'_>, namespaces: &[&str], labels: &str) -> Result<(), Error> {
        for listed in self.cluster.list(kind, namespaces, labels) {
            match listed {
                Err(Error::Forbidden(_)) => {}
                other => self.snapshot.extend(other?),
            }
        }
        Ok(())
    }

    /// ARC's objects in `namespaces`, its controllers, the pods of both, and the quotas that may hold those back.
    pub fn list_workloads(&mut self, namespaces: &[&str]) -> Result<(), Error> {
        self.list_widely(Kind::DEPLOYMENT, namespaces)?;
        let controllers = self.snapshot.controllers();
        let homes = BTreeSet::from_iter(controllers.iter().map(|controller| controller.0.id.namespace.clone()));
        let homes = Vec::from_iter(homes.iter().map(|home| home.as_str()));
        ARC_KINDS.into_iter().try_for_each(|kind| self.list(kind, namespaces))?;
        self.list(arc::LISTENER, &homes)?;
        // After the runners: one whose pod is missing has then really lost it.
        self.list(Kind::POD, &homes)?;
        self.list_labelled(Kind::POD, namespaces, arc::key::RUNNER_POD)?;
        self.add_labelled(Kind::QUOTA, namespaces, "")
    }

    /// In the whole cluster if that is allowed, else in `namespaces`.
    pub fn list_widely(&mut self, kind: Kind<'_>, namespaces: &[&str]) -> Result<(), Error> {
        self.list(kind, EVERYWHERE)?;
        self.list(kind, namespaces)
    }

    /// Reads each of these objects that exists: from a list if that is allowed, else by name.
    pub fn find<'b>(&mut self, objects: impl IntoIterator<Item = (Kind<'b>, &'b ObjectId)>) -> Result<(), Error> {
        let mut by_kind: BTreeMap<_, Vec<&ObjectId>> = BTreeMap::new();
        objects.into_iter().for_each(|(kind, id)| by_kind.entry(kind).or_default().push(id));
        for (kind, ids) in by_kind {
            let namespaces: BTreeSet<_> = ids.iter().map(|id| id.namespace.as_str()).collect();
            self.list(kind, &Vec::from_iter(namespaces))?;
            for id in ids {
                if !self.snapshot.sees(kind, &id.namespace) && !self.snapshot.not_served.contains(kind.name) {
                    self.snapshot.extend(self.cluster.get(kind, id)?);
                }
            }
        }
        Ok(())
    }

    /// ARC's CRDs, by name: a list of all CRDs can be huge.
    pub fn get_crds(&mut self) -> Result<(), Error> {
        for kind in arc::KINDS {
            match self.cluster.get(Kind::CRD, &arc::crd_of(kind)) {
                Err(Error::Forbidden(_)) => self.snapshot.forbidden.extend([(Kind::CRD.name.into(), "".into())]),
                other => self.snapshot.extend(other?),
            }
        }
        Ok(())
    }
}
