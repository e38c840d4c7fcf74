//! Finds what is wrong with ARC in a cluster, and repairs what can safely be.

mod agent;
mod chart_leftovers;
mod churn;
mod clashes;
#[cfg(test)]
mod crash_tests;
mod credentials;
mod dependencies;
mod dormant;
mod finding;
mod jobs;
mod listeners;
mod pods;
mod problem;
mod queued;
mod schedules;
mod strays;
mod terminating;
#[cfg(test)]
mod tests;
mod versions;
mod visibility;

use std::collections::HashSet;

pub(super) use churn::Churn;
pub(super) use clashes::check as clashes;
pub use finding::Finding;
use jiff::Timestamp;
pub(super) use pods::{is_ready, is_running};
pub use problem::Problem;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::resolve::Fleet;

use super::api::{Cluster, Error, Request};
use super::desired::Desired;
use super::executor::{Executor, Next};
use super::live::{Controller, Live};
use super::ownership::Ownership;
use super::selection;
use super::snapshot::Snapshot;
use super::step::{Journal, Step};
use super::survey::{EVERYWHERE, Survey};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repairs {
    None,
    Safe,
    /// Also remove ARC's own finalizers, where no controller is left to remove them.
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
    fn new(snapshot: &'a Snapshot, fleets: &'a [Fleet], now: Timestamp) -> Self {
        Self { snapshot, fleets, controllers: snapshot.controllers().collect(), now }
    }

    /// The running controller that acts on the sets of `namespace`.
    fn controller(&self, namespace: &str) -> Option<Controller<'a>> {
        self.controllers.iter().copied().find(|controller| controller.acts_on(namespace))
    }

    /// The controller that reconciles `set`. None does while the two have different versions, so a child of the set
    /// that is deleted then does not come back.
    fn matching_controller(&self, set: &Live) -> Option<Controller<'a>> {
        let is_its_version = |controller: &Controller<'_>| {
            controller.version().is_none_or(|version| version.spares(set.label(arc::key::VERSION)))
        };
        self.controller(&set.id.namespace).filter(is_its_version)
    }

    /// Whether it is certain that there is none, anywhere in the cluster.
    fn has_no_controller(&self, namespace: &str) -> bool {
        self.snapshot.sees(Kind::DEPLOYMENT, "") && self.controller(namespace).is_none()
    }
}

pub(super) fn examine(snapshot: &Snapshot, fleets: &[Fleet], now: Timestamp) -> Vec<Finding> {
    let context = Context::new(snapshot, fleets, now);
    let checks = [
        visibility::check,
        versions::check,
        strays::check,
        dependencies::check,
        listeners::check,
        chart_leftovers::check,
        terminating::check,
    ];
    let mut findings =
        with_reasons_for_queueing(&context, checks.into_iter().flat_map(|check| check(&context)).collect());
    // A listener that is starting explains a queue, but is no fault.
    findings.retain(|finding| finding.problem != Problem::ListenerStarting);
    findings
}

/// Only what would keep a job queued.
pub(super) fn examine_queues(snapshot: &Snapshot, now: Timestamp) -> Vec<Finding> {
    let context = Context::new(snapshot, &[], now);
    let checks = [versions::live_sets, versions::outlived, dependencies::connections, listeners::superseded];
    with_reasons_for_queueing(&context, checks.into_iter().flat_map(|check| check(&context)).collect())
}

/// What can be told without reading a Secret, a Role or a CRD.
pub(super) fn examine_unattended(snapshot: &Snapshot, now: Timestamp) -> Vec<Finding> {
    let context = Context::new(snapshot, &[], now);
    let checks =
        [versions::live_sets, versions::outlived, dependencies::connections, listeners::check, terminating::check];
    with_reasons_for_queueing(&context, checks.into_iter().flat_map(|check| check(&context)).collect())
}

/// Only what would keep a deletion from finishing.
pub(super) fn examine_deletions(snapshot: &Snapshot, now: Timestamp) -> Vec<Finding> {
    let context = Context::new(snapshot, &[], now);
    let checks = [listeners::check, chart_leftovers::check, terminating::check];
    finding::one_for_each_cause(checks.into_iter().flat_map(|check| check(&context)).collect())
}

/// A set that has a finding already is not given a second for what follows from it.
fn with_reasons_for_queueing(context: &Context<'_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.extend(credentials::check(context));
    findings.extend(schedules::check(context));
    findings.extend(agent::check(context));
    findings.extend(jobs::check(context));
    findings.extend(queued::check(context, &findings));
    finding::one_for_each_cause(findings)
}

/// Examines and repairs, and returns the findings that are left. Without a fleet it reads the whole cluster, which
/// takes more rights.
pub fn run(cluster: &Cluster<'_>, desired: Option<&Desired>, repairs: Repairs) -> Result<Vec<Finding>, Error> {
    let mut churn = None;
    Executor::new(cluster).with_prefix("fixed: ").run(|journal| {
        let (snapshot, may_read_crds) = read(cluster, desired)?;
        let mut findings = examine(&snapshot, desired.map_or(&[], |desired| &desired.fleets), cluster.now());
        if churn.is_none() {
            churn = Some(Churn::watch(cluster, &snapshot)?);
        }
        findings.extend(churn.iter().flat_map(Churn::findings));
        let all_sets = selection::sets_around(cluster, desired)?;
        findings.extend(clashes(all_sets.as_ref().unwrap_or(&snapshot), desired));
        if !may_read_crds {
            findings.insert(0, visibility::missing_right("this account is forbidden to get customresourcedefinitions"));
        }
        if let Some(desired) = desired {
            let ownership = selection::by_labels(desired, &snapshot);
            for finding in &mut findings {
                spare_other_fleets(finding, desired, &ownership, &snapshot);
            }
        }
        Ok(next(findings, repairs, journal))
    })
}

/// Returns the snapshot, and whether ARC's CRDs could be read.
fn read(cluster: &Cluster<'_>, desired: Option<&Desired>) -> Result<(Snapshot, bool), Error> {
    let (mut survey, namespaces) = (Survey::new(cluster), selection::namespaces(desired));
    for kind in [Kind::ROLE, Kind::BINDING, Kind::ACCOUNT, Kind::SECRET] {
        survey.list(kind, &namespaces)?;
    }
    survey.list_workloads(&namespaces)?;
    selection::require_environment(&survey, desired)?;
    survey.list(Kind::NAMESPACE, EVERYWHERE)?;
    // By name: a list of all CRDs can be huge.
    let may_read_crds = survey.get_if_allowed(&arc::KINDS.map(|kind| Request::get(Kind::CRD, &arc::crd_of(kind))))?;
    Ok((survey.snapshot, may_read_crds))
}

/// Given a fleet, `--fix` leaves alone what another fleet has in the same namespaces.
fn spare_other_fleets(finding: &mut Finding, desired: &Desired, ownership: &Ownership<'_>, snapshot: &Snapshot) {
    let Some(object) = finding.repair.as_ref().and_then(|repair| repair.step.object()) else { return };
    // Another environment of the fleet has the same label.
    let is_unlisted = |set: &Live| !set.is_terminating() && !desired.objects.contains_key(&set.id);
    let has_other_set = object.set().and_then(|set| snapshot.get(&set)).is_some_and(is_unlisted);
    if let Some(other) = object.fleet()
        && (has_other_set || ownership.fleet_of_another_name(object).is_some())
    {
        finding.message.set_help(format!(
            "it is the fleet `{other}`'s, and not in this file: run `doctor --fix` with its file, or with none"
        ));
        finding.repair = None;
    }
}

/// Each repair can uncover the next: a set goes, then its listener, then the listener's Role.
fn next(mut findings: Vec<Finding>, repairs: Repairs, journal: &Journal) -> Next<Vec<Finding>> {
    let mut repaired = HashSet::new();
    let due = findings.iter().filter_map(|finding| finding.repair.as_ref()).filter(|repair| repair.needs <= repairs);
    // A second patch to one object has to be worked out from what the first leaves.
    let steps: Vec<Step> =
        due.filter(|repair| repaired.insert(repair.step.id())).map(|repair| repair.step.clone()).collect();
    if !steps.is_empty() {
        return Next::Do(steps, None);
    }
    // What we have only just repaired is not stuck; it waits for the controller like anything else.
    let deleted: HashSet<_> = journal.deleted().map(|object| &object.id).collect();
    let their_sets: HashSet<_> = journal.made.iter().filter_map(|(step, _)| step.object()?.set()).collect();
    let is_expected = |finding: &Finding, id: &ObjectId| {
        deleted.contains(id)
            || [Problem::NoListener, Problem::NotRegistered].contains(&finding.problem) && their_sets.contains(id)
    };
    findings.retain(|finding| {
        finding.repair.is_some()
            || finding.objects.is_empty()
            || !finding.objects.iter().all(|id| is_expected(finding, id))
    });
    Next::Finish(Vec::new(), findings)
}
