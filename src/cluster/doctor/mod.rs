//! Finds what is wrong with ARC in a cluster, and repairs what can safely be.

mod chart_leftovers;
mod dependencies;
mod finding;
mod listeners;
mod strays;
mod terminating;
#[cfg(test)]
mod tests;
mod versions;
mod visibility;

use std::collections::HashSet;

use k8s_openapi::jiff::Timestamp;

pub use finding::Finding;

use super::client::Cluster;
use super::error::Error;
use super::executor::{Executor, Next, Step};
use super::live::Controller;
use super::snapshot::Snapshot;
use super::survey::{ARC_KINDS, EVERYWHERE, Survey, namespaces_of};
use crate::kubernetes::Kind;
use crate::resolve::Fleet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repairs {
    None,
    Safe,
    /// Also ARC's own finalizers, where no controller is left to remove them.
    Forced,
}

/// What every check looks at.
struct Context<'a> {
    snapshot: &'a Snapshot,
    fleets: &'a [Fleet],
    controllers: Vec<Controller<'a>>,
    now: Timestamp,
}

impl<'a> Context<'a> {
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
    let context = Context { snapshot, fleets, controllers: snapshot.controllers(), now };
    let checks = [
        visibility::check,
        versions::check,
        strays::check,
        dependencies::check,
        listeners::check,
        chart_leftovers::check,
        terminating::check,
    ];
    checks.into_iter().flat_map(|check| check(&context)).collect()
}

/// The findings that are left. Without a fleet it reads the whole cluster; a fleet's namespaces take fewer rights.
pub fn run(executor: &Executor<'_>, fleets: &[Fleet], repairs: Repairs) -> Result<Vec<Finding>, Error> {
    let decide = |snapshot: &Snapshot, made: &[Step]| next(examine(snapshot, fleets, Timestamp::now()), repairs, made);
    executor.run(|cluster| read(cluster, fleets), decide)
}

fn read(cluster: &Cluster, fleets: &[Fleet]) -> Result<Snapshot, Error> {
    let mut survey = Survey::new(cluster);
    let namespaces = if fleets.is_empty() { EVERYWHERE.to_vec() } else { namespaces_of(fleets) };
    for kind in [Kind::ROLE, Kind::BINDING, Kind::ACCOUNT, Kind::SECRET].into_iter().chain(ARC_KINDS) {
        survey.list(kind, &namespaces)?;
    }
    // After the runners: one whose pod is missing has then really lost it.
    survey.list_runner_pods(&namespaces)?;
    survey.list_widely(Kind::DEPLOYMENT, &namespaces)?;
    survey.list(Kind::NAMESPACE, EVERYWHERE)?;
    survey.get_crds()?;
    Ok(survey.snapshot)
}

/// Each repair can uncover the next: a set goes, then its listener, then the listener's Role.
fn next(mut findings: Vec<Finding>, repairs: Repairs, made: &[Step]) -> Next<Vec<Finding>> {
    let mut repaired = HashSet::new();
    let due = findings.iter().filter_map(|finding| finding.repair.as_ref()).filter(|repair| repair.needs <= repairs);
    // A second patch to one object has to be worked out from what the first leaves.
    let steps: Vec<_> =
        due.filter(|repair| repaired.insert(repair.step.id())).map(|repair| repair.step.clone()).collect();
    if !steps.is_empty() {
        return Next::Do(steps);
    }
    // What we have only just deleted is not stuck; it waits for the controller like anything else.
    let deleted: HashSet<_> = made.iter().filter_map(Step::deleted).map(|object| &object.id).collect();
    findings
        .retain(|finding| finding.repair.is_some() || !finding.object.as_ref().is_some_and(|id| deleted.contains(id)));
    Next::End(findings)
}
