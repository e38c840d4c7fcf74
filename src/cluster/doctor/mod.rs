//! Finds what is wrong with ARC in a cluster, and repairs what can safely be.

mod chart_leftovers;
mod credentials;
mod dependencies;
mod finding;
mod listeners;
mod pods;
mod queued;
mod strays;
mod terminating;
#[cfg(test)]
mod tests;
mod versions;
mod visibility;

use std::collections::HashSet;

use jiff::Timestamp;

pub use finding::Finding;
pub(super) use pods::is_running;

use super::client::Cluster;
use super::error::Error;
use super::executor::{Executor, Next, Step};
use super::live::Controller;
use super::snapshot::Snapshot;
use super::survey::{EVERYWHERE, Survey, namespaces_of};
use crate::kubernetes::{Kind, ObjectId};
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
    with_reasons_for_queueing(&context, checks.into_iter().flat_map(|check| check(&context)).collect())
}

/// Only what would keep a job queued.
pub(super) fn examine_queues(snapshot: &Snapshot, now: Timestamp) -> Vec<Finding> {
    let context = Context { snapshot, fleets: &[], controllers: snapshot.controllers(), now };
    with_reasons_for_queueing(&context, versions::live_sets(&context))
}

/// A set that has a finding already is not given a second for what follows from it.
fn with_reasons_for_queueing(context: &Context<'_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.extend(credentials::check(context));
    findings.extend(queued::check(context, &findings));
    finding::one_for_each_cause(findings)
}

/// The findings that are left. Without a fleet it reads the whole cluster; a fleet's namespaces take fewer rights.
pub fn run(executor: &Executor<'_>, fleets: &[Fleet], repairs: Repairs) -> Result<Vec<Finding>, Error> {
    let decide = |snapshot: &Snapshot, made: &[Step]| next(examine(snapshot, fleets, Timestamp::now()), repairs, made);
    executor.run(|cluster| read(cluster, fleets), decide)
}

fn read(cluster: &Cluster, fleets: &[Fleet]) -> Result<Snapshot, Error> {
    let mut survey = Survey::new(cluster);
    let namespaces = if fleets.is_empty() { EVERYWHERE.to_vec() } else { namespaces_of(fleets) };
    for kind in [Kind::ROLE, Kind::BINDING, Kind::ACCOUNT, Kind::SECRET] {
        survey.list(kind, &namespaces)?;
    }
    survey.list_workloads(&namespaces)?;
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
    let their_sets: HashSet<_> = made.iter().filter_map(Step::deleted).filter_map(|object| object.set()).collect();
    let is_expected = |finding: &Finding, id: &ObjectId| {
        deleted.contains(id) || finding.name == queued::NO_LISTENER && their_sets.contains(id)
    };
    findings.retain(|finding| {
        finding.repair.is_some()
            || finding.objects.is_empty()
            || !finding.objects.iter().all(|id| is_expected(finding, id))
    });
    Next::End(findings)
}
