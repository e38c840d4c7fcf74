//! The order of a run, and what it does about a step that fails.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::events::Event;
use super::record::Record;
use super::task::Task;
use crate::api::{Cluster, Error, Request};
use crate::doctor::{self, Finding};
use crate::executor::{Ending, Executor, Next};
use crate::live::Live;
use crate::minimum;
use crate::snapshot::{Snapshot, forbidden_to_list};
use crate::step::Step;

/// How long a failing write is tried again. The other sets wait meanwhile.
const PATIENCE: Duration = Duration::from_secs(3);
/// How often a set is read again, if someone changes it under the write of its minimum.
const MOST_LOOKS: usize = 3;

/// Runs the agent once. The run fails if it could not deal with some set. A finding alone is no failure.
pub fn run(cluster: &Cluster<'_>, task: &Task<'_>) -> Result<Ending, Error> {
    let mut snapshot = task.sets.read(cluster)?;
    cluster.limit_patience(PATIENCE);
    let mut run = Run { cluster, task, changes: 0, failures: Vec::new(), text: String::new() };
    let sets: Vec<_> = snapshot
        .sets()
        .filter(|set| task.sets.include(set) && !set.is_terminating())
        .map(|set| set.live.clone())
        .collect();
    for set in &sets {
        snapshot.extend(run.follow_schedule(set)?);
    }
    // The snapshot is from before the new minimums, so a listener that one of them is replacing gives no finding.
    let mut findings = doctor::examine_unattended(&snapshot, cluster.now());
    findings.extend(doctor::Churn::watch(cluster, &snapshot)?.findings());
    if let Some(why) = blind_spot(&snapshot) {
        run.failures.push(format!("no finding was recorded or repaired: {why}"));
    } else {
        run.deal_with(&findings, &sets, &snapshot)?;
    }
    Ok(run.ending(sets.len()))
}

/// Why no findings may be recorded, if part of the cluster could not be read: that must not clear a finding. A hidden
/// controller or CronJob does not count.
fn blind_spot(snapshot: &Snapshot) -> Option<String> {
    let is_optional = |kind| [Kind::DEPLOYMENT, Kind::CRON_JOB].iter().any(|workload| workload.group_kind() == kind);
    let (kind, namespace) = snapshot.forbidden().find(|(kind, _)| !is_optional((*kind).clone()))?;
    Some(forbidden_to_list(&kind.name, namespace))
}

struct Run<'a> {
    cluster: &'a Cluster<'a>,
    task: &'a Task<'a>,
    changes: usize,
    failures: Vec<String>,
    text: String,
}

impl Run<'_> {
    /// Gives the set as it is afterwards, if it has changed.
    fn follow_schedule(&mut self, set: &Live) -> Result<Option<Live>, Error> {
        let (cluster, time) = (self.cluster, self.task.time.unwrap_or_else(|| self.cluster.now()));
        if let Err(why) = minimum::due(set.tree(), time) {
            self.failures.push(format!("{}: its schedule cannot be read: {why}", set.id));
        }
        let due = |set: &Live| minimum::due(set.tree(), time).ok();
        let altered = set.as_set().map_or(Ok(None), |set| minimum::altered(cluster, set, due(&set).flatten()));
        let altered = altered.or_else(|error| self.tolerate(&set.id, Err(error)).map(|()| None))?;
        if let Some((kept, due)) = altered.zip(due(set).flatten()) {
            self.failures.push(format!(
                "{}: the cluster holds its minimum at {kept}, where its schedule asks for {due}",
                set.id
            ));
        }
        let step_for = |set: &Live| minimum::step(set.as_set()?, altered.or(due(set)?));
        let Some(step) = step_for(set) else { return Ok(None) };
        let look_again = || {
            let later = cluster.get(Request::get(set.kind(), &set.id))?;
            Ok(later.filter(|later| self.task.sets.include(later)).and_then(|later| step_for(&later)))
        };
        let Some((step, changed)) = self.make(&step, &look_again)? else { return Ok(None) };
        self.announce(set, &[Event::normal("MinimumChanged", step.outcome())])?;
        Ok(changed)
    }

    fn deal_with(&mut self, findings: &[Finding], sets: &[Live], snapshot: &Snapshot) -> Result<(), Error> {
        let mut by_set: BTreeMap<ObjectId, Vec<&Finding>> =
            sets.iter().map(|set| (set.id.clone(), Vec::new())).collect();
        for finding in findings.iter().filter(|finding| finding.is_fault) {
            let owners: BTreeSet<_> = finding.objects.iter().filter_map(|id| snapshot.get(id)?.set()).collect();
            let mut is_for_this_run = owners.is_empty();
            for owner in &owners {
                if let Some(of_set) = by_set.get_mut(owner) {
                    of_set.push(finding);
                    is_for_this_run = true;
                }
            }
            // The leftovers of a deleted set have no set to record a finding on, and cannot come back once repaired.
            let has_no_set = owners.iter().all(|set| snapshot.get(set).is_none_or(Live::is_terminating));
            let repair = finding
                .unattended_repair()
                .filter(|step| step.object().is_some_and(|object| self.task.sets.include(object)));
            if let Some(step) = repair
                && has_no_set
            {
                is_for_this_run = true;
                if self.task.repairs {
                    self.make(step, &|| Ok(None))?;
                }
            }
            if is_for_this_run {
                self.text += &format!("{finding}\n");
            }
        }
        for (id, findings) in &by_set {
            if let Some(set) = snapshot.get(id) {
                self.record(set, findings)?;
            }
        }
        Ok(())
    }

    /// A step whose object has changed since the look is left to the next run.
    fn record(&mut self, set: &Live, findings: &[&Finding]) -> Result<(), Error> {
        let Record { annotating, mut events, repairs } =
            Record::of(set, findings, self.task.repairs, self.cluster.now());
        let Some(annotating) = annotating else { return Ok(()) };
        if self.make(&annotating, &|| Ok(None))?.is_none() {
            return Ok(());
        }
        for (finding, step) in repairs {
            if self.make(step, &|| Ok(None))?.is_some() {
                events.push(Event::normal("Repaired", format!("{}: {}", finding.name(), step.outcome())));
            }
        }
        self.announce(set, &events)
    }

    /// Gives the step that was made, and the object that it left. `look_again` decides anew if the object has changed.
    fn make(
        &mut self,
        step: &Step,
        look_again: &dyn Fn() -> Result<Option<Step>, Error>,
    ) -> Result<Option<(Step, Option<Live>)>, Error> {
        if !self.task.is_confirmed {
            self.changes += 1;
            self.text += &format!("due: {}\n", step.outcome());
            return Ok(Some((step.clone(), None)));
        }
        let (mut executor, mut looks) = (Executor::new(self.cluster), 0);
        let outcome = executor.run(|_| {
            looks += 1;
            let step = match looks {
                1 => Some(step.clone()),
                ..=MOST_LOOKS => look_again()?,
                _ => return Err(Error::Conflict("something keeps changing it".to_owned())),
            };
            Ok(Next::Finish(step.into_iter().collect::<Vec<_>>(), ()))
        });
        self.tolerate(step.id(), outcome)?;
        self.changes += executor.journal.made.len();
        Ok(executor.journal.made.pop())
    }

    fn announce(&mut self, set: &Live, events: &[Event]) -> Result<(), Error> {
        if !self.task.is_confirmed {
            return Ok(());
        }
        for event in events {
            match self.cluster.send(event.request(set, self.cluster.now())) {
                // The first attempt has reached the server after all.
                Ok(_) | Err(Error::Conflict(_)) => {}
                Err(error) => self.tolerate(&set.id, Err(error))?,
            }
        }
        Ok(())
    }

    /// Reports a failure for one set and goes on. Only a failure that every other set would have too ends the run.
    fn tolerate(&mut self, subject: &ObjectId, outcome: Result<(), Error>) -> Result<(), Error> {
        match outcome {
            Ok(()) | Err(Error::Unauthorized | Error::NoCredentials(_) | Error::TimedOut(_)) => outcome,
            Err(error) => {
                self.failures.push(format!("{subject}: {error}"));
                Ok(())
            }
        }
    }

    fn ending(self, sets: usize) -> Ending {
        let Self { changes, failures, mut text, task, .. } = self;
        text.extend(failures.iter().map(|failure| format!("failed: {failure}\n")));
        text += &match changes {
            0 if failures.is_empty() => format!("Sets: {sets}. Nothing is due.\n"),
            1.. if !task.is_confirmed => "Nothing was changed: add --yes to do this.\n".to_owned(),
            _ => format!("Sets: {sets}. Changes: {changes}. Failures: {}.\n", failures.len()),
        };
        Ending { is_finished: failures.is_empty(), text }
    }
}
