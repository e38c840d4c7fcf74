//! Replaces the listeners and idle runners of some sets.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::executor::{Ending, Executor, Next, Show};
use super::live::{Controller, Live, Phase};
use super::preflight::{Candidate, Coming, Preflight, Stake};
use super::readiness::{Aim, Wait};
use super::selection;
use super::snapshot::{RunnerState, Snapshot, by_set};
use super::step::{Journal, Step};
use super::survey::Survey;
use super::wording::some_of;
use crate::arc::{self, key};
use crate::kubernetes::{Kind, ObjectId};

#[derive(Clone, Copy)]
pub struct Options {
    /// Without this, the run ends after its plan.
    pub is_confirmed: bool,
    pub skips_preflight: bool,
}

/// `show` is given the plan.
pub fn run(
    cluster: &Cluster<'_>,
    desired: &Desired,
    sets: &BTreeSet<ObjectId>,
    options: Options,
    show: Show<'_>,
) -> Result<Ending, Error> {
    // The UIDs of the objects in the plan. The new ones that replace them are left alone.
    let (mut planned, mut hopeless): (Option<HashSet<String>>, _) = (None, BTreeSet::new());
    let ending = Executor::new(cluster).run(|journal| {
        let mut survey = Survey::new(cluster);
        survey.list_workloads(&selection::namespaces(Some(desired)))?;
        selection::require_environment(&survey, Some(desired))?;
        let snapshot = &survey.snapshot;
        if let Some(why) = obstacle(snapshot, desired, sets) {
            return Ok(Next::Finish(Vec::new(), Ending { is_finished: false, text: format!("Stopped: {why}.\n") }));
        }
        if planned.is_none() {
            show(&plan(snapshot, sets))?;
            if !options.skips_preflight {
                hopeless = preflight(cluster, snapshot, sets)?;
            }
        }
        let planned =
            planned.get_or_insert_with(|| replaceable(snapshot, sets).map(|live| live.uid().to_owned()).collect());
        Ok(next(snapshot, sets, planned, journal, options.is_confirmed))
    })?;
    if !ending.is_finished || !options.is_confirmed || sets.is_empty() {
        return Ok(ending);
    }
    Wait { desired, sets, aim: Aim::Listener, hopeless: &hopeless }.run(cluster, &ending.text)
}

fn plan(snapshot: &Snapshot, sets: &BTreeSet<ObjectId>) -> String {
    let mut text = String::from_iter(replaceable(snapshot, sets).map(|live| format!("replace {}\n", live.id)));
    let outdated = snapshot.sets().filter(|set| set.status.phase == Phase::Outdated && sets.contains(&set.id));
    text.extend(outdated.map(|set| format!("revive {}\n", set.id)));
    let jobs = by_set(snapshot.busy_runners());
    let waits = |id: &&ObjectId| {
        jobs.contains_key(id)
            && snapshot.controller_for(&id.namespace).is_some_and(|own| own.pod().updates_eventually())
    };
    text.extend(some_of(sets.iter().filter(waits)).map(|sets| {
        format!("Service stops: with `updateStrategy: eventual`, {sets} gets its listener back when its jobs have finished.\n")
    }));
    text
}

/// Returns the sets that could not work after a restart. It is an error if one of them works now.
fn preflight(
    cluster: &Cluster<'_>,
    snapshot: &Snapshot,
    sets: &BTreeSet<ObjectId>,
) -> Result<BTreeSet<ObjectId>, Error> {
    let listeners = by_set(snapshot.listeners());
    let candidates = snapshot.sets().filter(|set| sets.contains(&set.id)).map(|set| Candidate {
        id: &set.live.id,
        tree: set.live.tree(),
        replaces: set.is_in_service(listeners.contains_key(&set.id)).then_some((set.live, Stake::Everything)),
        has_listener: listeners.contains_key(&set.id),
        controller: snapshot.controller_for(&set.id.namespace).map(|own| (own.live.id.namespace.as_str(), own.pod())),
    });
    let nothing = Coming { objects: &BTreeMap::new(), due: BTreeSet::new() };
    let verdict = Preflight::default().run(cluster, &Vec::from_iter(candidates), &nothing)?;
    verdict.warnings.iter().for_each(|warning| cluster.report(warning));
    if verdict.errors.is_empty() { Ok(verdict.hopeless) } else { Err(Error::Refused(verdict.errors)) }
}

/// Why the sets may not be restarted. What is deleted must be the fleet's, and the controller must be able to make it
/// again.
fn obstacle(snapshot: &Snapshot, desired: &Desired, sets: &BTreeSet<ObjectId>) -> Option<String> {
    let (controllers, ownership) = (Vec::from_iter(snapshot.controllers()), selection::by_labels(desired, snapshot));
    let of_set = |id: &ObjectId| {
        let Some(set) = snapshot.get(id) else { return Some(format!("{id} is not in the cluster; apply the fleet")) };
        if let Some(other) = ownership.fleet_of_another_name(set) {
            return Some(format!("{id} belongs to {other}; restart it with that fleet's file"));
        }
        let version = snapshot.controller_for(&id.namespace).and_then(Controller::version);
        if let Some(version) = version.filter(|version| !version.spares(set.label(key::VERSION))) {
            return Some(format!(
                "{id} is not of its controller's version, {version}, so nothing of it would come back"
            ));
        }
        let serving = Vec::from_iter(controllers.iter().filter(|controller| controller.serves(&id.namespace)));
        let is_certain = snapshot.sees(Kind::DEPLOYMENT, "") || !serving.is_empty();
        let is_unserved = is_certain && !serving.iter().any(|controller| controller.is_ready());
        is_unserved.then(|| format!("no ready controller serves {id}; see `runner-fleet status`"))
    };
    let unseen = |id: &ObjectId| snapshot.blind_spot(&[arc::SET, arc::RUNNER], &id.namespace);
    let homes = desired.fleets.iter().map(|fleet| fleet.controller.namespace.as_str());
    let mut homes = homes.chain(
        controllers
            .iter()
            .map(|controller| controller.live.id.namespace.as_str())
            .filter(|_| desired.fleets.is_empty()),
    );
    (sets.iter().find_map(|id| unseen(id).or_else(|| of_set(id))))
        .or_else(|| homes.find_map(|home| snapshot.blind_spot(&[arc::LISTENER], home)))
}

fn is_chosen(live: &Live, sets: &BTreeSet<ObjectId>) -> bool {
    !live.is_terminating() && live.set().is_some_and(|set| sets.contains(&set))
}

/// Listeners come last: a new one asks for its idle runners afresh.
fn replaceable<'a>(snapshot: &'a Snapshot, sets: &'a BTreeSet<ObjectId>) -> impl Iterator<Item = &'a Live> {
    let runners = snapshot.runners().filter(|runner| snapshot.state_of(*runner) != RunnerState::Busy);
    runners.map(|runner| runner.live).chain(snapshot.of(arc::LISTENER)).filter(|live| is_chosen(live, sets))
}

fn next(
    snapshot: &Snapshot,
    sets: &BTreeSet<ObjectId>,
    planned: &HashSet<String>,
    journal: &Journal,
    is_confirmed: bool,
) -> Next<Ending> {
    let left =
        format!("Busy runners left alone: {}.", snapshot.busy_runners().filter(|own| is_chosen(own, sets)).count());
    let due = Vec::from_iter(replaceable(snapshot, sets).filter(|live| planned.contains(live.uid())));
    let text = if !is_confirmed {
        format!("{left}\nNothing was changed: add --yes to do this.\n")
    } else if due.is_empty() {
        format!("Deleted {}, which the controller replaces. {left}\n", journal.deleted().count())
    } else {
        return Next::Do(due.into_iter().cloned().map(Step::Delete).collect(), None);
    };
    Next::Finish(Vec::new(), Ending { is_finished: true, text })
}
