//! What a wait makes of one look: it is over, it repairs something, or it goes on.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use runner_fleet_core::arc::{self, key};
use runner_fleet_core::kubernetes::ObjectId;

use super::lack::{Families, Lack};
use super::{Aim, Wait};
use crate::doctor::{Finding, Problem};
use crate::executor::{Ending, Next};
use crate::live::Live;
use crate::snapshot::Snapshot;
use crate::step::{Journal, Step};
use crate::wording::some_of;

/// A set that looks ready has to stay so for this long, since the controller may be about to act.
const STEADY: Duration = Duration::from_secs(1);
/// The same while one of its pods is new. A listener whose credentials GitHub refuses runs for a moment too.
const PROBATION: Duration = Duration::from_secs(5);
/// A runner takes longer to hear that GitHub refuses it.
const RUNNERS_PROBATION: Duration = Duration::from_secs(10);
/// A pod that is older has shown that it works.
const YOUNG: SignedDuration = SignedDuration::from_mins(1);
/// A finding has to last this long before the run gives up on it, or repairs it.
const DOUBT: Duration = Duration::from_secs(3);
/// A ready controller takes up a set within this time.
const REACTION: Duration = Duration::from_secs(10);
/// Waiting does not help against these problems.
const FINAL: [Problem; 6] = [
    Problem::VersionMismatch,
    Problem::NoController,
    Problem::MissingSecret,
    Problem::MalformedSecret,
    Problem::MissingConfigMap,
    Problem::OutdatedRunner,
];
/// Waiting does not help against these either, once they are about objects that the controller has made since the
/// change.
const FINAL_IF_NEW: [Problem; 5] =
    [Problem::ListenerCrashing, Problem::FailedRunner, Problem::ImagePull, Problem::ContainerConfig, Problem::Crashing];

/// The time since which each state has been seen at every look.
#[derive(Default)]
pub struct Clocks {
    ready: Option<Duration>,
    findings: HashMap<(Problem, ObjectId), Duration>,
}

pub struct Look<'a> {
    pub wait: &'a Wait<'a>,
    pub snapshot: &'a Snapshot,
    pub findings: Vec<Finding>,
    /// Whether one of the sets has just lost a pod, and may lose the next.
    pub is_in_doubt: bool,
    /// Since the wait began.
    pub time: Duration,
    pub now: Timestamp,
}

impl Look<'_> {
    pub fn next(&self, journal: &Journal, clocks: &mut Clocks) -> Next<Ending> {
        let finish = |is_finished, text| Next::Finish(Vec::new(), Ending { is_finished, text });
        if let Some(why) = self.blind_spot() {
            return finish(self.wait.aim != Aim::Runners, format!("Whether the sets serve is not known: {why}.\n"));
        }
        let lacks = self.lacks();
        let seen =
            self.findings.iter().flat_map(|finding| finding.objects.iter().map(|id| (finding.problem, id.clone())));
        clocks.findings = seen.map(|key| (key.clone(), *clocks.findings.get(&key).unwrap_or(&self.time))).collect();
        let has_lasted = |finding: &Finding, id: &ObjectId| {
            clocks.findings.get(&(finding.problem, id.clone())).is_some_and(|since| self.time >= *since + DOUBT)
        };
        let repairs = self.repairs(journal, has_lasted);
        if !repairs.is_empty() {
            *clocks = Clocks::default();
            return Next::Do(repairs, None);
        }
        let is_awaited = |(id, lack): &(&&ObjectId, &Lack)| !self.is_left_to_itself(id, **lack);
        let Some((first, lack)) = lacks.iter().find(is_awaited) else {
            let is_repairing = self.findings.iter().any(|finding| finding.repair_of_listener().is_some());
            if is_repairing
                || self.is_in_doubt
                || self.time < *clocks.ready.get_or_insert(self.time) + self.time_to_stay_ready()
            {
                return self.waiting("waiting to see that the sets stay ready", &lacks);
            }
            let text = match (lacks.is_empty(), self.wait.aim) {
                (true, Aim::Runners) => format!("Sets that are ready: {}.\n", self.wait.sets.len()),
                (true, _) => format!("Sets whose listener runs: {}.\n", self.wait.sets.len()),
                (false, _) => self.report(&lacks),
            };
            return finish(true, text);
        };
        clocks.ready = None;
        let is_final = |finding: &Finding, id: &ObjectId, lack: Lack| {
            let is_final =
                FINAL.contains(&finding.problem) || lack > Lack::Update && FINAL_IF_NEW.contains(&finding.problem);
            is_final
                && finding.is_fault
                && has_lasted(finding, id)
                && !self.is_about_to_be_revived(finding, id, journal)
        };
        let is_hopeless = |(id, lack): (&&ObjectId, &Lack)| {
            *lack == Lack::Existence
                || self.wait.hopeless.contains(id)
                || self.findings.iter().any(|finding| is_final(finding, id, *lack))
        };
        if lacks.iter().any(is_hopeless) {
            return finish(false, format!("Stopped, since waiting cannot help. {}", self.report(&lacks)));
        }
        self.waiting(&format!("waiting until the sets serve: {first} {lack}; sets left: {}", lacks.len()), &lacks)
    }

    fn time_to_stay_ready(&self) -> Duration {
        let has_young_pod = |owner: &Live| {
            let birth = self.snapshot.pod_of(owner).and_then(|pod| pod.created());
            owner.set().is_some_and(|set| self.wait.sets.contains(&set))
                && birth.is_some_and(|birth| self.now.duration_since(birth) < YOUNG)
        };
        let mut idle = self.snapshot.runners().filter(|runner| !runner.got_job() && self.wait.aim == Aim::Runners);
        if idle.any(|runner| has_young_pod(&runner)) {
            RUNNERS_PROBATION
        } else if self.snapshot.of(arc::LISTENER).any(has_young_pod) {
            PROBATION
        } else {
            STEADY
        }
    }

    fn blind_spot(&self) -> Option<String> {
        let kinds = [arc::SET, arc::EPHEMERAL_SET, arc::RUNNER];
        let of_sets = self.wait.sets.iter().find_map(|set| self.snapshot.blind_spot(&kinds, &set.namespace));
        let mut hidden = self.snapshot.forbidden().filter(|(kind, _)| **kind == arc::LISTENER.group_kind());
        let hidden = hidden.next().filter(|_| self.snapshot.listeners().next().is_none());
        of_sets.or_else(|| self.snapshot.blind_spot(&[arc::LISTENER], hidden?.1))
    }

    fn lacks(&self) -> BTreeMap<&ObjectId, Lack> {
        let families = Families::of(self.snapshot);
        let has = |id, problem| {
            self.findings.iter().any(|finding| finding.problem == problem && finding.objects.contains(id))
        };
        let crashes = [(Problem::ListenerCrashing, Lack::ListenerPod), (Problem::Crashing, Lack::Runners)];
        let lack_of =
            |id| families.lack(id).or_else(|| crashes.into_iter().find_map(|(own, lack)| has(id, own).then_some(lack)));
        let lacks = self.wait.sets.iter().filter_map(|id| Some((id, lack_of(id)?)));
        lacks.filter(|(_, lack)| *lack != Lack::Runners || self.wait.aim == Aim::Runners).collect()
    }

    /// The repairs to make now. An Outdated set is revived only once, because GitHub would refuse its runner again.
    fn repairs(&self, journal: &Journal, has_lasted: impl Fn(&Finding, &ObjectId) -> bool) -> Vec<Step> {
        let due = self.findings.iter().filter(|finding| finding.objects.iter().all(|id| has_lasted(finding, id)));
        let is_new = |step: &&Step| !step.id().is(arc::SET) || !has_patched(journal, step.id());
        due.filter_map(Finding::repair_of_listener).filter(is_new).cloned().collect()
    }

    /// An outdated set can be revived only when the controller has cleared it out.
    fn is_about_to_be_revived(&self, finding: &Finding, set: &ObjectId, journal: &Journal) -> bool {
        let is_clearing = self
            .snapshot
            .ephemeral_sets()
            .any(|ephemeral| ephemeral.is_terminating() && ephemeral.set().as_ref() == Some(set));
        finding.problem == Problem::OutdatedRunner && is_clearing && !has_patched(journal, set)
    }

    fn waits_for_jobs(&self, set: &ObjectId) -> bool {
        let is_withheld =
            |finding: &&Finding| finding.problem == Problem::ListenerWithheld && finding.repair_of_listener().is_none();
        self.findings.iter().filter(is_withheld).any(|finding| finding.objects.contains(set))
    }

    /// Whether the command has no reason to wait for a set that does not serve.
    fn is_left_to_itself(&self, id: &ObjectId, lack: Lack) -> bool {
        // It did not serve before either, so the command has taken nothing from it.
        let was_never_taken_up = || {
            let has_finalizer = |set: &Live| set.finalizers().any(|finalizer| key::FINALIZERS.contains(&finalizer));
            lack <= Lack::Listener
                && self.time >= REACTION
                && self.snapshot.get(id).is_some_and(|set| !has_finalizer(set))
        };
        match self.wait.aim {
            Aim::ListenerToCome => self.waits_for_jobs(id) || was_never_taken_up(),
            Aim::Listener => was_never_taken_up(),
            Aim::Runners => false,
        }
    }

    fn waiting(&self, progress: &str, lacks: &BTreeMap<&ObjectId, Lack>) -> Next<Ending> {
        let if_late = if lacks.is_empty() && self.is_in_doubt {
            Ending::unfinished("Timed out. A listener or a runner has just been replaced, and may be crashing.\n")
        } else if lacks.is_empty() {
            Ending::finished("")
        } else {
            Ending::unfinished(format!("Timed out. {}", self.report(lacks)))
        };
        // A job may take hours, so then only its runner is read.
        let only_jobs = lacks.keys().all(|id| self.waits_for_jobs(id));
        let job = self
            .snapshot
            .busy_runners()
            .find(|runner| only_jobs && runner.set().is_some_and(|set| lacks.contains_key(&set)));
        Next::Wait {
            progress: progress.to_owned(),
            awaited: job.map(|runner| runner.live.clone()).into_iter().collect(),
            if_late,
        }
    }

    /// What the sets lack, and the findings that `status` would give.
    fn report(&self, lacks: &BTreeMap<&ObjectId, Lack>) -> String {
        let mut text = "These do not serve:\n".to_owned();
        for lack in lacks.values().collect::<BTreeSet<_>>() {
            let sets = some_of(lacks.iter().filter(|(_, own)| *own == lack).map(|(id, _)| *id));
            text += &format!("  {} {lack}\n", sets.unwrap_or_default());
        }
        self.findings.iter().fold(text, |text, finding| format!("{text}\n{finding}"))
    }
}

fn has_patched(journal: &Journal, set: &ObjectId) -> bool {
    journal.made.iter().any(|(step, _)| step.id() == set)
}
