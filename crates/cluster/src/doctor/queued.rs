//! Why a job would stay queued: for each set, the first link that is broken between GitHub and a runner pod.

use std::collections::HashSet;

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;

use super::dormant::{self, OUTDATED_CAUSE, OUTDATED_CURE};
use super::pods::{self};
use super::{Context, Finding, Problem};
use crate::live::{Controller, Listener, Phase, Quota, Runner, Set};
use crate::snapshot::{Lives, RunnerState};

/// How long a new listener may be without a pod.
const START_SECONDS: i64 = 60;
/// The problems that fully explain a queue, so that a set with one is examined no further.
const CAUSES: [Problem; 5] = [
    Problem::MissingSecret,
    Problem::MissingConfigMap,
    Problem::MalformedSecret,
    Problem::MissingManagerRole,
    Problem::VersionMismatch,
];
/// If one new runner of a set has one of these problems, every other will have it too.
const NO_RUNNER_STARTS: [Problem; 2] = [Problem::ImagePull, Problem::ContainerConfig];

pub(super) fn check(context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let explained: HashSet<_> = earlier
        .iter()
        .filter(|finding| CAUSES.contains(&finding.problem))
        .flat_map(|finding| &finding.objects)
        .collect();
    let (listeners, runners) = (snapshot.listeners().by_set(), snapshot.runners().by_set());
    let ephemeral_sets = snapshot.ephemeral_sets().by_set();
    let stuck: HashSet<_> =
        earlier.iter().filter(|finding| finding.is_fault).flat_map(|finding| &finding.objects).collect();
    let quotas: Vec<_> = snapshot.quotas().collect();
    let unready = context.controllers.iter().filter(|controller| controller.is_active() && !controller.is_ready());
    let mut findings: Vec<_> = unready.map(|controller| unready_controller(context, *controller)).collect();
    for set in snapshot.sets().filter(|set| !set.is_terminating() && !explained.contains(&set.id)) {
        let namespace = &set.id.namespace;
        let is_served =
            context.controller(namespace).map_or(!context.has_no_controller(namespace), Controller::is_ready);
        let listeners = listeners.of(&set.id);
        let runners = runners.of(&set.id);
        let ephemeral_sets = ephemeral_sets.of(&set.id);
        if set.status.phase == Phase::Outdated {
            findings.push(dormant::outdated(context, set, ephemeral_sets).stopping_service());
            continue;
        } else if is_served {
            let withheld = |found: Finding| {
                let has_none =
                    found.problem == Problem::NoListener && listeners.iter().all(|listener| listener.is_terminating());
                dormant::withheld(context, set, ephemeral_sets, runners).filter(|_| has_none).unwrap_or(found)
            };
            findings.extend(of_listener(context, set, listeners).map(withheld).map(Finding::stopping_service));
        }
        let all_have_failed =
            runners.iter().all(|runner| runner.has_failed() || !runner.got_job() && runner.status.failures.len() > 1);
        for runner in runners {
            findings.extend(of_runner(context, *runner, &quotas).map(|trouble| Finding {
                stops_service: all_have_failed || NO_RUNNER_STARTS.contains(&trouble.problem),
                // One failure may have been an eviction.
                is_fault: runner.status.failures.len() != 1
                    || trouble.problem != Problem::Crashing
                    || snapshot.pod_of(runner).and_then(pods::trouble).is_some(),
                ..trouble.of(&set.id, "")
            }));
        }
        findings.extend(paused(set).or_else(|| at_maximum(context, set, runners).filter(|_| !stuck.contains(&set.id))));
    }
    findings
}

fn unready_controller(context: &Context<'_>, deployment: Controller<'_>) -> Finding {
    let trouble = context.snapshot.pods().filter(|pod| deployment.has_pod(*pod)).find_map(pods::trouble);
    let mut conditions = deployment.status.conditions.iter().flatten();
    let refusal = conditions
        .find(|condition| condition.type_.as_deref() == Some("ReplicaFailure"))
        .and_then(|condition| condition.message.as_deref());
    let why = trouble.as_ref().map(|trouble| trouble.message.text()).or(refusal).map(|why| format!(": {why}"));
    let cause = format!("it has no ready pod, so no listener or runner is started{}", why.unwrap_or_default());
    let look = format!("see `kubectl describe pods -n {}`", deployment.id.namespace);
    Problem::ControllerNotReady.at(
        &deployment.id,
        cause,
        trouble.map_or(look, |trouble| trouble.message.help().to_owned()),
    )
}

fn of_listener(context: &Context<'_>, set: Set<'_>, listeners: &[Listener<'_>]) -> Option<Finding> {
    let snapshot = context.snapshot;
    let credentials = format!("the credentials {}/{}", set.id.namespace, set.fields().secret().text());
    let home = context.controller(&set.id.namespace).map(|controller| controller.live);
    let log = home.map_or("the controller's log".to_owned(), |controller| {
        format!("`kubectl logs -n {} deploy/{}`", controller.id.namespace, controller.id.name)
    });

    let Some(listener) = listeners.iter().copied().living().max_by_key(|listener| snapshot.pod_of(listener).is_some())
    else {
        if !set.is_registered() {
            let cause = format!(
                "it is not registered at GitHub: {credentials} are missing, malformed or refused, or its URL or group \
                    is wrong"
            );
            return Some(Problem::NotRegistered.at(
                &set.id,
                cause,
                format!("unless it is seconds old, {log} says which"),
            ));
        }
        let cause = "it has no listener, so nothing takes its jobs from GitHub";
        let cure = format!("unless it has just lost one, see {log}");
        let is_certain = snapshot.sees(arc::LISTENER, home.map_or("", |controller| &controller.id.namespace));
        return is_certain.then(|| Problem::NoListener.at(&set.id, cause, cure));
    };
    let Some(pod) = snapshot.pod_of(&listener) else {
        let is_new = context.now.duration_since(listener.created().unwrap_or_default()).as_secs() < START_SECONDS;
        let finding = if is_new {
            let cure = format!("if it has none in a minute, {log} says why, such as a fault in {credentials}");
            Problem::ListenerStarting.at(&set.id, "its new listener has no pod yet", cure).intended()
        } else {
            let cause = format!("its listener has no pod: that was refused, or keeps failing with {credentials}");
            Problem::NoListener.at(&set.id, cause, format!("see {log}"))
        };
        return snapshot.sees(Kind::POD, &listener.id.namespace).then_some(finding);
    };
    Some(match pods::trouble(pod).or_else(|| pods::never_started(pod, context.now))? {
        Finding { problem: Problem::Crashing, message, .. } => {
            let cause = format!("{}; most often GitHub refuses {credentials}, or cannot be reached", message.text());
            Problem::ListenerCrashing.at(
                &set.id,
                cause,
                format!("{}; after a change of the Secret, run `runner-fleet restart`", message.help()),
            )
        }
        trouble => trouble.of(&set.id, "for its listener, "),
    })
}

fn of_runner(context: &Context<'_>, runner: Runner<'_>, quotas: &[Quota<'_>]) -> Option<Finding> {
    let (snapshot, status) = (context.snapshot, runner.status);
    match (snapshot.state_of(runner), snapshot.pod_of(&runner)) {
        _ if runner.is_terminating() => None,
        (RunnerState::Failed, _) if status.phase == Phase::Outdated => {
            Some(Problem::OutdatedRunner.anywhere(OUTDATED_CAUSE, OUTDATED_CURE))
        }
        (RunnerState::Failed, _) => Some(Problem::FailedRunner.anywhere(
            format!("a runner failed ({}): {}", status.reason, status.message.replace(runner.id.name.as_str(), "...")),
            "correct that, then run `runner-fleet restart`: failed runners count towards `maxRunners`",
        )),
        (RunnerState::Free, Some(pod)) => {
            pods::trouble(pod).or_else(|| pods::earlier_failures(runner, Some(pod), context.now))
        }
        (RunnerState::Free, None) if snapshot.lacks_pod_of(&runner) => {
            pods::over_quota(quotas, &runner.id.namespace, runner.pod_spec().0)
                .or_else(|| pods::earlier_failures(runner, None, context.now))
        }
        _ => None,
    }
}

fn paused(set: Set<'_>) -> Option<Finding> {
    let cause = "the fleet has paused it, so it takes no new job";
    set.is_paused().then(|| Problem::Paused.at(&set.id, cause, "remove `paused`, and apply").intended())
}

fn at_maximum(context: &Context<'_>, set: Set<'_>, runners: &[Runner<'_>]) -> Option<Finding> {
    let most = usize::try_from(set.max_runners()?).ok()?;
    let busy = runners.iter().filter(|runner| context.snapshot.state_of(**runner) == RunnerState::Busy);
    (busy.count() >= most).then(|| {
        let cause = format!("`maxRunners` is {most}, and that many runners are busy");
        Problem::AtMaximum.at(&set.id, cause, "wait for a job to end, or raise it").intended()
    })
}
