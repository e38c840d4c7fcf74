//! Waits until sets serve, after an apply or a restart. On the way it repairs the listeners that ARC leaves dead.

mod lack;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use super::api::{Cluster, Error, Request};
use super::desired::{Desired, Manifest};
use super::doctor::{self, Finding};
use super::executor::{Ending, Executor, Next};
use super::live::Live;
use super::selection;
use super::snapshot::Snapshot;
use super::step::{Journal, Step};
use super::survey::Survey;
use super::wording::some_of;
use crate::arc::{self, key};
use crate::kubernetes::{Kind, ObjectId};
use crate::references::{self, Purpose};
use lack::{Families, Lack};

/// A set that looks ready has to stay so for this long, since the controller may be about to act.
const STEADY: Duration = Duration::from_secs(1);
/// A finding has to last this long before the run gives up on it, or repairs it.
const DOUBT: Duration = Duration::from_secs(3);
/// A ready controller takes up a set within this time.
const REACTION: Duration = Duration::from_secs(10);
/// No waiting helps against these findings.
const FINAL: [&str; 6] =
    ["version-mismatch", "no-controller", "missing-secret", "malformed-secret", "missing-config-map", doctor::OUTDATED];
/// Nor against these, once they are about what the controller has made since the change.
const FINAL_IF_NEW: [&str; 5] = ["listener-crashing", "failed-runner", "image-pull", "container-config", "crashing"];

/// When a set counts as serving.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// It has its listener, or gets it when its running jobs have ended.
    ListenerToCome,
    Listener,
    /// It also has its minimum of ready runners.
    Runners,
}

pub struct Wait<'a> {
    pub desired: &'a Desired,
    pub sets: &'a BTreeSet<ObjectId>,
    pub aim: Aim,
    /// Those that the preflight has found unable to work.
    pub hopeless: &'a BTreeSet<ObjectId>,
}

/// Since when something has been seen without a break.
#[derive(Default)]
struct Clocks {
    ready: Option<Duration>,
    findings: HashMap<(&'static str, ObjectId), Duration>,
}

impl Wait<'_> {
    /// The text of the ending follows `done`, which tells what the command did before.
    pub fn run(&self, cluster: &Cluster<'_>, done: &str) -> Result<Ending, Error> {
        let (start, mut clocks) = (cluster.elapsed(), Clocks::default());
        let ending = Executor::new(cluster).with_prefix("fixed: ").run(|journal| {
            let mut survey = Survey::new(cluster);
            survey.list_workloads(&selection::namespaces(Some(self.desired)))?;
            survey.find_if_allowed(&self.secrets(&survey.snapshot))?;
            let findings = doctor::examine_queues(&survey.snapshot, cluster.now());
            let findings = Vec::from_iter(findings.into_iter().filter_map(|own| own.narrowed_to(self.sets)));
            let look = Look { wait: self, snapshot: &survey.snapshot, findings, time: cluster.elapsed() - start };
            Ok(look.next(journal, &mut clocks))
        })?;
        Ok(Ending { text: format!("{done}{}", ending.text), ..ending })
    }

    /// Requests for the metadata of the sets' credentials, but for those that an operator is yet to make.
    fn secrets(&self, snapshot: &Snapshot) -> Vec<Request> {
        let ordered = BTreeSet::from_iter(self.desired.objects.values().filter_map(Manifest::ordered_secret));
        let named = self.sets.iter().filter_map(|id| snapshot.get(id)).flat_map(|set| references::of(set.tree()));
        let secrets = named.filter(|(id, why)| *why == Purpose::Connection && id.is(Kind::SECRET)).map(|(id, _)| id);
        BTreeSet::from_iter(secrets).difference(&ordered).map(|id| Request::get(Kind::SECRET, id)).collect()
    }
}

struct Look<'a> {
    wait: &'a Wait<'a>,
    snapshot: &'a Snapshot,
    findings: Vec<Finding>,
    /// Since the wait began.
    time: Duration,
}

impl Look<'_> {
    fn next(&self, journal: &Journal, clocks: &mut Clocks) -> Next<Ending> {
        let finish = |is_finished, text| Next::Finish(Vec::new(), Ending { is_finished, text });
        if let Some(why) = self.blind_spot() {
            return finish(self.wait.aim != Aim::Runners, format!("Whether the sets serve is not known: {why}.\n"));
        }
        let lacks = self.lacks();
        let seen = self.findings.iter().flat_map(|own| own.objects.iter().map(|id| (own.name, id.clone())));
        clocks.findings = seen.map(|key| (key.clone(), *clocks.findings.get(&key).unwrap_or(&self.time))).collect();
        let has_lasted = |finding: &Finding, id: &ObjectId| {
            clocks.findings.get(&(finding.name, id.clone())).is_some_and(|since| self.time >= *since + DOUBT)
        };
        let repairs = self.repairs(journal, has_lasted);
        if !repairs.is_empty() {
            *clocks = Clocks::default();
            return Next::Do(repairs, None);
        }
        let is_awaited = |(id, lack): &(&&ObjectId, &Lack)| !self.is_left_to_itself(id, **lack);
        let Some((first, lack)) = lacks.iter().find(is_awaited) else {
            let is_repairing = self.findings.iter().any(|finding| finding.repair_of_listener().is_some());
            if is_repairing || self.time < *clocks.ready.get_or_insert(self.time) + STEADY {
                return self.waiting("waiting to see that the sets stay ready", &lacks);
            }
            let text = match (lacks.is_empty(), self.wait.aim) {
                (true, Aim::Runners) => format!("Sets that are ready: {}.\n", self.wait.sets.len()),
                (true, _) => format!("Sets whose listener runs: {}.\n", self.wait.sets.len()),
                (false, _) => self.account(&lacks),
            };
            return finish(true, text);
        };
        clocks.ready = None;
        let is_final = |finding: &Finding, id: &ObjectId, lack: Lack| {
            let is_final = FINAL.contains(&finding.name) || lack > Lack::Update && FINAL_IF_NEW.contains(&finding.name);
            is_final && has_lasted(finding, id) && !self.is_about_to_be_revived(finding, id, journal)
        };
        let is_hopeless = |(id, lack): (&&ObjectId, &Lack)| {
            *lack == Lack::Existence
                || self.wait.hopeless.contains(id)
                || self.findings.iter().any(|finding| is_final(finding, id, *lack))
        };
        if lacks.iter().any(is_hopeless) {
            return finish(false, format!("Stopped, since waiting cannot help. {}", self.account(&lacks)));
        }
        self.waiting(&format!("waiting until the sets serve: {first} {lack}; sets left: {}", lacks.len()), &lacks)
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
        let lacks = self.wait.sets.iter().filter_map(|id| Some((id, families.lack(id)?)));
        lacks.filter(|(_, lack)| *lack != Lack::Runners || self.wait.aim == Aim::Runners).collect()
    }

    /// A set is revived once: if GitHub refuses its runner again, it would again.
    fn repairs(&self, journal: &Journal, has_lasted: impl Fn(&Finding, &ObjectId) -> bool) -> Vec<Step> {
        let due = self.findings.iter().filter(|finding| finding.objects.iter().all(|id| has_lasted(finding, id)));
        let is_new = |step: &&Step| !step.id().is(arc::SET) || !has_patched(journal, step.id());
        due.filter_map(Finding::repair_of_listener).filter(is_new).cloned().collect()
    }

    /// An outdated set can be revived only when the controller has cleared it out.
    fn is_about_to_be_revived(&self, finding: &Finding, set: &ObjectId, journal: &Journal) -> bool {
        let is_clearing =
            self.snapshot.ephemeral_sets().any(|own| own.is_terminating() && own.set().as_ref() == Some(set));
        finding.name == doctor::OUTDATED && is_clearing && !has_patched(journal, set)
    }

    /// Whether the command has no reason to wait for a set that does not serve.
    fn is_left_to_itself(&self, id: &ObjectId, lack: Lack) -> bool {
        let waits_for_jobs = |finding: &Finding| {
            finding.name == doctor::WITHHELD && finding.repair_of_listener().is_none() && finding.objects.contains(id)
        };
        // It did not serve before either, so the command has taken nothing from it.
        let was_never_taken_up = || {
            let has_finalizer = |set: &Live| set.finalizers().any(|own| key::FINALIZERS.contains(&own));
            lack <= Lack::Listener
                && self.time >= REACTION
                && self.snapshot.get(id).is_some_and(|set| !has_finalizer(set))
        };
        match self.wait.aim {
            Aim::ListenerToCome => self.findings.iter().any(waits_for_jobs) || was_never_taken_up(),
            Aim::Listener => was_never_taken_up(),
            Aim::Runners => false,
        }
    }

    fn waiting(&self, progress: &str, lacks: &BTreeMap<&ObjectId, Lack>) -> Next<Ending> {
        let if_late = match lacks.is_empty() {
            true => Ending { is_finished: true, text: String::new() },
            false => Ending { is_finished: false, text: format!("Timed out. {}", self.account(lacks)) },
        };
        Next::Wait { progress: progress.to_owned(), awaited: Vec::new(), if_late }
    }

    /// What the sets lack, and the findings that `status` would give.
    fn account(&self, lacks: &BTreeMap<&ObjectId, Lack>) -> String {
        let mut text = "These do not serve:\n".to_owned();
        for lack in BTreeSet::from_iter(lacks.values()) {
            let sets = some_of(lacks.iter().filter(|(_, own)| *own == lack).map(|(id, _)| *id));
            text += &format!("  {} {lack}\n", sets.unwrap_or_default());
        }
        self.findings.iter().fold(text, |text, finding| format!("{text}\n{finding}"))
    }
}

fn has_patched(journal: &Journal, set: &ObjectId) -> bool {
    journal.made.iter().any(|(step, _)| step.id() == set)
}
