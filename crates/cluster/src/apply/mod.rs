//! Brings a cluster to a fleet, or takes the fleet away, in an order that loses no job.
//!
//! A run is a loop: observe, assess, list the steps, show what is new in that list, and make its first entry. So whatever
//! it does was in a plan that it has printed, and what it calls unchanged was compared with the live object at its last look.

mod dry_run;
mod list;
mod options;
mod prune;
mod versions;

mod survival;

mod observe;
mod steps_listed;

mod assessment;

mod afterwards;
mod ending;
mod minimums;
mod notes;
mod preflight_state;
mod refusals;
mod waiting;

mod bookkeeping;
mod order;
mod preview;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use assessment::Assessment;
use bookkeeping::Bookkeeper;
use ending::Outage;
use list::{Entry, List};
use observe::Observation;
pub use options::{Goal, Options};
use preflight_state::PreflightState;
use preview::{Preview, Shown};
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::inspect::plan::Plan;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::Contents;
use survival::SetSurvival;

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::executor::{Ending, Executor, Next, Show};
use super::preflight::Verdict;
use super::readiness::Wait;
use super::step::{Journal, Step};
use super::wording::refusal;

/// How long a CRD or a role that has been applied may take to come into force.
const LAG: Duration = Duration::from_secs(10);

/// What would change, for whichever tool applies the fleet.
pub fn plan(cluster: &Cluster<'_>, desired: &Desired) -> Result<Plan, Error> {
    let (desired, options) = (desired.placed(cluster)?, Options::new(Goal::Plan));
    let observation = Observation::take(cluster, &desired, &options, &Journal::default(), None)?;
    let assessment = Assessment::of(&desired, &desired.objects, &options, &observation);
    let refusals = refusals::wrong_fleet(&assessment, false);
    if !refusals.is_empty() {
        return Err(Error::Refused(refusals));
    } else if let Some((_, error)) = assessment.failure() {
        return Err(error.clone());
    }
    let list = order::of_apply(&assessment, &Journal::default(), &BTreeSet::new());
    let Preview { mut plan, notes, .. } = Preview::of(&list, &assessment);
    let objections = refusals::doubt_about_identity(&assessment).into_iter().chain(refusals::objections(&assessment));
    plan.advice.extend(notes);
    plan.advice.extend(
        objections
            .map(|refusal| Message::note(format!("`runner-fleet apply` would refuse: {}.", refusal.message.text()))),
    );
    Ok(plan)
}

/// The steps of a teardown as far as the fleet's file tells them. It needs no cluster.
pub fn steps_of_teardown(desired: &Desired) -> String {
    let objects = desired.objects.values().map(|manifest| (manifest.stage, &manifest.id));
    steps_listed::text(&desired.identity().to_string(), objects)
}

/// Applies the fleet, or tears it down. `id` must be unique to this run.
pub fn run(
    cluster: &Cluster<'_>,
    desired: &Desired,
    options: &Options,
    id: &str,
    show: Show<'_>,
) -> Result<Ending, Error> {
    let desired = &desired.placed(cluster)?;
    let mut driver = Driver { cluster, desired, options, id, show, state: State::default() };
    let mut executor = Executor::new(cluster);
    let ending = executor.run(|journal| driver.look(journal));
    let has_acted = driver.state.has_registered || !executor.journal.made.is_empty();
    if has_acted && !ending.as_ref().is_ok_and(|ending| ending.is_finished) {
        let outage = driver.state.outage.text(&executor.journal, driver.state.steps_before_look);
        show(&outage)?;
    }
    let (ending, State { observation, preflight_state, .. }) = (ending?, driver.state);
    let (sets, aim) =
        afterwards::awaited(desired, options, &executor.journal, &observation.unwrap_or_default().snapshot);
    if !ending.is_finished || !options.is_confirmed || sets.is_empty() {
        return Ok(ending);
    }
    Wait { desired, sets: &sets, aim, hopeless: &preflight_state.hopeless }.run(cluster, &ending.text)
}

struct Driver<'a> {
    cluster: &'a Cluster<'a>,
    desired: &'a Desired,
    options: &'a Options,
    id: &'a str,
    show: Show<'a>,
    state: State,
}

/// What a run remembers from one look to the next.
#[derive(Default)]
struct State {
    observation: Option<Observation>,
    shown: Shown,
    outage: Outage,
    steps_before_look: usize,
    has_registered: bool,
    /// The time of the first look after a CRD was applied.
    crds_applied_at: Option<Duration>,
    /// The time of the first look which found that the controller may still delete sets.
    in_doubt_since: Option<Duration>,
    preflight_state: PreflightState,
}

impl Driver<'_> {
    fn look(&mut self, journal: &Journal) -> Result<Next<Ending>, Error> {
        let mut previous = self.state.observation.take();
        // What the run has applied since, such as a policy, may refuse a set that is about to be deleted and made again.
        let mut steps = journal.made.iter().skip(self.state.steps_before_look);
        if let Some(previous) = previous.as_mut()
            && steps.any(|(step, _)| matches!(step, Step::Apply { .. }) && !step.id().is(arc::SET))
        {
            previous.dry_runs.retain(|id, _| !self.state.outage.replaces(id));
        }
        let observation = Observation::take(self.cluster, self.desired, self.options, journal, previous)?;
        let next = self.decide(&observation, journal);
        self.state.observation = Some(observation);
        next
    }

    fn decide(&mut self, observation: &Observation, journal: &Journal) -> Result<Next<Ending>, Error> {
        let (state, nothing) = (&mut self.state, BTreeMap::new());
        let wanted = if self.options.goal == Goal::Teardown { &nothing } else { &self.desired.objects };
        let assessment = Assessment::of(self.desired, wanted, self.options, observation);
        let names_run = |run: Option<&str>| run == Some(self.id);
        let has_written = |(step, result): &(Step, Option<super::live::Live>)| {
            matches!(step, Step::Record(_))
                && result.as_ref().is_some_and(|written| names_run(Contents(written.tree()).data()["run"].as_str()))
        };
        let is_named = assessment.ownership.own.is_some_and(|stored| names_run(stored.inventory.run.as_deref()));
        state.has_registered |= is_named || journal.made.iter().any(has_written);
        state.outage.update(&assessment);
        state.steps_before_look = journal.made.len();
        if journal.applied().any(|(manifest, _)| manifest.id.is(Kind::CRD)) {
            state.crds_applied_at.get_or_insert(self.cluster.elapsed());
        }

        let wrong_fleet = refusals::wrong_fleet(&assessment, !journal.made.is_empty());
        if !wrong_fleet.is_empty() {
            return Err(Error::Refused(wrong_fleet));
        }
        let mut refusals = refusals::all(&assessment);
        if let SetSurvival::InDoubt(why) = &observation.survival
            && self.cluster.elapsed() > *state.in_doubt_since.get_or_insert(self.cluster.elapsed()) + LAG
        {
            let help = "take that right away; or run this again, and it replaces the sets, which stops their service";
            refusals
                .push(refusal(format!("the sets cannot be kept after all, so no version was changed: {why}"), help));
        }
        if !refusals.is_empty() && (self.options.goal == Goal::Teardown || state.has_registered) {
            return Err(Error::Refused(refusals));
        } else if let Some((item, error)) = assessment.failure()
            && refusals.is_empty()
        {
            let is_lagging = state.crds_applied_at.is_some_and(|since| self.cluster.elapsed() < since + LAG);
            return match self.desired.crd_of(item.manifest.kind()) {
                Some(_) if is_lagging => Ok(waiting::for_server(&item.manifest.id)),
                _ => Err(error.clone()),
            };
        }
        let verdict = if refusals.is_empty() {
            state.preflight_state.check(self.cluster, &assessment)?
        } else {
            Verdict::default()
        };
        let mut list = match self.options.goal {
            Goal::Teardown => order::of_teardown(&assessment, journal),
            Goal::Apply | Goal::Plan => order::of_apply(&assessment, journal, &verdict.awaited),
        };
        let bookkeeper = Bookkeeper { assessment: &assessment, run: self.id, has_registered: state.has_registered };
        if bookkeeper.is_overtaken() && !list.entries.is_empty() {
            return Ok(Next::Finish(Vec::new(), ending::overtaken()));
        }
        let is_last = bookkeeper.complete(&mut list);
        let preview = Preview::of(&list, &assessment);
        (self.show)(&state.shown.news(&preview))?;
        for warning in &verdict.warnings {
            self.cluster.report(&format!("warning: {warning}"));
        }
        refusals.extend(verdict.errors);
        if !refusals.is_empty() {
            return Err(Error::Refused(refusals));
        } else if !self.options.is_confirmed {
            return Ok(Next::Finish(Vec::new(), Ending::finished("Nothing was changed: add --yes to do this.\n")));
        } else if let Some(set) = came_back(&list, journal) {
            return Ok(Next::Finish(Vec::new(), ending::came_back(set)));
        }
        let first = list.entries.into_iter().next();
        let stops_service = |step: &Step| matches!(step, Step::Delete(live) if assessment.successors.values().any(|old| old.id == live.id));
        let is_about_to_stop = matches!(&first, Some(Entry::Write(steps)) if steps.iter().any(stops_service));
        self.cluster.hold_default_deadline(is_about_to_stop || state.outage.stopped(journal).next().is_some());
        let ending = || ending::of(&assessment, journal, preview.has_deviations);
        Ok(match first {
            None => Next::Finish(Vec::new(), ending()),
            Some(Entry::Write(steps)) if is_last => Next::Finish(steps, ending()),
            Some(Entry::Write(steps)) => Next::Do(steps, bookkeeper.fence()),
            Some(Entry::Await(awaited)) => waiting::of(awaited, &assessment),
        })
    }
}

/// A set that this run has deleted once, and that something else has made again.
fn came_back<'a>(list: &List<'a>, journal: &Journal) -> Option<&'a ObjectId> {
    let deleted: HashSet<_> = journal.deleted().map(|live| &live.id).filter(|id| id.is(arc::SET)).collect();
    list.removed
        .values()
        .find(|live| deleted.contains(&live.id) && !journal.doomed.contains(live.uid()))
        .map(|live| &live.id)
}
