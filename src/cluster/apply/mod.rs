//! Brings a cluster to a fleet, in an order that loses no job. A teardown is an apply of nothing.
//!
//! A run is a loop: observe, assess, show what is new in the plan, and make the next steps. So whatever it does was in a
//! plan that it has printed, and what it calls unchanged was compared with the live object at its last look.

mod options;
mod prune;
mod trial;
mod versions;

mod keeping;

mod observe;
mod steps_listed;

mod assessment;

mod ending;
mod notes;
mod precaution;
mod refusals;
mod waiting;

mod decide;
mod preview;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

pub use options::{Goal, Options};

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::executor::{Ending, Executor, Next, Show};
use super::preflight::{Preflight, Verdict};
use super::readiness::{Aim, Wait};
use super::step::{Journal, Step};
use super::wording::{refusal, some_of};
use crate::inspect::plan::Plan;
use crate::kubernetes::{Kind, ObjectId};
use crate::render::Stage;
use assessment::Assessment;
use ending::Outage;
use keeping::Keeping;
use observe::Observation;
use preview::{Preview, Shown};
use versions::Serving;

/// How long a CRD, a role or an ExternalSecret that has been applied may take to come into force.
const LAG: Duration = Duration::from_secs(10);

/// What would change, for whichever tool applies the fleet.
pub fn plan(cluster: &Cluster<'_>, desired: &Desired) -> Result<Plan, Error> {
    let (desired, options) = (desired.placed(cluster)?, Options::new(Goal::Plan));
    let observation = Observation::take(cluster, &desired, &options, &Journal::default(), None)?;
    let assessment = Assessment::of(&desired, &desired.objects, &options, &observation)?;
    let refusals = refusals::all(&assessment);
    if !refusals.is_empty() {
        return Err(Error::Refused(refusals));
    } else if let Some((_, error)) = assessment.failure() {
        return Err(error.clone());
    }
    let Preview { mut plan, notes, .. } = Preview::of(&assessment);
    let objections = assessment.ownership.obstacle.clone().into_iter().chain(refusals::objections(&assessment));
    plan.advice.extend(notes.iter().map(|note| note.replace("\n ", "")));
    plan.advice.extend(objections.map(|refusal| format!("`runner-fleet apply` would refuse: {}.", refusal.message)));
    Ok(plan)
}

/// The steps of a teardown as far as the fleet's file tells them. It needs no cluster.
pub fn steps_of_teardown(desired: &Desired) -> String {
    let objects = desired.objects.values().map(|manifest| (manifest.stage, &manifest.id));
    steps_listed::text(&desired.identity().to_string(), objects)
}

/// `id` tells this run from any other.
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
    let has_acted = driver.state.has_claimed || !executor.journal.made.is_empty();
    if has_acted && !ending.as_ref().is_ok_and(|ending| ending.is_finished) {
        let outage = driver.state.outage.text(&executor.journal, driver.state.steps_before_look);
        show(&outage)?;
    }
    match ending? {
        ending if ending.is_finished && options.is_confirmed => driver.await_service(ending, &executor.journal),
        ending => Ok(ending),
    }
}

struct Driver<'a> {
    cluster: &'a Cluster<'a>,
    desired: &'a Desired,
    options: &'a Options,
    id: &'a str,
    show: Show<'a>,
    state: State,
}

/// What one look hands on to the next.
#[derive(Default)]
struct State {
    observation: Option<Observation>,
    shown: Shown,
    outage: Outage,
    steps_before_look: usize,
    has_claimed: bool,
    /// When a look first came after a CRD was applied.
    crds_applied_at: Option<Duration>,
    /// When a look first found that the controller may still delete sets.
    in_doubt_since: Option<Duration>,
    preflight: Preflight,
    warnings: HashSet<String>,
    /// The sets that could not work at the last look before they were applied.
    hopeless: BTreeSet<ObjectId>,
    /// When a look first had nothing left to apply before a Secret that is yet to be made.
    awaits_secrets_since: Option<Duration>,
}

impl Driver<'_> {
    fn look(&mut self, journal: &Journal) -> Result<Next<Ending>, Error> {
        let previous = self.state.observation.take();
        let observation = Observation::take(self.cluster, self.desired, self.options, journal, previous)?;
        let next = self.decide(&observation, journal);
        self.state.observation = Some(observation);
        next
    }

    /// With `--wait`, for the changed sets, or all if none is. Otherwise only for those that ARC would leave without a listener.
    fn await_service(&self, done: Ending, journal: &Journal) -> Result<Ending, Error> {
        let (desired, hopeless) = (self.desired, &self.state.hopeless);
        let applied = journal.applied().map(|(manifest, _)| manifest.id.clone());
        let mut sets = BTreeSet::from_iter(applied.filter(|id| id.is(crate::arc::SET)));
        if !self.options.waits {
            let serving = self.state.observation.as_ref().map(|last| Serving::after(desired, &last.snapshot));
            let pod = |id: &ObjectId| serving.as_ref()?.pod(&id.namespace);
            let is_changed = |(step, _): &(Step, _)| step.object().map(|live| live.id.clone());
            let changed = HashSet::<_>::from_iter(journal.made.iter().filter_map(is_changed));
            sets.retain(|id| changed.contains(id) && !hopeless.contains(id));
            sets.retain(|id| pod(id).is_some_and(|pod| pod.updates_eventually()));
        } else if sets.is_empty() {
            sets.extend(desired.sets().map(|set| set.id.clone()));
        }
        let aim = if self.options.waits { Aim::Runners } else { Aim::ListenerToCome };
        if sets.is_empty() {
            Ok(done)
        } else {
            Wait { desired, sets: &sets, aim, hopeless }.run(self.cluster, &done.text)
        }
    }

    /// A new set takes nothing away, so it waits only briefly for its Secret.
    fn preflight(&mut self, assessment: &Assessment<'_>) -> Result<Verdict, Error> {
        let (state, now) = (&mut self.state, self.cluster.elapsed());
        let candidates = if self.options.skips_preflight { Vec::new() } else { precaution::candidates(assessment) };
        if candidates.is_empty() {
            return Ok(Verdict::default());
        }
        let coming = precaution::coming(assessment);
        let mut verdict = state.preflight.run(self.cluster, &candidates, &coming)?;
        state.hopeless.retain(|id| !coming.due.contains(id));
        state.hopeless.append(&mut verdict.hopeless);
        let is_ordered = assessment.items.iter().all(|item| !item.is_due || item.manifest.stage != Stage::Shared);
        if let Some(secrets) = some_of(&verdict.awaited).filter(|_| is_ordered && !verdict.must_wait)
            && now > *state.awaits_secrets_since.get_or_insert(now) + LAG
        {
            verdict
                .warnings
                .push(format!("warning: preflight: {secrets} is not made yet, and its sets start when it is"));
            verdict.awaited.clear();
        }
        for warning in verdict.warnings.iter().filter(|warning| state.warnings.insert((*warning).clone())) {
            self.cluster.report(warning);
        }
        Ok(verdict)
    }

    fn decide(&mut self, observation: &Observation, journal: &Journal) -> Result<Next<Ending>, Error> {
        let (state, nothing) = (&mut self.state, BTreeMap::new());
        let wanted = if self.options.goal == Goal::Teardown { &nothing } else { &self.desired.objects };
        let assessment = Assessment::of(self.desired, wanted, self.options, observation)?;
        let names_run = |run: Option<&str>| run == Some(self.id);
        let has_written = |(step, result): &(Step, Option<super::live::Live>)| {
            matches!(step, Step::Record(_))
                && result.as_ref().is_some_and(|own| names_run(own.tree()["data"]["run"].as_str()))
        };
        let is_named = assessment.ownership.own.is_some_and(|own| names_run(own.inventory.run.as_deref()));
        state.has_claimed |= is_named || journal.made.iter().any(has_written);
        state.outage.update(&assessment);
        state.steps_before_look = journal.made.len();
        if journal.applied().any(|(manifest, _)| manifest.id.is(Kind::CRD)) {
            state.crds_applied_at.get_or_insert(self.cluster.elapsed());
        }

        let mut refusals = refusals::all(&assessment);
        if let Keeping::InDoubt(why) = &observation.keeping
            && self.cluster.elapsed() > *state.in_doubt_since.get_or_insert(self.cluster.elapsed()) + LAG
        {
            let help = "take that right away; or run this again, and it replaces the sets, which stops their service";
            refusals
                .push(refusal(format!("the sets cannot be kept after all, so no version was changed: {why}"), help));
        }
        if !refusals.is_empty() && (self.options.goal == Goal::Teardown || state.has_claimed) {
            return Err(Error::Refused(refusals));
        } else if let Some((item, error)) = assessment.failure().filter(|_| refusals.is_empty()) {
            let is_lagging = state.crds_applied_at.is_some_and(|since| self.cluster.elapsed() < since + LAG);
            return match self.desired.crd_of(item.manifest.kind()) {
                Some(_) if is_lagging => Ok(waiting::for_server(&item.manifest.id)),
                _ => Err(error.clone()),
            };
        }
        let preview = Preview::of(&assessment);
        (self.show)(&state.shown.news(&preview))?;
        let verdict = if refusals.is_empty() { self.preflight(&assessment)? } else { Verdict::default() };
        refusals.extend(verdict.errors);
        if !refusals.is_empty() {
            return Err(Error::Refused(refusals));
        } else if !self.options.is_confirmed {
            let text = "Nothing was changed: add --yes to do this.\n".to_owned();
            return Ok(Next::Finish(Vec::new(), Ending { is_finished: true, text }));
        }
        let (has_claimed, has_additions, awaited_secrets) =
            (self.state.has_claimed, preview.has_additions, &verdict.awaited);
        Ok(decide::Run { assessment: &assessment, journal, id: self.id, has_claimed, has_additions, awaited_secrets }
            .next())
    }
}
