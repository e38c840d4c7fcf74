//! What a run says when it ends.

use std::collections::{BTreeMap, BTreeSet};

use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::ObjectId;

use super::assessment::Assessment;
use super::options::Goal;
use super::prune::PruneDecision;
use crate::executor::Ending;
use crate::step::{Journal, Step};
use crate::wording::some_of;

pub fn overtaken() -> Ending {
    Ending::unfinished("Stopped: another run has written the inventory. When it has finished, run this again.\n")
}

pub fn came_back(set: &ObjectId) -> Ending {
    Ending::unfinished(format!(
        "{set} is back. Stop whatever applies it, such as Argo CD's self-heal, and run this again.\n"
    ))
}

/// The ending of a run that has nothing left to do.
pub fn of(assessment: &Assessment<'_>, journal: &Journal, has_deviations: bool) -> Ending {
    if assessment.options.goal == Goal::Teardown {
        return of_teardown(assessment);
    }
    let applied = journal.updated().len();
    let text = match (applied, journal.doomed.len()) {
        (0, 0) if has_deviations => {
            "There is nothing to apply. The cluster differs from the fleet only as named above.\n".to_owned()
        }
        (0, 0) => "The cluster is up to date.\n".to_owned(),
        (applied, deleted) => format!("Applied {applied} and deleted {deleted}.\n"),
    };
    Ending::finished(text)
}

fn of_teardown(assessment: &Assessment<'_>) -> Ending {
    let Assessment { decisions, strays, ownership, .. } = assessment;
    let stray_sets: Vec<_> = strays.near.iter().map(|live| &live.id).filter(|id| id.is(arc::SET)).collect();
    if let Some((live, PruneDecision::Blocked(why))) =
        decisions.iter().find(|(_, decision)| matches!(decision, PruneDecision::Blocked(_)))
    {
        return Ending::unfinished(format!(
            "{} and what goes with it stay: {why}.\nRun this again to carry on.\n",
            live.id
        ));
    } else if !stray_sets.is_empty() {
        let title =
            "These sets have the fleet's label, but the file does not list them, so they and what they need stay:";
        let way_on = "If they are this fleet's, tear down the version of the file that lists them.";
        return Ending::unfinished(format!("{}\n{way_on}\n", Message::list(title, stray_sets)));
    }
    let mut listed = assessment.desired.sets().filter_map(|set| assessment.snapshot.get(&set.id));
    if let Some(other_owner) = listed.find_map(|set| ownership.owner_of(set).other_fleet())
        && ownership.own.is_none()
    {
        let text = format!(
            "This fleet has no inventory, and sets that it lists stay: they belong to {other_owner}.\n\
             If that is this fleet under another name, tear it down with the file that has that name.\n"
        );
        return Ending::finished(text);
    }
    let with_same_name = ownership.labelled().filter(|live| live.id.is(arc::SET) || live.as_controller().is_some());
    let title = "The fleet is gone. These are taken for another fleet or environment of its name:";
    let text = match Message::list(title, with_same_name.map(|live| &live.id)) {
        others if others.items().is_empty() => "The fleet is gone. Its namespaces and ARC's CRDs remain.\n".to_owned(),
        others => format!("{others}\n"),
    };
    Ending::finished(text)
}

/// Tracks which wanted sets are out of service, so that a run which ends early can name them.
#[derive(Default)]
pub struct Outage {
    /// Each wanted set that waits or has waited for an old set to go, with the old set's UID.
    replaced: BTreeMap<ObjectId, String>,
    /// The sets in `replaced` whose old set was seen being deleted.
    stopped: BTreeSet<ObjectId>,
    /// The wanted sets that did not exist at the last look.
    absent: BTreeSet<ObjectId>,
}

impl Outage {
    pub fn update(&mut self, assessment: &Assessment<'_>) {
        self.absent.clear();
        for item in assessment.sets() {
            let id = &item.manifest.id;
            match assessment.successors.get(id) {
                Some(old) => {
                    self.replaced.insert(id.clone(), old.uid().to_owned());
                    if old.is_terminating() {
                        self.stopped.insert(id.clone());
                    }
                }
                None if item.live.is_none() => drop(self.absent.insert(id.clone())),
                None => drop(self.replaced.remove(id)),
            }
        }
    }

    pub fn replaces(&self, set: &ObjectId) -> bool {
        self.replaced.contains_key(set)
    }

    /// The wanted sets whose old set is deleted, or may be.
    pub fn stopped<'a>(&'a self, journal: &'a Journal) -> impl Iterator<Item = &'a ObjectId> {
        let is_stopped = |(id, uid): &(&ObjectId, &String)| {
            journal.doomed.contains(*uid) || self.stopped.contains(id) || self.absent.contains(id)
        };
        self.replaced.iter().filter(is_stopped).map(|(id, _)| id)
    }

    /// `made_since` is how many steps of `journal` were made before the last look.
    pub fn text(&self, journal: &Journal, made_since: usize) -> String {
        let made = journal.made.iter().skip(made_since).filter(|(step, _)| matches!(step, Step::Apply { .. }));
        let made: BTreeSet<_> = made.map(|(step, _)| step.id()).collect();
        let stopped = self.stopped(journal).filter(|id| !made.contains(id));
        let absent = self.absent.iter().filter(|id| !made.contains(id) && !self.replaced.contains_key(id));
        let stopped = some_of(stopped)
            .map(|sets| format!("Service is stopped for {sets}: no job starts there until a run has made it.\n"));
        let absent = some_of(absent).map(|sets| format!("{sets} is not made yet, so no job starts there.\n"));
        stopped.into_iter().chain(absent).collect()
    }
}
