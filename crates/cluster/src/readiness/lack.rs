//! What a set lacks to be ready. What the controller made before the last change does not count.

use std::fmt;

use runner_fleet_core::arc::{self, Feature, Version, key};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::Node;

use crate::difference::has_all_of;
use crate::doctor;
use crate::live::{EphemeralSet, Listener, Runner, Set};
use crate::snapshot::{BySet, Lives, RunnerState, Snapshot};

/// What a set is still waiting for, in the order in which it gets each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Existence,
    Registration,
    Listener,
    /// The controller has not acted on the change yet.
    Update,
    ListenerPod,
    Runners,
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Existence => "has been deleted",
            Self::Registration => "is not registered",
            Self::Listener => "has no listener",
            Self::Update => "still has what was made before the change",
            Self::ListenerPod => "has no running listener",
            Self::Runners => "has fewer ready runners than its minimum",
        })
    }
}

/// A snapshot, with what the controller has made sorted by set.
pub struct Families<'a> {
    snapshot: &'a Snapshot,
    listeners: BySet<Listener<'a>>,
    ephemeral_sets: BySet<EphemeralSet<'a>>,
    runners: BySet<Runner<'a>>,
}

impl<'a> Families<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            listeners: snapshot.listeners().living().by_set(),
            ephemeral_sets: snapshot.ephemeral_sets().living().by_set(),
            runners: snapshot.runners().living().by_set(),
        }
    }

    /// The first thing that the set lacks.
    pub fn lack(&self, id: &ObjectId) -> Option<Lack> {
        let Some(set) = self.snapshot.get(id).filter(|set| !set.is_terminating()).and_then(|set| set.as_set()) else {
            return Some(Lack::Existence);
        };
        let ephemeral_sets = self.ephemeral_sets.of(id);
        let listeners = self.listeners.of(id);
        let is_in_place =
            Version::parse(set.label(key::VERSION)).is_some_and(|version| version.has(Feature::OneEphemeralSet));
        let is_current = |listener: &&Listener<'_>| {
            let has_target = |target: ObjectId| matches!(ephemeral_sets, [only] if only.id == target);
            is_made_for(**listener, set, is_in_place) && listener.target().is_none_or(has_target)
        };
        let wanted_pod = set.fields().pod().spec().0;
        let is_behind = |ephemeral: &EphemeralSet<'_>| is_in_place && !has_all_of(wanted_pod, runner_pod(*ephemeral));
        let listener = match listeners.iter().filter(is_current).max_by_key(|listener| listener.created()) {
            _ if !set.is_registered() => return Some(Lack::Registration),
            None if listeners.is_empty() => return Some(Lack::Listener),
            Some(listener) if !ephemeral_sets.iter().any(is_behind) => listener,
            _ => return Some(Lack::Update),
        };
        let is_up = self.snapshot.pod_of(listener).is_some_and(|pod| !pod.is_terminating() && doctor::is_running(pod));
        if !is_up && self.snapshot.sees(Kind::POD, &listener.id.namespace) {
            return Some(Lack::ListenerPod);
        }
        let counts = |runner: &&Runner<'_>| {
            let owner = runner
                .owner(arc::EPHEMERAL_SET)
                .map(|name| ephemeral_sets.iter().find(|ephemeral| ephemeral.id.name == name));
            let is_old = |ephemeral: &EphemeralSet<'_>| is_in_place && runner.pod_spec().0 != runner_pod(*ephemeral);
            match (self.snapshot.state_of(**runner), owner) {
                (_, Some(None)) | (RunnerState::Done | RunnerState::Failed, _) => false,
                (RunnerState::Busy, _) => true,
                (RunnerState::Free, _) => {
                    doctor::is_ready(self.snapshot, **runner) && !owner.flatten().is_some_and(is_old)
                }
            }
        };
        let ready = self.runners.of(id).iter().filter(counts).count();
        usize::try_from(set.min_runners().unwrap_or(0)).is_ok_and(|least| ready < least).then_some(Lack::Runners)
    }
}

fn runner_pod(ephemeral_set: EphemeralSet<'_>) -> &Node {
    &ephemeral_set.live.tree()["spec"]["ephemeralRunnerSpec"]["spec"]
}

/// Before 0.15 a listener has its set's hash. In any version it has a copy of the set's bounds and connection.
fn is_made_for(listener: Listener<'_>, set: Set<'_>, is_in_place: bool) -> bool {
    let hash = listener.annotation(key::VALUES_HASH);
    let is_copied = |field: &str| {
        let (own, wanted) = (&listener.tree()["spec"][field], &set.tree()["spec"][field]);
        own.is_null() || wanted.is_null() || own == wanted
    };
    (is_in_place || hash.is_empty() || hash == set.annotation(key::VALUES_HASH))
        && ["minRunners", "maxRunners", "githubConfigSecret", "githubConfigUrl"].into_iter().all(is_copied)
        && listener.pinned_image().zip(set.pinned_listener_image()).is_none_or(|(own, wanted)| own == wanted)
}
