//! A server and a deadline. Every request goes through here, so each is tried again, and none outlasts the deadline.

use std::cell::Cell;
use std::time::Duration;

use jiff::Timestamp;
use runner_fleet_core::kubernetes::Kind;

use super::error::Error;
use super::request::Request;
use super::server::{Answer, Scope, Server};
use crate::live::Live;

/// Waiting ends at the deadline. Requests get this much longer, so that a run can still say where it stands.
const GRACE: Duration = Duration::from_secs(3);
/// The most requests in one batch. After a failure, at most this many have been sent in vain.
const BATCH: usize = 64;
/// How long a command without a deadline tries a request again.
const PATIENCE: Duration = Duration::from_secs(15);
/// The same for the first request. A server that has never answered is most likely the wrong one.
const FIRST_CONTACT: Duration = Duration::from_secs(5);
/// Like kubectl, a command follows this many of a server's `Retry-After`, however little patience it has.
const MOST_PAUSES: usize = 10;
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// When a command gives up, counted from its start.
#[derive(Clone, Copy)]
pub enum Deadline {
    /// The user has asked for it, so it always holds.
    Given(Duration),
    /// It does not run while a set has been deleted and is not made again.
    Default(Duration),
}

pub struct Cluster<'a> {
    server: Box<dyn Server + 'a>,
    deadline: Cell<Option<Deadline>>,
    /// Since when a default deadline has not been running.
    held_since: Cell<Option<Duration>>,
    /// How long one request is tried again. `None` means until the deadline.
    patience: Cell<Option<Duration>>,
    report: &'a dyn Fn(&str),
}

impl<'a> Cluster<'a> {
    /// `report` is told what is done, and what is being waited for.
    pub fn new(server: impl Server + 'a, deadline: Option<Deadline>, report: &'a dyn Fn(&str)) -> Self {
        let patience = Cell::new(deadline.is_none().then_some(PATIENCE));
        Self { server: Box::new(server), deadline: Cell::new(deadline), held_since: Cell::default(), patience, report }
    }

    fn deadline(&self) -> Option<Duration> {
        match self.deadline.get()? {
            Deadline::Given(time) => Some(time),
            Deadline::Default(time) => self.held_since.get().is_none().then_some(time),
        }
    }

    /// Stops the clock of a default deadline, or starts it again.
    pub(crate) fn hold_default_deadline(&self, is_held: bool) {
        let Some(Deadline::Default(time)) = self.deadline.get() else { return };
        let now = self.elapsed();
        let since = self.held_since.replace(is_held.then_some(now));
        self.deadline.set(Some(Deadline::Default(time + since.map_or(Duration::ZERO, |since| now - since))));
    }

    pub fn address(&self) -> &str {
        self.server.address()
    }

    /// Fails soon if there is no API server at that address.
    pub fn make_contact(&self) -> Result<(), Error> {
        // Each try gets the whole time. Otherwise the last one has none left, and its silence hides the real cause.
        let ask = |timeout: Duration| self.server.scope(Kind::NAMESPACE, timeout.min(self.elapsed() + FIRST_CONTACT));
        match self.persist(Some(FIRST_CONTACT), ask) {
            Ok(_) | Err(Error::Forbidden(_) | Error::NotServed { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn report(&self, line: &str) {
        (self.report)(line);
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.server.now()
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.server.elapsed()
    }

    pub(crate) fn is_late(&self) -> bool {
        self.deadline().is_some_and(|deadline| self.elapsed() >= deadline)
    }

    /// Sleeps before the next look. The longer ago `since` is, the longer it sleeps.
    pub(crate) fn pause(&self, since: Duration) {
        self.sleep((self.elapsed().saturating_sub(since) / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }

    pub(crate) fn sleep(&self, pause: Duration) {
        let left = self.deadline().map_or(pause, |deadline| deadline.saturating_sub(self.elapsed()));
        self.server.sleep(pause.min(left));
    }

    /// Repeats `attempt` while it fails for a temporary reason. `attempt` is given its time limit.
    fn persist<T>(
        &self,
        patience: Option<Duration>,
        mut attempt: impl FnMut(Duration) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (since, mut told, mut pauses_asked_for) = (self.elapsed(), String::new(), 0);
        let end = self.deadline().map_or(Duration::MAX, |deadline| deadline.saturating_add(GRACE));
        loop {
            if self.elapsed() >= end {
                return Err(Error::TimedOut("there was more to do than the time allowed".to_owned()));
            }
            let answer = attempt(end);
            let (error, cause, pause) = match &answer {
                Err(error @ Error::Temporary(cause)) => (error, cause, None),
                Err(error @ Error::Busy(cause, pause)) => (error, cause, *pause),
                _ => return answer,
            };
            let is_patient = pause.is_some() && pauses_asked_for < MOST_PAUSES;
            if !is_patient && patience.is_some_and(|patience| self.elapsed() >= since + patience) {
                return answer;
            } else if self.is_late() {
                return Err(Error::TimedOut(error.to_string()));
            } else if *cause != told {
                self.report(&format!("trying again: {cause}"));
                told.clone_from(cause);
            }
            match pause {
                Some(pause) => self.sleep(pause.max(SHORTEST_PAUSE)),
                None => self.pause(since),
            }
            pauses_asked_for += usize::from(pause.is_some());
        }
    }

    pub(crate) fn limit_patience(&self, patience: Duration) {
        self.patience.set(Some(patience));
    }

    pub(crate) fn scope(&self, kind: Kind<'_>) -> Result<Scope, Error> {
        self.persist(self.patience.get(), |limit| self.server.scope(kind, limit))
    }

    /// The answers in the order of the requests. After an error that [is fatal](Error::is_fatal), those that have no
    /// answer yet get that error.
    pub(crate) fn send_each(&self, requests: &[Request]) -> Vec<Answer> {
        let mut answers: Vec<Option<Answer>> = vec![None; requests.len()];
        let outcome = requests.chunks(BATCH).zip(answers.chunks_mut(BATCH)).try_for_each(|(requests, answers)| {
            self.persist(self.patience.get(), |limit| {
                let (open, places): (Vec<_>, Vec<_>) =
                    requests.iter().zip(answers.iter_mut()).filter(|(_, answer)| answer.is_none()).unzip();
                let mut failure = Ok(());
                for (place, answer) in places.into_iter().zip(self.server.send(&open, limit)) {
                    match answer {
                        Err(error) if error.is_fatal() => failure = Err(error),
                        answer => *place = Some(answer),
                    }
                }
                failure
            })
        });
        answers.into_iter().map(|answer| answer.unwrap_or_else(|| outcome.clone().map(|()| Vec::new()))).collect()
    }

    /// Sends one request, and returns the object that was read or written. A deletion returns `None`.
    pub(crate) fn send(&self, request: Request) -> Result<Option<Live>, Error> {
        self.send_each(&[request]).pop().transpose().map(|objects| objects.and_then(|mut objects| objects.pop()))
    }

    /// `None` only if the API server says that there is no such object.
    pub(crate) fn get(&self, request: Request) -> Result<Option<Live>, Error> {
        match self.send(request) {
            Err(Error::Gone(_)) => Ok(None),
            answer => answer,
        }
    }
}
