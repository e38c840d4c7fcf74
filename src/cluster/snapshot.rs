//! All that the cluster has of ARC at one moment, as far as we may see it.

use std::collections::{BTreeMap, BTreeSet};

use super::client::{Cluster, Error};
use super::live::{Controller, Kind, Live};
use crate::arc::key;
use crate::render::ObjectId;

/// Children come before their owners: one whose owner is missing from the snapshot has then really lost it.
const NAMESPACED: [Kind; 8] = [
    Kind::ROLE,
    Kind::BINDING,
    Kind::ACCOUNT,
    Kind::SECRET,
    Kind::RUNNER,
    Kind::EPHEMERAL_SET,
    Kind::LISTENER,
    Kind::SET,
];

#[derive(Default)]
pub struct Snapshot {
    objects: BTreeMap<ObjectId, Live>,
    /// The namespaces that were read; nothing for all.
    scope: Option<BTreeSet<String>>,
    /// The kinds that we may not list, each with the namespace, or an empty one for the whole cluster.
    pub forbidden: BTreeSet<(Kind, String)>,
    /// ARC's kinds that the cluster does not have.
    pub missing_crds: BTreeSet<Kind>,
}

impl Snapshot {
    /// Reading only some `namespaces` takes no cluster rights, and shows less.
    pub fn read(cluster: &Cluster, namespaces: Option<BTreeSet<String>>) -> Result<Self, Error> {
        let listed = namespaces.clone().unwrap_or_else(|| [String::new()].into());
        let mut snapshot = Self { scope: namespaces, ..Self::default() };
        for kind in NAMESPACED {
            listed.iter().try_for_each(|namespace| snapshot.list(cluster, kind, namespace))?;
        }
        snapshot.list(cluster, Kind::DEPLOYMENT, "")?;
        if !snapshot.sees(Kind::DEPLOYMENT, "") {
            listed.iter().try_for_each(|namespace| snapshot.list(cluster, Kind::DEPLOYMENT, namespace))?;
        }
        snapshot.list(cluster, Kind::NAMESPACE, "")?;
        for kind in Kind::ARC {
            match cluster.get(Kind::CRD.api_version, &Kind::CRD.id("", &kind.crd_name())) {
                Err(Error::Forbidden(_)) => snapshot.forbidden.extend([(Kind::CRD, String::new())]),
                other => snapshot.extend(other?),
            }
        }
        Ok(snapshot)
    }

    fn list(&mut self, cluster: &Cluster, kind: Kind, namespace: &str) -> Result<(), Error> {
        match cluster.list(kind, namespace) {
            Err(Error::Forbidden(_)) => self.forbidden.extend([(kind, namespace.to_owned())]),
            Err(Error::NotFound) if Kind::ARC.contains(&kind) => self.missing_crds.extend([kind]),
            other => self.extend(other?),
        }
        Ok(())
    }

    /// Whether an object of `kind` that is not here is not in `namespace` either. An empty one means the whole cluster.
    pub fn sees(&self, kind: Kind, namespace: &str) -> bool {
        let is_cluster_wide = [Kind::DEPLOYMENT, Kind::NAMESPACE].contains(&kind);
        let is_allowed = |namespace: &str| !self.forbidden.contains(&(kind, namespace.to_owned()));
        match &self.scope {
            Some(_) if is_cluster_wide && is_allowed("") => true,
            Some(scope) => scope.contains(namespace) && is_allowed(namespace),
            None => is_allowed(""),
        }
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Live> {
        self.objects.get(id)
    }

    /// Whether the object is known not to exist.
    pub fn lacks(&self, kind: Kind, id: &ObjectId) -> bool {
        self.sees(kind, &id.namespace) && self.get(id).is_none()
    }

    pub fn all(&self) -> impl Iterator<Item = &Live> {
        self.objects.values()
    }

    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Live> {
        self.all().filter(move |object| object.id.kind == kind.name)
    }

    /// What carries the chart's `cleanup-protection` finalizer.
    pub fn protected(&self) -> impl Iterator<Item = &Live> {
        self.all().filter(|object| object.finalizers().any(|finalizer| finalizer == key::CLEANUP_PROTECTION))
    }

    pub fn controllers(&self) -> Vec<Controller<'_>> {
        self.of(Kind::DEPLOYMENT).filter_map(Controller::of).collect()
    }
}

impl Extend<Live> for Snapshot {
    fn extend<I: IntoIterator<Item = Live>>(&mut self, objects: I) {
        self.objects.extend(objects.into_iter().map(|object| (object.id.clone(), object)));
    }
}
