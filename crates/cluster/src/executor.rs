//! The one place that changes a cluster. A command looks and decides; this makes its steps or waits, and asks again.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Diagnostic;
use runner_fleet_core::kubernetes::ObjectId;

use super::api::{Answer, Cluster, Error, Request, Verb};
use super::inventory::Fence;
use super::live::Live;
use super::step::{Journal, Step};
use super::takeover::Takeover;

/// More steps than this on one object mean that something undoes them.
const MOST_STEPS: usize = 10;
/// How often a step is sent again at once, for an object of which only the status has changed.
const MOST_RESENDS: usize = 5;
const GUARD_LAG: Duration = Duration::from_secs(15);
/// Sets do not depend on each other, so this many are applied at a time.
const AT_ONCE: usize = 8;
/// A wait ends after this long even if what it watches has not changed, since something else may have.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// Prints a plan, or a part of one.
pub type Show<'a> = &'a dyn Fn(&str) -> Result<(), Diagnostic>;

/// What a command decides after one look at the cluster.
pub enum Next<T> {
    /// Make these steps in order, and stop if the fence shows that an inventory has changed.
    Do(Vec<Step>, Option<Fence>),
    /// Make these last steps, and end with this answer if they succeed.
    Finish(Vec<Step>, T),
    Wait {
        /// The message about the wait. It is shown whenever it changes.
        progress: String,
        /// The objects to poll until one changes or goes. If there are none, the command looks again after a pause.
        awaited: Vec<Live>,
        /// The answer if the time is up.
        if_late: T,
    },
}

/// How a command that changes a cluster ended.
pub struct Ending {
    pub is_finished: bool,
    /// What was done, or what is holding it up.
    pub text: String,
}

impl Ending {
    pub fn finished(text: impl Into<String>) -> Self {
        Self { is_finished: true, text: text.into() }
    }

    pub fn unfinished(text: impl Into<String>) -> Self {
        Self { is_finished: false, text: text.into() }
    }
}

pub(super) struct Executor<'a> {
    cluster: &'a Cluster<'a>,
    pub journal: Journal,
    steps_on: HashMap<ObjectId, usize>,
    prefix: &'static str,
}

impl<'a> Executor<'a> {
    pub fn new(cluster: &'a Cluster<'a>) -> Self {
        Self { cluster, journal: Journal::default(), steps_on: HashMap::new(), prefix: "" }
    }

    /// `prefix` starts the line that reports a step.
    pub fn with_prefix(self, prefix: &'static str) -> Self {
        Self { prefix, ..self }
    }

    pub fn run<T>(&mut self, mut look: impl FnMut(&Journal) -> Result<Next<T>, Error>) -> Result<T, Error> {
        let (mut shown, mut last_wait, mut last_progress) = (String::new(), None, None);
        loop {
            let next = match (look(&self.journal), last_wait.take()) {
                (Err(Error::TimedOut(_)), Some(if_late)) => return Ok(if_late),
                (next, _) => next?,
            };
            let (steps, fence, answer) = match next {
                Next::Do(steps, fence) => (steps, fence, None),
                Next::Finish(steps, answer) => (steps, None, Some(answer)),
                Next::Wait { if_late, .. } if self.cluster.is_late() => return Ok(if_late),
                Next::Wait { progress, awaited, if_late } => {
                    if progress != shown {
                        self.cluster.report(&progress);
                        shown = progress;
                    }
                    match self.wait(&awaited, *last_progress.get_or_insert(self.cluster.elapsed())) {
                        Err(Error::TimedOut(_)) => return Ok(if_late),
                        waited => waited?,
                    }
                    last_wait = Some(if_late);
                    continue;
                }
            };
            let made_before = self.journal.made.len();
            match (self.make_all(&steps, fence.as_ref())?, answer) {
                (true, Some(answer)) => return Ok(answer),
                _ if self.journal.made.len() > made_before => last_progress = None,
                _ => self.cluster.pause(*last_progress.get_or_insert(self.cluster.elapsed())),
            }
        }
    }

    fn wait(&self, awaited: &[Live], since: Duration) -> Result<(), Error> {
        let start = self.cluster.elapsed();
        let requests = match awaited {
            [one] => vec![Request::get(one.kind(), &one.id).metadata()],
            several => {
                let places: BTreeSet<_> = several.iter().map(|object| (object.kind(), &object.id.namespace)).collect();
                places.into_iter().map(|(kind, namespace)| Request::list(kind, namespace, "").metadata()).collect()
            }
        };
        loop {
            self.cluster.pause(since);
            if awaited.is_empty() || self.cluster.is_late() || self.cluster.elapsed() > start + LONGEST_WAIT {
                return Ok(());
            }
            let mut now = HashMap::new();
            for answer in self.cluster.send_each(&requests) {
                match answer {
                    Err(error) if error.is_fatal() => return Err(error),
                    // The next look shows whether the object is gone or could not be read.
                    Err(_) => return Ok(()),
                    Ok(objects) => now.extend(objects.into_iter().map(|object| (object.uid().to_owned(), object))),
                }
            }
            if !awaited.iter().all(|old| now.get(old.uid()).is_some_and(|new| is_as_awaited(old, new))) {
                return Ok(());
            }
        }
    }

    /// Makes the steps. It returns false if the cluster has changed under one, so that the command has to look again.
    fn make_all(&mut self, steps: &[Step], mut fence: Option<&Fence>) -> Result<bool, Error> {
        let is_independent =
            |step: &Step| matches!(step, Step::Apply { .. } | Step::Minimum(..)) && step.id().is(arc::SET);
        let batches = steps.chunk_by(|one, next| is_independent(one) && is_independent(next));
        for batch in batches.flat_map(|batch| batch.chunks(AT_ONCE)) {
            if !fence.map_or(Ok(true), |fence| fence.stands(self.cluster))? {
                return Ok(false);
            }
            // The run's own write to the inventory would trip the fence. Each later request still fails if its object
            // has changed.
            fence.take_if(|_| matches!(batch, [Step::Record(_)]));
            if !self.make_batch(batch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn make_batch(&mut self, batch: &[Step]) -> Result<bool, Error> {
        let mut steps = Vec::new();
        for step in batch {
            if self.steps_on.get(step.id()).is_some_and(|count| *count >= MOST_STEPS) {
                return Err(Error::Conflict(format!("something keeps changing {} back", step.id())));
            }
            match self.after_takeover(step) {
                Err(Error::Conflict(_) | Error::Gone(_)) => return Ok(false),
                step => steps.push(step?),
            }
        }
        let answers = self.cluster.send_each(&steps.iter().map(Step::request).collect::<Vec<_>>());
        let mut outcome = Ok(true);
        for (step, answer) in steps.into_iter().zip(answers) {
            let is_deletion = matches!(step.request().verb, Verb::Delete { .. });
            let answer = self.resend_if_harmless(&step, answer, Step::request);
            if let (
                Step::Delete(object),
                Ok(_) | Err(Error::Gone(_) | Error::Busy(..) | Error::Temporary(_) | Error::TimedOut(_)),
            ) = (&step, &answer)
            {
                self.journal.doomed.insert(object.uid().to_owned());
            }
            let result = match answer {
                Ok(mut objects) => objects.pop(),
                Err(Error::Gone(_)) if is_deletion => None,
                Err(error) => {
                    let is_overtaken =
                        matches!(error, Error::Conflict(_)) || matches!(error, Error::Gone(_)) && !is_creation(&step);
                    outcome = outcome.and(if is_overtaken { Ok(false) } else { Err(error) });
                    continue;
                }
            };
            self.cluster.report(&format!("{}{}", self.prefix, step.outcome()));
            *self.steps_on.entry(step.id().clone()).or_default() += 1;
            self.journal.made.push((step, result));
        }
        outcome
    }

    /// Transfers the fields of earlier tools to our field manager, and returns the step that is still to be made.
    fn after_takeover(&self, step: &Step) -> Result<Step, Error> {
        let Step::Apply { over: Some(live), takes_edits, .. } = step else { return Ok(step.clone()) };
        if Takeover::of(live, *takes_edits).is_none() {
            return Ok(step.clone());
        }
        let request = |step: &Step| {
            let live = step.object().unwrap_or(live);
            Request::patch(
                live,
                Takeover::of(live, *takes_edits).map(|takeover| takeover.patch(live)).unwrap_or_default(),
            )
        };
        let answer = self.cluster.send(request(step)).map(Vec::from_iter);
        Ok(self.resend_if_harmless(step, answer, request)?.pop().map_or_else(|| step.clone(), |taken| step.on(taken)))
    }

    /// Sends a step again if it was refused for a reason that does not affect the decision, such as a new status.
    fn resend_if_harmless(&self, step: &Step, mut answer: Answer, request: impl Fn(&Step) -> Request) -> Answer {
        let (start, mut resends, mut step) = (self.cluster.elapsed(), 0, step.clone());
        loop {
            match (&answer, step.object()) {
                (Err(Error::Guarded(_)), _)
                    if self.cluster.elapsed() < start + GUARD_LAG && !self.cluster.is_late() =>
                {
                    self.cluster.pause(start);
                }
                // A runner's status says whether it has a job.
                (Err(Error::Conflict(_)), Some(seen)) if resends < MOST_RESENDS && !seen.id.is(arc::RUNNER) => {
                    match self.cluster.get(Request::get(seen.kind(), &seen.id))? {
                        Some(now) if now.uid() == seen.uid() && now.content() == seen.content() => step = step.on(now),
                        _ => return answer,
                    }
                    resends += 1;
                }
                _ => return answer,
            }
            answer = self.cluster.send(request(&step)).map(Vec::from_iter);
        }
    }
}

fn is_creation(step: &Step) -> bool {
    matches!(step, Step::Apply { over: None, .. } | Step::Record(Request { verb: Verb::Create(_), .. }))
}

/// Whether an awaited object is unchanged for the purpose of the wait. A change of status counts only for a runner.
fn is_as_awaited(old: &Live, new: &Live) -> bool {
    if old.id.is(arc::RUNNER) {
        old.resource_version() == new.resource_version()
    } else {
        old.generation() == new.generation()
    }
}
