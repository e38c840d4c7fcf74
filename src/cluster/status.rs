//! Each set with its listener and runners, from read rights alone and no Secret.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::doctor::{self, Finding};
use super::live::{Listener, Live, Runner, Set};
use super::selection;
use super::snapshot::{RunnerState, Snapshot, by_set, forbidden_to_list};
use super::survey::Survey;
use crate::diagnostic::redact;
use crate::kubernetes::{GroupKind, Kind, ObjectId};
use crate::{arc, inspect};

pub struct Status {
    sets: Vec<SetStatus>,
    findings: Vec<Finding>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct SetStatus {
    namespace: String,
    name: String,
    runs_on: String,
    listener: &'static str,
    min_runners: i64,
    max_runners: Option<i64>,
    pending: usize,
    idle: usize,
    busy: usize,
    failed: usize,
    findings: Vec<&'static str>,
}

/// Of the sets of `desired`; without it, of the whole cluster.
pub fn read(cluster: &Cluster<'_>, desired: Option<&Desired>) -> Result<Status, Error> {
    let mut survey = Survey::new(cluster);
    survey.list_workloads(&selection::namespaces(desired))?;
    let wanted = desired.map(|desired| BTreeSet::from_iter(desired.sets().map(|set| set.id.clone())));
    let homes =
        wanted.as_ref().map_or([""].into(), |sets| BTreeSet::from_iter(sets.iter().map(|id| id.namespace.as_str())));
    if let Some(why) = homes.iter().find_map(|home| survey.snapshot.blind_spot(&[arc::SET, arc::RUNNER], home)) {
        return Err(Error::Forbidden(why));
    }
    selection::require_environment(&mut survey, desired)?;
    Ok(Status::of(&survey.snapshot, wanted.as_ref(), cluster.now()))
}

impl Status {
    fn of(snapshot: &Snapshot, wanted: Option<&BTreeSet<ObjectId>>, now: Timestamp) -> Self {
        let is_wanted = |id: &ObjectId| !id.is(arc::SET) || wanted.is_none_or(|wanted| wanted.contains(id));
        let mut findings = doctor::examine_queues(snapshot, now);
        findings.retain(|finding| finding.objects.is_empty() || finding.objects.iter().any(is_wanted));
        for finding in &mut findings {
            finding.objects.retain(is_wanted);
        }
        let absent = wanted.into_iter().flatten().filter(|id| snapshot.get(id).is_none());
        let absent = Vec::from_iter(absent.cloned());
        if !absent.is_empty() {
            let finding =
                Finding::new("not-applied", None, "the fleet has it, and the cluster does not", "apply the fleet");
            findings.push(finding.concerning(absent));
        }
        let is_unseen = |(kind, namespace): &(&GroupKind, &str)| {
            !namespace.is_empty() || wanted.is_none() || **kind != Kind::DEPLOYMENT.group_kind()
        };
        findings.extend(snapshot.forbidden().filter(is_unseen).map(|(kind, namespace)| {
            let cause = format!("{}, so what depends on them is not shown", forbidden_to_list(&kind.name, namespace));
            Finding::new("missing-right", None, cause, "grant that right, or use another `--context`")
        }));
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for finding in &findings {
            for id in &finding.objects {
                names.entry(id).or_default().push(finding.name);
            }
        }
        let (mut listeners, mut runners) = (by_set(snapshot.listeners()), by_set(snapshot.runners()));
        let row = |set: Set<'_>| {
            let (listeners, runners) = (listeners.remove(&set.id), runners.remove(&set.id));
            SetStatus {
                findings: names.remove(&set.id).unwrap_or_default(),
                ..SetStatus::of(snapshot, set, &listeners.unwrap_or_default(), &runners.unwrap_or_default())
            }
        };
        let sets = snapshot.sets().filter(|set| is_wanted(&set.id)).map(row).collect();
        Self { sets, findings }
    }

    pub fn text(&self) -> String {
        let headings = ["SET", "RUNS-ON", "LISTENER", "MIN", "MAX", "PENDING", "IDLE", "BUSY", "FAILED", "FINDINGS"];
        let row = |set: &SetStatus| {
            let most = set.max_runners.map_or("unlimited".to_owned(), |most| most.to_string());
            let names = [format!("{}/{}", set.namespace, set.name), set.runs_on.clone(), set.listener.to_owned()];
            let counts = [set.pending, set.idle, set.busy, set.failed].map(|count| count.to_string());
            [&names[..], &[set.min_runners.to_string(), most], &counts, &[set.findings.join(", ")]].concat()
        };
        let rows: Vec<_> =
            [headings.map(str::to_owned).to_vec()].into_iter().chain(self.sets.iter().map(row)).collect();
        let table = if self.sets.is_empty() { "There are no sets.\n".to_owned() } else { inspect::table(&rows) };
        self.findings.iter().fold(table, |text, finding| format!("{text}\n{finding}"))
    }

    pub fn json(&self) -> Json {
        let object = |id: &ObjectId| json!({"kind": *id.kind, "namespace": *id.namespace, "name": *id.name});
        let finding = |finding: &Finding| {
            let objects = Json::from_iter(finding.objects.iter().map(object));
            let (cause, cure) = (redact(&finding.cause), redact(&finding.cure));
            json!({"name": finding.name, "objects": objects, "cause": cause, "cure": cure})
        };
        json!({"sets": self.sets, "findings": Json::from_iter(self.findings.iter().map(finding))})
    }
}

impl SetStatus {
    fn of(snapshot: &Snapshot, set: Set<'_>, listeners: &[Listener<'_>], runners: &[Runner<'_>]) -> Self {
        let is_up = |owner: &Live| snapshot.pod_of(owner).is_some_and(doctor::is_running);
        let listener = match listeners.first() {
            _ if set.is_terminating() => "deleting",
            _ if listeners.iter().any(|listener| is_up(listener)) => "running",
            Some(listener) if snapshot.sees(Kind::POD, &listener.id.namespace) => "down",
            None if !snapshot.forbidden().any(|(kind, _)| *kind == arc::LISTENER.group_kind()) => "none",
            _ => "unknown",
        };
        let mut status = Self {
            namespace: set.id.namespace.to_string(),
            name: set.id.name.to_string(),
            runs_on: arc::runs_on(set.tree()).to_owned(),
            listener,
            min_runners: set.spec.min_runners.unwrap_or(0),
            max_runners: set.spec.max_runners,
            ..Self::default()
        };
        for runner in runners {
            // Its own word counts where its pod cannot be seen.
            let is_ready = is_up(runner) || snapshot.pod_of(runner).is_none() && runner.status.ready;
            match snapshot.state_of(*runner) {
                RunnerState::Failed => status.failed += 1,
                RunnerState::Busy => status.busy += 1,
                RunnerState::Free if is_ready => status.idle += 1,
                RunnerState::Free => status.pending += 1,
                RunnerState::Done => {}
            }
        }
        status
    }
}
