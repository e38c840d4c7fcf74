//! Each set with its listener and runners, from read rights alone and no Secret's values.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use runner_fleet_core::diagnostic::redact;
use runner_fleet_core::kubernetes::{GroupKind, Kind, ObjectId};
use runner_fleet_core::{arc, inspect};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::api::{Cluster, Error, Request};
use super::desired::Desired;
use super::doctor::{self, Finding, Problem};
use super::live::{Listener, Live, Runner, Set};
use super::ownership::Owner;
use super::selection;
use super::snapshot::{Lives, RunnerState, Snapshot, forbidden_to_list};
use super::survey::Survey;
use super::wording::age;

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
    paused: bool,
    pending: usize,
    idle: usize,
    busy: usize,
    failed: usize,
    jobs: Vec<Job>,
    findings: Vec<&'static str>,
}

/// A busy runner.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    runner: String,
    job: String,
    repository: String,
    age_seconds: i64,
}

/// Reads the status of the sets of `desired`, or of all sets in the cluster if that is `None`.
pub fn read(cluster: &Cluster<'_>, desired: Option<&Desired>) -> Result<Status, Error> {
    let mut survey = Survey::new(cluster);
    let all_sets = selection::sets_around(cluster, desired)?;
    let draining =
        all_sets.as_ref().zip(desired).map(|(sets, desired)| draining_sets(sets, desired)).unwrap_or_default();
    let mut namespaces: BTreeSet<_> = selection::namespaces(desired).into_iter().collect();
    namespaces.extend(draining.iter().map(|id| id.namespace.clone()));
    survey.list_workloads(&namespaces.into_iter().collect::<Vec<_>>())?;
    let draining = draining.into_iter().filter(|id| survey.snapshot.get(id).is_some());
    let wanted = desired.map(|desired| desired.sets().map(|set| set.id.clone()).collect::<BTreeSet<_>>());
    let shown = wanted.as_ref().map(|wanted| wanted.iter().cloned().chain(draining).collect::<BTreeSet<_>>());
    let homes = wanted
        .as_ref()
        .map_or([""].into(), |sets| sets.iter().map(|id| id.namespace.as_str()).collect::<BTreeSet<_>>());
    if let Some(why) = homes.iter().find_map(|home| survey.snapshot.blind_spot(&[arc::SET, arc::RUNNER], home)) {
        return Err(Error::Forbidden(why));
    }
    selection::require_environment(&survey, desired)?;
    let secrets: BTreeSet<_> = survey.snapshot.sets().filter_map(Set::credentials).collect();
    // Only the metadata of the Secrets that exist is kept. `doctor` looks for missing ones.
    let mut of_secrets = survey.empty_copy();
    of_secrets.find_if_allowed(&secrets.iter().map(|id| Request::get(Kind::SECRET, id)).collect::<Vec<_>>())?;
    survey.snapshot.extend(of_secrets.snapshot.all().cloned());
    let mut findings = doctor::examine_queues(&survey.snapshot, cluster.now());
    findings.extend(doctor::Churn::watch(cluster, &survey.snapshot)?.findings());
    if let Some(shown) = &shown {
        findings = findings.into_iter().filter_map(|finding| finding.narrowed_to(shown)).collect();
    }
    findings.extend(doctor::clashes(all_sets.as_ref().unwrap_or(&survey.snapshot), desired));
    Ok(Status::of(&survey.snapshot, shown.as_ref(), findings, cluster.now()))
}

/// The sets that the fleet had, and that are being deleted. After a move, one of its own waits for such a set.
fn draining_sets(all_sets: &Snapshot, desired: &Desired) -> Vec<ObjectId> {
    let (ownership, scale_sets, namespaces) =
        (selection::by_labels(desired, all_sets), desired.scale_sets(), desired.namespaces());
    let was_ours = |set: &Set<'_>| {
        let has_label = matches!(ownership.owner_of(set.live), Owner::Labelled);
        scale_sets.contains_key(&set.scale_set()) || has_label && namespaces.contains(&set.id.namespace)
    };
    all_sets.sets().filter(|set| set.is_terminating()).filter(was_ours).map(|set| set.id.clone()).collect()
}

impl Status {
    fn of(
        snapshot: &Snapshot,
        wanted: Option<&BTreeSet<ObjectId>>,
        mut findings: Vec<Finding>,
        now: Timestamp,
    ) -> Self {
        let is_wanted = |id: &ObjectId| !id.is(arc::SET) || wanted.is_none_or(|wanted| wanted.contains(id));
        let jobs = snapshot.busy_runners().by_set();
        for set in snapshot.sets().filter(|set| set.is_terminating() && is_wanted(&set.id) && jobs.has(&set.id)) {
            let runs_on = arc::runs_on(set.tree());
            let cause = format!("it is being deleted, and no job starts on `{runs_on}` while its running jobs finish");
            let cure = "wait for those; a set that takes its place is made by an `apply` after that";
            findings.push(Problem::Draining.at(&set.id, cause, cure));
        }
        let absent = wanted.into_iter().flatten().filter(|id| snapshot.get(id).is_none());
        let absent: Vec<_> = absent.cloned().collect();
        if !absent.is_empty() {
            findings.push(
                Problem::NotApplied
                    .anywhere("the fleet has it, and the cluster does not", "apply the fleet")
                    .concerning(absent),
            );
        }
        let is_unseen = |(kind, namespace): &(&GroupKind, &str)| {
            !namespace.is_empty() || wanted.is_none() || **kind != Kind::DEPLOYMENT.group_kind()
        };
        findings.extend(snapshot.forbidden().filter(is_unseen).map(|(kind, namespace)| {
            let cause = format!("{}, so what depends on them is not shown", forbidden_to_list(&kind.name, namespace));
            Problem::MissingRight.anywhere(cause, "grant that right, or use another `--context`")
        }));
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for finding in &findings {
            for id in &finding.objects {
                names.entry(id).or_default().push(finding.name());
            }
        }
        let (listeners, runners) = (snapshot.listeners().by_set(), snapshot.runners().by_set());
        let row = |set: Set<'_>| SetStatus {
            findings: names.remove(&set.id).unwrap_or_default(),
            ..SetStatus::of(snapshot, set, listeners.of(&set.id), runners.of(&set.id), now)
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
        self.findings.iter().fold(table + &self.table_of_jobs(), |text, finding| format!("{text}\n{finding}"))
    }

    fn table_of_jobs(&self) -> String {
        // Whoever writes a workflow names its jobs, so a name must not move the cursor.
        let cell = |text: &str| if text.is_empty() { "-".to_owned() } else { text.replace(char::is_control, " ") };
        let row = |set: &SetStatus, job: &Job| {
            let (runner, time) =
                (format!("{}/{}", set.namespace, job.runner), SignedDuration::from_secs(job.age_seconds));
            vec![runner, cell(&job.repository), age(time), cell(&job.job)]
        };
        let jobs = self.sets.iter().flat_map(|set| set.jobs.iter().map(move |job| row(set, job)));
        let headings = ["BUSY RUNNER", "REPOSITORY", "AGE", "JOB"].map(str::to_owned).to_vec();
        let rows: Vec<_> = [headings].into_iter().chain(jobs).collect();
        if rows.len() == 1 { String::new() } else { format!("\n{}", inspect::table(&rows)) }
    }

    pub fn json(&self) -> Json {
        let object = |id: &ObjectId| json!({"kind": *id.kind, "namespace": *id.namespace, "name": *id.name});
        let finding = |finding: &Finding| {
            let objects: Json = finding.objects.iter().map(object).collect();
            let (cause, cure) = (finding.message.text(), finding.message.help());
            json!({"name": finding.name(), "objects": objects, "cause": cause, "cure": cure})
        };
        json!({"sets": self.sets, "findings": self.findings.iter().map(finding).collect::<Json>()})
    }
}

impl SetStatus {
    fn of(
        snapshot: &Snapshot,
        set: Set<'_>,
        listeners: &[Listener<'_>],
        runners: &[Runner<'_>],
        now: Timestamp,
    ) -> Self {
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
            min_runners: set.min_runners().unwrap_or(0),
            max_runners: set.max_runners(),
            paused: set.is_paused(),
            ..Self::default()
        };
        for runner in runners {
            match snapshot.state_of(*runner) {
                RunnerState::Failed => status.failed += 1,
                RunnerState::Busy => status.jobs.push(Job {
                    runner: runner.id.name.to_string(),
                    job: redact(&runner.status.job_display_name),
                    repository: runner.status.job_repository_name.clone(),
                    age_seconds: snapshot.time_busy(*runner, now).as_secs(),
                }),
                RunnerState::Free if doctor::is_ready(snapshot, *runner) => status.idle += 1,
                RunnerState::Free => status.pending += 1,
                RunnerState::Done => {}
            }
        }
        Self { busy: status.jobs.len(), ..status }
    }
}
