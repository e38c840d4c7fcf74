//! Reads a [`Snapshot`]. What may not be listed is recorded in it, and any other failure is an error.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::{arc, references};
use smol_str::SmolStr;

use super::api::{Cluster, Error, Request};
use super::snapshot::{Coverage, Snapshot};

/// Stands for the whole cluster in a list of namespaces.
pub const EVERYWHERE: &[&str] = &[""];
/// Children come before their owners: one whose owner is missing from the snapshot has then really lost it.
pub const ARC_KINDS: [Kind<'_>; 4] = [arc::RUNNER, arc::EPHEMERAL_SET, arc::LISTENER, arc::SET];
/// Up to this many objects of one kind and namespace are read by name, since a list may hold far more.
const MOST_BY_NAME: usize = 3;

pub struct Survey<'a> {
    cluster: &'a Cluster<'a>,
    pub snapshot: Snapshot,
}

impl<'a> Survey<'a> {
    pub fn new(cluster: &'a Cluster<'a>) -> Self {
        Self { cluster, snapshot: Snapshot::default() }
    }

    /// A second survey of the same cluster, with an empty snapshot.
    pub fn empty_copy(&self) -> Self {
        Self::new(self.cluster)
    }

    pub fn list(&mut self, kind: Kind<'_>, namespaces: &[impl AsRef<str>]) -> Result<(), Error> {
        self.list_labelled(kind, namespaces, "")
    }

    /// Lists the objects that match `selector`. The snapshot learns nothing about the others.
    pub fn list_labelled(
        &mut self,
        kind: Kind<'_>,
        namespaces: &[impl AsRef<str>],
        selector: &str,
    ) -> Result<(), Error> {
        let open = namespaces.iter().map(AsRef::as_ref).filter(|place| !self.snapshot.was_asked_to_list(kind, place));
        let requests: Vec<_> = open.map(|namespace| Request::list(kind, namespace, selector)).collect();
        for (request, answer) in requests.iter().zip(self.cluster.send_each(&requests)) {
            let (coverage, objects) = match answer {
                Ok(objects) if selector.is_empty() => (Coverage::Whole, objects),
                Ok(objects) => (Coverage::Labelled(selector.to_owned()), objects),
                Err(Error::Forbidden(_)) => (Coverage::Forbidden, Vec::new()),
                Err(Error::NotServed { .. }) => {
                    self.snapshot.add_not_served(kind);
                    continue;
                }
                Err(error) => return Err(error),
            };
            self.snapshot.add_list(kind, &request.id.namespace, coverage, objects);
        }
        Ok(())
    }

    /// Lists a kind in the whole cluster if the account may, and otherwise in `namespaces`.
    pub fn list_widely(&mut self, kind: Kind<'_>, namespaces: &[impl AsRef<str>]) -> Result<(), Error> {
        self.list(kind, EVERYWHERE)?;
        self.list(kind, namespaces)
    }

    /// Afterwards each of these objects is in the snapshot, or does not exist. One that may not be read is an error.
    pub fn find<'b>(&mut self, objects: impl IntoIterator<Item = (Kind<'b>, &'b ObjectId)>) -> Result<(), Error> {
        let mut groups: BTreeMap<_, BTreeSet<&ObjectId>> = BTreeMap::new();
        for (kind, id) in objects {
            groups.entry((kind, id.namespace.as_str())).or_default().insert(id);
        }
        let mut requests = Vec::new();
        for ((kind, namespace), ids) in groups {
            let is_open = |snapshot: &Snapshot, id| snapshot.get(id).is_none() && !snapshot.lacks(id);
            if ids.iter().filter(|id| is_open(&self.snapshot, id)).count() > MOST_BY_NAME {
                self.list(kind, &[namespace])?;
            }
            requests.extend(ids.into_iter().filter(|id| is_open(&self.snapshot, id)).map(|id| Request::get(kind, id)));
        }
        self.get_each(&requests)
    }

    /// Like [`Self::find`], for objects that the command can do without. Each is given as the request that reads it by
    /// name.
    pub fn find_if_allowed(&mut self, requests: &[Request]) -> Result<(), Error> {
        let mut groups: BTreeMap<_, Vec<&Request>> = BTreeMap::new();
        for request in requests {
            groups.entry((request.kind(), request.id.namespace.as_str())).or_default().push(request);
        }
        let mut by_name = Vec::new();
        for ((kind, namespace), group) in groups {
            let only_metadata = group.iter().all(|request| request.only_metadata);
            let list = [Request { only_metadata, ..Request::list(kind, namespace, "") }];
            match (group.len() > MOST_BY_NAME).then(|| self.cluster.send_each(&list).pop()).flatten() {
                Some(Ok(objects)) => self.snapshot.add_list(kind, namespace, Coverage::Whole, objects),
                None | Some(Err(Error::Forbidden(_))) => by_name.extend(group.into_iter().cloned()),
                Some(Err(error)) => return Err(error),
            }
        }
        self.get_if_allowed(&by_name).map(drop)
    }

    /// Reads objects by name, also those that the snapshot has or lacks already.
    pub fn get_each(&mut self, requests: &[Request]) -> Result<(), Error> {
        self.get_allowed(requests)?.map_or(Ok(()), Err)
    }

    /// Like [`Self::get_each`], for objects that the command can do without. It returns false if one may not be read.
    pub fn get_if_allowed(&mut self, requests: &[Request]) -> Result<bool, Error> {
        Ok(self.get_allowed(requests)?.is_none())
    }

    /// Reads the objects that the account may read, and returns the server's refusal of any other.
    fn get_allowed(&mut self, requests: &[Request]) -> Result<Option<Error>, Error> {
        let requests: Vec<_> =
            requests.iter().filter(|request| self.snapshot.serves(request.kind())).cloned().collect();
        let mut refusal = None;
        for (request, answer) in requests.iter().zip(self.cluster.send_each(&requests)) {
            match answer {
                Ok(found) => self.snapshot.extend(found),
                Err(Error::Gone(_)) => self.snapshot.add_absent(&request.id),
                Err(Error::NotServed { .. }) => self.snapshot.add_not_served(request.kind()),
                Err(error @ Error::Forbidden(_)) => refusal = refusal.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        Ok(refusal)
    }

    /// ARC's controllers, its objects in `namespaces`, and all that tells whether those work.
    pub fn list_workloads(&mut self, namespaces: &[impl AsRef<str>]) -> Result<(), Error> {
        self.list_widely(Kind::DEPLOYMENT, namespaces)?;
        self.list_families(namespaces, namespaces)?;
        let agents = distinct(self.snapshot.sets().map(|set| set.annotation(ours::AGENT_NAMESPACE).into()));
        self.list_labelled(Kind::CRON_JOB, &agents, ours::FLEET)?;
        let named = self.snapshot.sets().flat_map(|set| references::of_connection(set.tree()));
        let certificates: BTreeSet<_> = named.filter(|id| id.is(Kind::CONFIG_MAP)).collect();
        self.find_if_allowed(&certificates.iter().map(|id| Request::get(Kind::CONFIG_MAP, id)).collect::<Vec<_>>())
    }

    /// The sets in `namespaces` with all that ARC has made for them, the pods and the quotas. Listeners are looked for in
    /// `with_listeners`, and beside the controllers that have been listed.
    pub fn list_families(
        &mut self,
        namespaces: &[impl AsRef<str>],
        with_listeners: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        let homes = distinct(self.snapshot.controllers().map(|controller| controller.id.namespace.clone()));
        for kind in ARC_KINDS {
            if kind == arc::LISTENER { self.list(kind, with_listeners)? } else { self.list(kind, namespaces)? }
        }
        self.list(arc::LISTENER, &homes)?;
        // A listener is made after its ephemeral set, so both may have come since the ephemeral sets were listed.
        if self.snapshot.listeners().filter_map(|listener| listener.target()).any(|id| self.snapshot.lacks(&id)) {
            let mut again = self.empty_copy();
            again.list(arc::EPHEMERAL_SET, namespaces)?;
            self.snapshot.extend(again.snapshot.all().cloned());
        }
        // Pods are listed after the runners, so a runner whose pod is missing has really lost it.
        let inhabited = distinct(self.snapshot.arc_objects().map(|object| object.id.namespace.clone()).chain(homes));
        self.list(Kind::POD, &inhabited)?;
        self.list(Kind::QUOTA, namespaces)
    }
}

/// Namespaces in order, each once, and without the empty one.
pub fn distinct(namespaces: impl IntoIterator<Item = SmolStr>) -> Vec<SmolStr> {
    namespaces.into_iter().filter(|namespace| !namespace.is_empty()).sorted().dedup().collect()
}
