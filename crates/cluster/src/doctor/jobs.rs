//! Runners that keep a job for ever, or may. Only one that has lost its pod is ever deleted.

use std::collections::HashMap;

use jiff::SignedDuration;
use runner_fleet_core::arc::{self, key};

use super::pods::{self};
use super::{Context, Finding, Problem};
use crate::live::{Phase, Pod, Runner};
use crate::snapshot::RunnerState;
use crate::step::Step;
use crate::wording::age;

/// GitHub's default for `timeout-minutes`.
const LONG_JOB: SignedDuration = SignedDuration::from_hours(6);
/// GitHub ends every job on a self-hosted runner by then.
const LONGEST_JOB: SignedDuration = SignedDuration::from_hours(5 * 24);
/// How long a pod may outlast its grace period.
const SLOW_DELETION: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let mut job_pods: HashMap<_, Vec<_>> = HashMap::new();
    for pod in snapshot.pods().filter(|pod| !pod.label(key::RUNNER_POD).is_empty()) {
        job_pods.entry(arc::RUNNER.id(&pod.id.namespace, pod.label(key::RUNNER_POD))).or_default().push(pod);
    }
    let finding = |runner: Runner<'_>| match snapshot.state_of(runner) {
        RunnerState::Busy => {
            let job_pods = job_pods.get(&runner.id).map_or(&[][..], Vec::as_slice);
            (of_own_pod(context, runner).or_else(|| of_job_pods(runner, job_pods))).or_else(|| long(context, runner))
        }
        RunnerState::Done => lost(context, runner),
        RunnerState::Free | RunnerState::Failed => None,
    };
    snapshot.runners().filter_map(finding).collect()
}

fn finding(problem: Problem, runner: Runner<'_>, cause: String, cure: impl AsRef<str>) -> Finding {
    problem.at(&runner.set().unwrap_or(runner.id.clone()), cause, cure)
}

fn lost(context: &Context<'_>, runner: Runner<'_>) -> Option<Finding> {
    let is_kept = !runner.is_terminating() && runner.status.phase != Phase::Succeeded;
    (is_kept && context.snapshot.lacks_pod_of(&runner)).then(|| {
        let cause = format!("{} has a job and no pod: that job is lost, and takes up a place", runner.id.name);
        finding(Problem::LostRunner, runner, cause, "`doctor --fix` deletes the runner; run the job again at GitHub")
            .repaired_by(Step::Delete(runner.live.clone()))
    })
}

fn of_own_pod(context: &Context<'_>, runner: Runner<'_>) -> Option<Finding> {
    let (pod, name) = (context.snapshot.pod_of(&runner)?, &runner.id.name);
    if pod.terminating_since().is_some_and(|due| context.now.duration_since(due) > SLOW_DELETION) {
        let cause = format!("the pod of {name}, which has a job, was deleted and does not go: its node may be lost");
        let cure = "look at that node; if it is gone for good, delete the node, and then run `doctor --fix`";
        return Some(finding(Problem::StuckPod, runner, cause, cure));
    }
    let trouble = pods::trouble(pod)?;
    Some(trouble.of(&runner.set().unwrap_or(runner.id.clone()), &format!("for {name}, which has a job, ")))
}

fn of_job_pods(runner: Runner<'_>, job_pods: &[Pod<'_>]) -> Option<Finding> {
    job_pods.iter().find_map(|pod| {
        // A step that fails is the workflow's own affair.
        let trouble = pods::trouble(*pod).filter(|trouble| trouble.problem != Problem::Crashing)?;
        let cause = format!("{} waits for its job pod {}, and {}", runner.id.name, pod.id.name, trouble.message.text());
        let cure =
            "see the workflow's `container` and the fleet's `job`, or add nodes; the job waits until it times out";
        Some(finding(Problem::JobPod, runner, cause, cure))
    })
}

fn long(context: &Context<'_>, runner: Runner<'_>) -> Option<Finding> {
    let time = context.snapshot.time_busy(runner, context.now);
    let is_fault = time > LONGEST_JOB;
    (time > LONG_JOB).then(|| {
        let verdict = if is_fault { ", and GitHub lets none run for over 5 days" } else { "" };
        let cause = format!("{} has had its job for {}{verdict}", runner.id.name, age(time));
        let cure = format!(
            "if GitHub shows that the job has ended, run `kubectl delete ephemeralrunner -n {} {}`; nothing here does so",
            runner.id.namespace, runner.id.name
        );
        Finding { is_fault, ..finding(Problem::LongJob, runner, cause, cure) }
    })
}
