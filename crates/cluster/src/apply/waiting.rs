//! What a run says while it waits, and what it watches meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use runner_fleet_core::kubernetes::ObjectId;

use super::assessment::Assessment;
use super::list::Awaited;
use crate::doctor;
use crate::executor::{Ending, Next};
use crate::live::{Live, Runner};
use crate::wording::{age, some_of};

const MOST_SHOWN: usize = 10;
const SLOW: jiff::SignedDuration = jiff::SignedDuration::from_mins(1);

fn wait(progress: String, details: &str, awaited: Vec<Live>) -> Next<Ending> {
    let text =
        format!("Timed out {progress}\n{details}Nothing that a runner uses was pruned. Run this again to carry on.\n");
    Next::Wait { progress, awaited, if_late: Ending::unfinished(text) }
}

pub fn for_server(id: &ObjectId) -> Next<Ending> {
    wait(format!("waiting until the cluster can take {id}"), "", Vec::new())
}

pub fn of(awaited: Awaited<'_>, assessment: &Assessment<'_>) -> Next<Ending> {
    match awaited {
        Awaited::DryRun(id) => for_server(id),
        Awaited::Secrets(secrets) => {
            let progress =
                format!("waiting for {}, which an object of the fleet makes", some_of(&secrets).unwrap_or_default());
            wait(progress, "See that object's events. No set was changed.\n", Vec::new())
        }
        Awaited::NarrowRole => {
            wait("waiting until the controller may no longer delete sets".to_owned(), "", Vec::new())
        }
        Awaited::OldController(pod) => {
            wait(format!("waiting for the old controller to go, such as {}", pod.id), "", Vec::new())
        }
        Awaited::AllGone(what, objects) => {
            // Only the one that is likely to go last is watched.
            let busy = busy_runners(assessment, &objects);
            let is_slow = |live: &&Live| {
                busy.first().is_some_and(|runner| runner.id == live.id || runner.set().as_ref() == Some(&live.id))
            };
            for_removal(assessment, what, &objects, objects.iter().copied().find(is_slow).or(objects.first().copied()))
        }
        Awaited::AnyGone(sets) => for_removal(assessment, "old sets", &sets, sets.iter().copied()),
    }
}

/// Waits until one of `awaited` has gone. The progress message is about all of `objects`.
fn for_removal<'a>(
    assessment: &Assessment<'_>,
    what: &str,
    objects: &[&Live],
    awaited: impl IntoIterator<Item = &'a Live>,
) -> Next<Ending> {
    let (busy, now) = (busy_runners(assessment, objects), assessment.observation.now);
    let first = objects.first().map(|live| live.id.to_string()).unwrap_or_default();
    let mut progress = format!("waiting for {what} to go, such as {first}; busy runners: {}", busy.len());
    for runner in busy.iter().take(MOST_SHOWN) {
        let ObjectId { namespace, name, .. } = &runner.id;
        let (repository, job) =
            (runner.status.job_repository_name.escape_debug(), runner.status.job_display_name.escape_debug());
        progress += &format!(
            "\n  {namespace}/{name} has been busy for {}, running a job: {repository} {job}",
            age(assessment.snapshot.time_busy(*runner, now))
        );
    }
    let awaited: BTreeMap<_, _> = awaited.into_iter().map(|live| (&live.id, live.clone())).collect();
    let details = holding_up(assessment, objects);
    // With no job to wait for, a run that has no deadline now would otherwise never say what is wrong.
    if busy.is_empty()
        && objects.iter().any(|live| live.terminating_since().is_some_and(|since| now.duration_since(since) > SLOW))
    {
        progress += &format!("\n{}", details.trim_end());
        return wait(progress, "", awaited.into_values().collect());
    }
    wait(progress, &details, awaited.into_values().collect())
}

/// The busy runners of the sets that `objects` are, or belong to.
fn busy_runners<'a>(assessment: &Assessment<'a>, objects: &[&Live]) -> Vec<Runner<'a>> {
    let sets: BTreeSet<_> = objects.iter().filter(|live| live.is_arcs()).filter_map(|live| live.set()).collect();
    assessment.snapshot.busy_runners().filter(|runner| runner.set().is_some_and(|set| sets.contains(&set))).collect()
}

/// Explains why `objects` are still there: their finalizers, and any finding of `doctor` about them.
fn holding_up(assessment: &Assessment<'_>, objects: &[&Live]) -> String {
    let deleted: BTreeMap<_, _> =
        objects.iter().filter(|live| live.is_terminating()).map(|live| (&live.id, live)).collect();
    let line = |(id, live): (&&ObjectId, &&&Live)| format!("  {id} is held by [{}]\n", live.finalizers().join(", "));
    let mut text: String = deleted.iter().take(MOST_SHOWN).map(line).collect();
    let ids: BTreeSet<_> = objects.iter().map(|live| &live.id).collect();
    let findings = doctor::examine_deletions(assessment.snapshot, assessment.observation.now);
    text.extend(
        findings.iter().filter(|finding| finding.objects.iter().any(|id| ids.contains(id))).map(ToString::to_string),
    );
    text
}
