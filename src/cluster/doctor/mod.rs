//! Finds what is wrong with ARC in a cluster, and repairs what can safely be.

mod chart_leftovers;
mod dependencies;
mod finding;
mod listeners;
mod terminating;
#[cfg(test)]
mod tests;
mod versions;
mod visibility;

use std::collections::{BTreeSet, HashSet};

use k8s_openapi::jiff::Timestamp;

use finding::Action;
pub use finding::Finding;

use super::client::{Cluster, Error};
use super::live::{Controller, Kind};
use super::snapshot::Snapshot;
use crate::resolve::Fleet;

/// Each repair can uncover the next: a set goes, then its listener, then the listener's Role.
const MOST_ROUNDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repairs {
    None,
    Safe,
    /// Also ARC's own finalizers, where no controller is left to remove them.
    Forced,
}

/// What every check looks at.
struct Patient<'a> {
    snapshot: &'a Snapshot,
    fleets: &'a [Fleet],
    controllers: Vec<Controller<'a>>,
    now: Timestamp,
}

impl<'a> Patient<'a> {
    /// The running controller that acts on the sets of `namespace`.
    fn controller(&self, namespace: &str) -> Option<Controller<'a>> {
        self.controllers.iter().copied().find(|controller| controller.is_active() && controller.serves(namespace))
    }

    /// Whether it is certain that there is none, anywhere in the cluster.
    fn has_no_controller(&self, namespace: &str) -> bool {
        self.snapshot.sees(Kind::DEPLOYMENT, "") && self.controller(namespace).is_none()
    }
}

pub(super) fn examine(snapshot: &Snapshot, fleets: &[Fleet], now: Timestamp) -> Vec<Finding> {
    let patient = Patient { snapshot, fleets, controllers: snapshot.controllers(), now };
    let checks = [
        visibility::check,
        versions::check,
        dependencies::check,
        listeners::check,
        chart_leftovers::check,
        terminating::check,
    ];
    checks.into_iter().flat_map(|check| check(&patient)).collect()
}

/// The namespaces that `fleets` have anything in; nothing, for the whole cluster, without a fleet.
pub(super) fn scope(fleets: &[Fleet]) -> Option<BTreeSet<String>> {
    let runners = fleets.iter().flat_map(|fleet| &fleet.runners).map(|runner| &runner.namespace);
    let namespaces = runners.chain(fleets.iter().map(|fleet| &fleet.controller.namespace));
    (!fleets.is_empty()).then(|| namespaces.cloned().collect())
}

/// The findings that are left. `report` is told of each repair once it is made.
pub fn run(
    cluster: &Cluster,
    fleets: &[Fleet],
    repairs: Repairs,
    mut report: impl FnMut(&str),
) -> Result<Vec<Finding>, Error> {
    let mut deleted = HashSet::new();
    let mut round = 0;
    loop {
        let mut findings = examine(&Snapshot::read(cluster, scope(fleets))?, fleets, Timestamp::now());
        // What we have only just deleted is not stuck; it waits for the controller like anything else.
        findings.retain(|finding| {
            finding.repair.is_some() || !finding.object.as_ref().is_some_and(|id| deleted.contains(id))
        });
        let due: Vec<_> = findings
            .iter()
            .filter_map(|finding| finding.repair.as_ref())
            .filter(|repair| repair.needs <= repairs)
            .collect();
        round += 1;
        if due.is_empty() || round > MOST_ROUNDS {
            return Ok(findings);
        }
        for repair in due {
            let made = match &repair.action {
                Action::Delete => {
                    deleted.insert(repair.object.id.clone());
                    cluster.delete(&repair.object)
                }
                Action::Patch(patch) => cluster.patch(&repair.object, patch),
            };
            match made {
                // The next round sees the object as it is now.
                Err(Error::Conflict(_)) => {}
                other => other.map(|()| report(&format!("{}: {}", repair.object.id, repair.outcome)))?,
            }
        }
    }
}
