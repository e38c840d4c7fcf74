//! Replaces the listeners and idle runners of some sets.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use super::client::Cluster;
use super::error::Error;
use super::executor::{Ending, Executor, Next, Step};
use super::live::Live;
use super::snapshot::Snapshot;
use super::survey::{Survey, namespaces_of};
use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::Fleet;

pub fn run(
    executor: &Executor<'_>,
    fleets: &[Fleet],
    sets: &BTreeSet<ObjectId>,
    is_confirmed: bool,
) -> Result<Ending, Error> {
    let read = |cluster: &Cluster| {
        let mut survey = Survey::new(cluster);
        survey.list_workloads(&namespaces_of(fleets)).map(|()| survey.snapshot)
    };
    // Their replacements are left alone.
    let at_start = OnceCell::new();
    executor.run(read, |snapshot, made| {
        let old: &HashSet<_> = at_start.get_or_init(|| snapshot.arcs().map(|object| object.uid().to_owned()).collect());
        match obstacle(snapshot, fleets, sets) {
            Some(why) => Next::End(Ending { is_finished: false, text: format!("Stopped: {why}.\n") }),
            None => next(snapshot, sets, old, made, is_confirmed),
        }
    })
}

/// What is deleted must be able to come back.
fn obstacle(snapshot: &Snapshot, fleets: &[Fleet], sets: &BTreeSet<ObjectId>) -> Option<String> {
    let controllers = snapshot.controllers();
    let of_set = |set: &ObjectId| {
        let is_served = controllers.iter().any(|controller| controller.serves(&set.namespace) && controller.is_ready());
        let is_certain =
            snapshot.sees(Kind::DEPLOYMENT, "") || controllers.iter().any(|own| own.serves(&set.namespace));
        let why = match snapshot.get(set) {
            None => Some(format!("{set} is not in the cluster; apply the fleet")),
            Some(_) => (is_certain && !is_served)
                .then(|| format!("no ready controller serves {set}; see `runner-fleet status`")),
        };
        snapshot.blind_spot(&[arc::SET, arc::RUNNER], &set.namespace).or(why)
    };
    let listeners =
        || fleets.iter().find_map(|fleet| snapshot.blind_spot(&[arc::LISTENER], &fleet.controller.namespace));
    sets.iter().find_map(of_set).or_else(listeners)
}

fn next(
    snapshot: &Snapshot,
    sets: &BTreeSet<ObjectId>,
    old: &HashSet<String>,
    made: &[Step],
    is_confirmed: bool,
) -> Next<Ending> {
    let is_chosen = |object: &&Live| !object.is_terminating() && object.set().is_some_and(|set| sets.contains(&set));
    let is_busy = |runner: &&Live| runner.has_job() && runner["status"]["phase"].text() != "Failed";
    let (busy, idle): (Vec<_>, Vec<_>) = snapshot.of(arc::RUNNER).filter(is_chosen).partition(is_busy);
    // Listeners last: a new one asks for its idle runners afresh.
    let due = idle
        .into_iter()
        .chain(snapshot.of(arc::LISTENER).filter(is_chosen))
        .filter(|object| old.contains(object.uid()));
    let left = format!("Busy runners left alone: {}.", busy.len());
    let text = match Vec::from_iter(due) {
        due if !is_confirmed => {
            let lines: String = due.iter().map(|object| format!("replace {}\n", object.id)).collect();
            format!("{lines}{left}\nNothing was changed: add --yes to do this.\n")
        }
        due if due.is_empty() => format!("Deleted {}, which the controller replaces. {left}\n", made.len()),
        due => return Next::Do(due.into_iter().cloned().map(Step::Delete).collect()),
    };
    Next::End(Ending { is_finished: true, text })
}
