//! Replaces the listeners and idle runners of some sets, in waves, so that a bad Secret takes down one set and not all.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use runner_fleet_core::arc::{self, Feature, key};
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::executor::{Ending, Executor, Next, Show};
use super::live::{Controller, Live, Phase};
use super::preflight::{Candidate, Coming, Preflight, Stake};
use super::readiness::{Aim, Wait};
use super::selection;
use super::snapshot::{Lives, RunnerState, Snapshot};
use super::step::Step;
use super::survey::Survey;
use super::wording::some_of;

type Sets = BTreeSet<ObjectId>;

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
    sets: &Sets,
    options: Options,
    show: Show<'_>,
) -> Result<Ending, Error> {
    let first = match look(cluster, desired, sets)? {
        Ok(snapshot) => snapshot,
        Err(ending) => return Ok(ending),
    };
    let waves = waves(&first, sets);
    show(&plan(&first, sets, &waves))?;
    let hopeless = if options.skips_preflight { Sets::new() } else { preflight(cluster, &first, desired, sets)? };
    let left =
        format!("Busy runners left alone: {}.", first.busy_runners().filter(|runner| is_chosen(runner, sets)).count());
    if !options.is_confirmed {
        return Ok(Ending::finished(format!("{left}\nNothing was changed: add --yes to do this.\n")));
    }
    // The new objects that replace those of the plan are left alone.
    let planned: HashSet<_> = replaceable(&first, sets).map(Live::uid).collect();
    let (mut executor, mut restarted, mut ending) = (Executor::new(cluster), Sets::new(), Ending::finished(""));
    for wave in &waves {
        let obstacle = executor.run(|_| {
            let snapshot = match look(cluster, desired, sets)? {
                Ok(snapshot) => snapshot,
                Err(ending) => return Ok(Next::Finish(Vec::new(), Some(ending))),
            };
            let due: Vec<_> = replaceable(&snapshot, wave)
                .filter(|live| planned.contains(live.uid()))
                .cloned()
                .map(Step::Delete)
                .collect();
            Ok(if due.is_empty() { Next::Finish(due, None) } else { Next::Do(due, None) })
        })?;
        restarted.extend(wave.iter().cloned());
        ending = match obstacle {
            Some(ending) => ending,
            None => Wait { desired, sets: &restarted, aim: Aim::Listener, hopeless: &hopeless }.run(cluster, "")?,
        };
        if !ending.is_finished {
            break;
        }
    }
    let spared =
        some_of(sets.difference(&restarted)).map(|sets| format!("{sets} was not restarted, and goes on as it was.\n"));
    let deleted = executor.journal.deleted().count();
    let text = format!(
        "Deleted {deleted}, which the controller replaces. {left}\n{}{}",
        ending.text,
        spared.unwrap_or_default()
    );
    Ok(Ending { text, ..ending })
}

/// The cluster, or the ending of a run that may not go on.
fn look(cluster: &Cluster<'_>, desired: &Desired, sets: &Sets) -> Result<Result<Snapshot, Ending>, Error> {
    let mut survey = Survey::new(cluster);
    survey.list_workloads(&selection::namespaces(Some(desired)))?;
    selection::require_environment(&survey, Some(desired))?;
    Ok(match obstacle(&survey.snapshot, desired, sets) {
        Some(why) => Err(Ending::unfinished(format!("Stopped: {why}.\n"))),
        None => Ok(survey.snapshot),
    })
}

/// One set for each Secret comes before the rest. The very first is alone, since many Secrets may be copies of one. Only
/// a set that has a listener can show that its Secret is good.
fn waves(snapshot: &Snapshot, sets: &Sets) -> Vec<Sets> {
    let (listeners, mut secrets) = (snapshot.listeners().by_set(), HashSet::new());
    let working =
        snapshot.sets().filter(|set| sets.contains(&set.id) && set.is_in_service(false) && listeners.has(&set.id));
    let mut witnesses = working
        .filter(|set| secrets.insert((&set.live.id.namespace, set.fields().secret().text())))
        .map(|set| set.id.clone());
    let (first, others): (Sets, Sets) = (witnesses.next().into_iter().collect(), witnesses.collect());
    let rest = &(sets - &first) - &others;
    [first, others, rest].into_iter().filter(|wave| !wave.is_empty()).collect()
}

fn plan(snapshot: &Snapshot, sets: &Sets, waves: &[Sets]) -> String {
    let of_wave = |wave| replaceable(snapshot, wave).map(|live| format!("replace {}\n", live.id)).collect::<String>();
    let mut text = waves.iter().map(of_wave).join("If those listeners come back:\n");
    for set in snapshot.sets().filter(|set| set.status.phase == Phase::Outdated && sets.contains(&set.id)) {
        let version = snapshot.controller_for(&set.id.namespace).and_then(Controller::version);
        text += &if version.is_some_and(|version| !version.has(Feature::OneEphemeralSet)) {
            format!("revive {}\n", set.id)
        } else {
            format!("{} stays out of service: only a newer `containers.runner.image` brings it back.\n", set.id)
        };
    }
    let jobs = snapshot.busy_runners().by_set();
    let waits = |id: &&ObjectId| {
        jobs.has(id)
            && snapshot.controller_for(&id.namespace).is_some_and(|controller| controller.pod().updates_eventually())
    };
    text.extend(some_of(sets.iter().filter(waits)).map(|sets| {
        format!("Service stops: with `updateStrategy: eventual`, {sets} gets its listener back when its jobs have finished.\n")
    }));
    text
}

/// Returns the sets that could not work after a restart. It is an error if one of them works now.
fn preflight(cluster: &Cluster<'_>, snapshot: &Snapshot, desired: &Desired, sets: &Sets) -> Result<Sets, Error> {
    let listeners = snapshot.listeners().by_set();
    let candidates = snapshot.sets().filter(|set| sets.contains(&set.id)).map(|set| Candidate {
        id: &set.live.id,
        tree: set.live.tree(),
        replaces: set.is_in_service(listeners.has(&set.id)).then_some((set.live, Stake::Everything)),
        has_listener: listeners.has(&set.id),
        controller: snapshot
            .controller_for(&set.id.namespace)
            .map(|controller| (controller.live.id.namespace.as_str(), controller.pod())),
    });
    let nothing = Coming {
        objects: &BTreeMap::new(),
        due: BTreeSet::new(),
        sets: desired.sets().filter_map(|set| snapshot.get(&set.id)).map(Live::tree).collect(),
    };
    let verdict = Preflight::default().run(cluster, &candidates.collect::<Vec<_>>(), &[], &nothing)?;
    for warning in &verdict.warnings {
        cluster.report(&format!("warning: {warning}"));
    }
    if verdict.errors.is_empty() { Ok(verdict.hopeless) } else { Err(Error::Refused(verdict.errors)) }
}

/// Why the sets may not be restarted. What is deleted must be the fleet's, and the controller must be able to make it
/// again.
fn obstacle(snapshot: &Snapshot, desired: &Desired, sets: &Sets) -> Option<String> {
    let (controllers, ownership) =
        (snapshot.controllers().collect::<Vec<_>>(), selection::by_labels(desired, snapshot));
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
        let serving: Vec<_> = controllers.iter().filter(|controller| controller.serves(&id.namespace)).collect();
        let is_certain = snapshot.sees(Kind::DEPLOYMENT, "") || !serving.is_empty();
        let is_unserved = is_certain && !serving.iter().any(|controller| controller.is_ready());
        is_unserved.then(|| format!("no ready controller serves {id}; see `runner-fleet status`"))
    };
    let unseen = |id: &ObjectId| snapshot.blind_spot(&[arc::SET, arc::EPHEMERAL_SET, arc::RUNNER], &id.namespace);
    let homes = desired.fleets.iter().map(|fleet| fleet.controller.namespace.as_str());
    let mut homes = homes.chain(
        controllers
            .iter()
            .map(|controller| controller.live.id.namespace.as_str())
            .filter(|_| desired.fleets.is_empty()),
    );
    (sets.iter().find_map(|id| unseen(id).or_else(|| of_set(id))))
        .or_else(|| homes.find_map(|home| snapshot.blind_spot(&[arc::LISTENER, Kind::POD], home)))
}

fn is_chosen(live: &Live, sets: &Sets) -> bool {
    !live.is_terminating() && live.set().is_some_and(|set| sets.contains(&set))
}

/// Listeners come last: a new one asks for its idle runners afresh.
fn replaceable<'a>(snapshot: &'a Snapshot, sets: &'a Sets) -> impl Iterator<Item = &'a Live> {
    let runners = snapshot.runners().filter(|runner| snapshot.state_of(*runner) != RunnerState::Busy);
    runners.map(|runner| runner.live).chain(snapshot.of(arc::LISTENER)).filter(|live| is_chosen(live, sets))
}
