//! An agent that does not run, or whose runs fail.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::key;
use runner_fleet_core::kubernetes::Kind;

use super::{Context, Finding, Problem};
use crate::live::{CronJob, Live};
use crate::snapshot::Lives;
use crate::wording::age;

/// The time of three scheduled runs.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(15);

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let sets = snapshot.sets().living().map(|set| set.live);
    let agents: BTreeSet<_> = sets.map(|set| (set.label(ours::FLEET), set.annotation(ours::AGENT_NAMESPACE))).collect();
    let finding = |(fleet, namespace): (&str, &str)| {
        let is_it = |object: &&Live| {
            object.id.namespace == namespace
                && object.fleet() == Some(fleet)
                && object.label(key::COMPONENT) == ours::AGENT_COMPONENT
        };
        match snapshot.of(Kind::CRON_JOB).find(is_it).and_then(Live::as_cron_job) {
            Some(cron_job) => of_cron_job(context, cron_job),
            None if namespace.is_empty() || !snapshot.sees_labelled(Kind::CRON_JOB, namespace, ours::FLEET) => None,
            None => {
                let cause = format!(
                    "the agent of the fleet `{fleet}` has no CronJob in {namespace}, so no schedule is followed"
                );
                Some(Problem::AgentNotRunning.anywhere(cause, "apply the fleet"))
            }
        }
    };
    agents.into_iter().filter_map(finding).collect()
}

fn of_cron_job(context: &Context<'_>, cron_job: CronJob<'_>) -> Option<Finding> {
    let (id, status) = (&cron_job.id, cron_job.status);
    let finding = |name: Problem, cause: &str, cure: &str| name.at(id, cause, cure);
    let [started, succeeded] =
        [&status.last_schedule_time, &status.last_successful_time].map(|time| time.as_ref().map(|time| time.0));
    let silence =
        |last: Option<jiff::Timestamp>| context.now.duration_since(last.or(cron_job.created()).unwrap_or(context.now));
    let is_active = status.active.iter().flatten().next().is_some();
    if cron_job.spec.suspend {
        Some(finding(
            Problem::AgentNotRunning,
            "it is suspended, so no schedule is followed",
            "set its `spec.suspend` to false",
        ))
    } else if silence(started) > LONGEST_SILENCE {
        let cause = format!("it has not run for {}, so no schedule is followed", age(silence(started)));
        Some(finding(
            Problem::AgentNotRunning,
            &cause,
            &format!("see `kubectl describe cronjob -n {} {}`", id.namespace, id.name),
        ))
    } else if started.is_none() && succeeded.is_none() {
        Some(finding(Problem::AgentNotRunning, "it has not run yet", "it runs every five minutes").intended())
    } else if started > succeeded && (!is_active || silence(succeeded) > LONGEST_SILENCE) {
        let last =
            succeeded.map_or("none has succeeded".to_owned(), |time| format!("the last to succeed ended at {time}"));
        let pods = format!("-n {} -l {}={}", id.namespace, key::COMPONENT, ours::AGENT_COMPONENT);
        let cure = format!("see `kubectl logs {pods}`; if no pod has started, check `agent.image` and `agent.pod`");
        Some(finding(Problem::AgentFailed, &format!("its last run has failed, and {last}"), &cure))
    } else {
        None
    }
}
