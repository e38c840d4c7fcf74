//! Each set with its listener and runners, from read rights alone and no Secret.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::client::Cluster;
use super::doctor::{self, Finding};
use super::error::Error;
use super::live::Live;
use super::snapshot::{Snapshot, forbidden_to_list};
use super::survey::{EVERYWHERE, Survey, namespaces_of};
use crate::diagnostic::redact;
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::Fleet;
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

/// Of the sets of `fleets`; with none, of the whole cluster.
pub fn read(cluster: &Cluster, fleets: &[Fleet]) -> Result<Status, Error> {
    let namespaces = if fleets.is_empty() { EVERYWHERE.to_vec() } else { namespaces_of(fleets) };
    let mut survey = Survey::new(cluster);
    survey.list_workloads(&namespaces)?;
    let runners = fleets.iter().flat_map(|fleet| &fleet.runners);
    let wanted: BTreeSet<_> = runners.map(|runner| arc::SET.id(&runner.namespace, &runner.name)).collect();
    let homes: BTreeSet<_> =
        if fleets.is_empty() { [""].into() } else { wanted.iter().map(|id| id.namespace.as_str()).collect() };
    match homes.iter().find_map(|home| survey.snapshot.blind_spot(&[arc::SET, arc::RUNNER], home)) {
        Some(why) => Err(Error::Forbidden(why)),
        None => Ok(Status::of(&survey.snapshot, (!fleets.is_empty()).then_some(&wanted), Timestamp::now())),
    }
}

impl Status {
    fn of(snapshot: &Snapshot, wanted: Option<&BTreeSet<ObjectId>>, now: Timestamp) -> Self {
        let is_wanted = |id: &ObjectId| !id.is(arc::SET) || wanted.is_none_or(|wanted| wanted.contains(id));
        let mut findings = doctor::examine_queues(snapshot, now);
        findings.retain(|finding| finding.objects.is_empty() || finding.objects.iter().any(is_wanted));
        findings.iter_mut().for_each(|finding| finding.objects.retain(is_wanted));
        let absent = wanted.into_iter().flatten().filter(|id| snapshot.get(id).is_none());
        let absent = Vec::from_iter(absent.cloned());
        if !absent.is_empty() {
            let finding =
                Finding::new("not-applied", None, "the fleet has it, and the cluster does not", "apply the fleet");
            findings.push(finding.concerning(absent));
        }
        let is_unseen = |(kind, namespace): &&super::snapshot::Place| {
            !namespace.is_empty() || wanted.is_none() || kind != Kind::DEPLOYMENT.name
        };
        findings.extend(snapshot.forbidden.iter().filter(is_unseen).map(|(kind, namespace)| {
            let cause = format!("{}, so what depends on them is not shown", forbidden_to_list(kind, namespace));
            Finding::new("missing-right", None, cause, "grant that right, or use another `--context`")
        }));
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for finding in &findings {
            finding.objects.iter().for_each(|id| names.entry(id).or_default().push(finding.name));
        }
        let (listeners, runners) = (snapshot.by_set(arc::LISTENER), snapshot.by_set(arc::RUNNER));
        let row = |set: &Live| {
            let [listeners, runners] =
                [&listeners, &runners].map(|all| all.get(&set.id).map_or(&[][..], Vec::as_slice));
            SetStatus {
                findings: names.remove(&set.id).unwrap_or_default(),
                ..SetStatus::of(snapshot, set, listeners, runners)
            }
        };
        let sets = snapshot.of(arc::SET).filter(|set| is_wanted(&set.id)).map(row).collect();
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
    fn of(snapshot: &Snapshot, set: &Live, listeners: &[&Live], runners: &[&Live]) -> Self {
        let is_up = |owner: &Live| snapshot.pod_of(owner).is_some_and(doctor::is_running);
        let listener = match listeners.first() {
            _ if set.is_terminating() => "deleting",
            _ if listeners.iter().any(|listener| is_up(listener)) => "running",
            Some(listener) if snapshot.sees(Kind::POD, &listener.id.namespace) => "down",
            None if !snapshot.forbidden.iter().any(|(kind, _)| kind == arc::LISTENER.name) => "none",
            _ => "unknown",
        };
        let mut status = Self {
            namespace: set.id.namespace.to_string(),
            name: set.id.name.to_string(),
            runs_on: arc::runs_on(set).to_owned(),
            listener,
            min_runners: set["spec"]["minRunners"].as_int().unwrap_or(0),
            max_runners: set["spec"]["maxRunners"].as_int(),
            ..Self::default()
        };
        for runner in runners {
            match runner["status"]["phase"].text() {
                "Failed" | "Outdated" => status.failed += 1,
                "Succeeded" => {}
                _ if runner.has_job() => status.busy += 1,
                _ if runner.is_terminating() => {}
                // Its own word counts where its pod cannot be seen.
                _ if is_up(runner) || snapshot.pod_of(runner).is_none() && runner["status"]["ready"].is_true() => {
                    status.idle += 1
                }
                _ => status.pending += 1,
            }
        }
        status
    }
}
