//! Listeners and runners that ARC replaces as soon as they exit. One look shows a new, healthy pod, and only several tell.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use runner_fleet_core::kubernetes::ObjectId;

use super::{Finding, Problem};
use crate::api::{Cluster, Error};
use crate::live::{EphemeralSet, Listener, Live, Runner};
use crate::snapshot::{Lives, RunnerState, Snapshot};
use crate::survey::{Survey, distinct};

/// ARC makes what it is asked for within this time. What comes later takes the place of something.
const REACTION: SignedDuration = SignedDuration::from_secs(3);
/// A replacement is watched until it is this old.
const PROVEN: SignedDuration = SignedDuration::from_secs(15);
const LONGEST_WATCH: Duration = Duration::from_secs(20);
/// One loss may be an eviction.
const TOO_MANY_LOSSES: u8 = 2;

/// The pods of one listener, or the runners of one ephemeral set.
#[derive(Default)]
struct Lineage {
    /// It starts anew when this changes: the owner's UID, and what it asks for.
    order: (String, i64),
    watched: HashSet<String>,
    /// Those that were there at a loss. If they go too, that has the same cause.
    excused: HashSet<String>,
    losses: u8,
    /// Whether the first that was seen had taken another's place.
    began_as_replacement: Option<bool>,
    last_loss: Option<Timestamp>,
    is_in_doubt: bool,
}

impl Lineage {
    /// `living` are those that the owner has now, and `asked` is when it last asked for any.
    fn note(&mut self, order: (&str, i64), asked: Option<Timestamp>, living: &[&Live], now: Timestamp) {
        if (self.order.0.as_str(), self.order.1) != order {
            *self = Self { order: (order.0.to_owned(), order.1), ..Self::default() };
        }
        let uids: HashSet<_> = living.iter().map(|object| object.uid().to_owned()).collect();
        if !self.watched.is_subset(&uids) {
            (self.losses, self.last_loss) = (self.losses.saturating_add(1), Some(now));
            self.excused.extend(self.watched.drain());
        }
        self.watched = &uids - &self.excused;
        let newest = living.iter().filter_map(|object| object.created()).max();
        let is_new = newest.is_some_and(|birth| now.duration_since(birth) < PROVEN);
        if let Some((birth, asked)) = newest.zip(asked) {
            self.began_as_replacement.get_or_insert(is_new && birth.duration_since(asked) > REACTION);
        }
        let awaits_next = newest.is_none() && self.last_loss.is_some_and(|loss| now.duration_since(loss) < PROVEN);
        self.is_in_doubt = self.total() > 0 && (is_new || awaits_next);
    }

    fn total(&self) -> u8 {
        self.losses.saturating_add(self.began_as_replacement.unwrap_or_default().into())
    }
}

#[derive(Default)]
pub struct Churn(HashMap<(ObjectId, Problem), Lineage>);

impl Churn {
    /// Goes on looking for some seconds, if `first` has a listener or a runner that has just taken another's place.
    pub fn watch(cluster: &Cluster<'_>, first: &Snapshot) -> Result<Self, Error> {
        let (mut churn, start) = (Self::default(), cluster.elapsed());
        churn.note(first, cluster.now());
        let homes = distinct(first.listeners().map(|listener| listener.id.namespace.clone()));
        loop {
            let namespaces = distinct(churn.in_doubt().map(|set| set.namespace.clone()));
            if namespaces.is_empty() || cluster.is_late() || cluster.elapsed() > start + LONGEST_WATCH {
                return Ok(churn);
            }
            cluster.sleep(Duration::from_secs(1));
            let mut survey = Survey::new(cluster);
            survey.list_families(&namespaces, &homes)?;
            churn.note(&survey.snapshot, cluster.now());
        }
    }

    pub fn note(&mut self, snapshot: &Snapshot, now: Timestamp) {
        // Nothing more is to be learnt of one whose owner has gone.
        for lineage in self.0.values_mut() {
            lineage.is_in_doubt = false;
        }
        for listener in snapshot.listeners().living() {
            self.note_listener(snapshot, listener, now);
        }
        let runners = snapshot.runners().by_set();
        for (set, ephemeral_sets) in snapshot.ephemeral_sets().living().by_set().0 {
            let runners = runners.of(&set);
            // A set that runs a job works, and its runners come and go for that reason.
            match ephemeral_sets[..] {
                [only] if !runners.iter().any(|runner| runner.got_job()) => {
                    self.note_runners(snapshot, set, only, runners, now);
                }
                _ => drop(self.0.remove(&(set, Problem::Crashing))),
            }
        }
    }

    fn note_listener(&mut self, snapshot: &Snapshot, listener: Listener<'_>, now: Timestamp) {
        let Some(set) = listener.set() else { return };
        let pod = snapshot.pod_of(&listener).map(|pod| pod.live);
        let order = (listener.uid(), listener.generation().unwrap_or(0));
        let lineage = self.0.entry((set, Problem::ListenerCrashing)).or_default();
        lineage.note(order, listener.last_written(&["f:spec"]), pod.as_slice(), now);
    }

    fn note_runners(
        &mut self,
        snapshot: &Snapshot,
        set: ObjectId,
        owner: EphemeralSet<'_>,
        runners: &[Runner<'_>],
        now: Timestamp,
    ) {
        let living = runners.iter().filter(|runner| snapshot.state_of(**runner) != RunnerState::Done);
        let living: Vec<_> = living.map(|runner| runner.live).collect();
        let lineage = self.0.entry((set, Problem::Crashing)).or_default();
        lineage.note((owner.uid(), owner.spec.replicas), owner.last_written(&["f:spec"]), &living, now);
    }

    /// The sets for which it is too early to say.
    pub fn in_doubt(&self) -> impl Iterator<Item = &ObjectId> {
        self.0.iter().filter(|(_, own)| own.is_in_doubt && own.total() < TOO_MANY_LOSSES).map(|((set, _), _)| set)
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |(problem, cause, cure): (Problem, &str, &str)| {
            let lost =
                self.0.iter().filter(|((_, own), lineage)| *own == problem && lineage.total() >= TOO_MANY_LOSSES);
            let sets: BTreeSet<_> = lost.map(|((set, _), _)| set.clone()).collect();
            let finding = problem.anywhere(cause, cure).stopping_service();
            (!sets.is_empty()).then(|| finding.concerning(sets.into_iter().collect()))
        };
        let of_listener = (
            Problem::ListenerCrashing,
            "its listener exits soon after each start; most often GitHub refuses its credentials, or cannot be reached",
            "read its log with `kubectl logs --follow`; behind a proxy, `noProxy` needs the API server's address; after a \
             change of the Secret, run `runner-fleet restart`",
        );
        let of_runner = (
            Problem::Crashing,
            "each runner exits before it has had a job; `run.sh` reports no error, even if GitHub cannot be reached",
            "read a runner's log with `kubectl logs --follow`; look at the proxy, the certificate and the command",
        );
        [of_listener, of_runner].into_iter().filter_map(finding).collect()
    }
}
