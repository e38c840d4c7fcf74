//! Why a job would stay queued: for each set, the first link that is broken between GitHub and a runner pod.

use std::collections::HashSet;

use super::pods::{self, CRASHING, Trouble};
use super::{Context, Finding};
use crate::arc::{self, key};
use crate::cluster::live::{Controller, Listener, Live, Phase, Quota, Runner, Set};
use crate::cluster::snapshot::{RunnerState, by_set};
use crate::kubernetes::Kind;

pub(super) const NO_LISTENER: &str = "no-listener";
/// How long a new listener may be without a pod.
const START_SECONDS: i64 = 60;
/// Findings after which nothing more can be expected of a set.
const CAUSES: [&str; 4] = ["missing-secret", "malformed-secret", "missing-manager-role", "version-mismatch"];

pub(super) fn check(context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let explained: HashSet<_> =
        earlier.iter().filter(|finding| CAUSES.contains(&finding.name)).flat_map(|finding| &finding.objects).collect();
    let (listeners, runners) = (by_set(snapshot.listeners()), by_set(snapshot.runners()));
    let quotas: Vec<_> = snapshot.quotas().collect();
    let unready = context.controllers.iter().filter(|controller| controller.is_active() && !controller.is_ready());
    let mut findings: Vec<_> = unready.map(|controller| unready_controller(context, *controller)).collect();
    for set in snapshot.sets().filter(|set| !set.is_terminating() && !explained.contains(&set.id)) {
        let namespace = &set.id.namespace;
        let is_served =
            context.controller(namespace).map_or(!context.has_no_controller(namespace), Controller::is_ready);
        let listeners = listeners.get(&set.id).map_or(&[][..], Vec::as_slice);
        let runners = runners.get(&set.id).map_or(&[][..], Vec::as_slice);
        if is_served {
            findings.extend(of_listener(context, set, listeners));
        }
        findings.extend(
            runners
                .iter()
                .filter_map(|runner| of_runner(context, *runner, &quotas))
                .map(|trouble| finding(&set, trouble)),
        );
        findings.extend(at_maximum(context, set, runners));
    }
    findings
}

fn finding(subject: &Live, trouble: Trouble) -> Finding {
    Finding::new(trouble.name, Some(&subject.id), trouble.cause, trouble.cure)
}

fn unready_controller(context: &Context<'_>, deployment: Controller<'_>) -> Finding {
    let trouble = context.snapshot.pods().filter(|pod| deployment.has_pod(*pod)).find_map(pods::trouble);
    let mut conditions = deployment.status.conditions.iter().flatten();
    let refusal =
        conditions.find(|condition| condition.type_ == "ReplicaFailure").and_then(|own| own.message.as_deref());
    let why = trouble.as_ref().map(|trouble| trouble.cause.as_str()).or(refusal).map(|why| format!(": {why}"));
    let cause = format!("it has no ready pod, so no listener or runner is started{}", why.unwrap_or_default());
    let look = format!("see `kubectl describe pods -n {}`", deployment.id.namespace);
    Finding::new(
        "controller-not-ready",
        Some(&deployment.id),
        cause,
        trouble.map_or(look, |trouble| trouble.cure.to_owned()),
    )
}

fn of_listener(context: &Context<'_>, set: Set<'_>, listeners: &[Listener<'_>]) -> Option<Finding> {
    let snapshot = context.snapshot;
    let credentials = format!("the credentials {}/{}", set.id.namespace, set.spec.github_config_secret);
    let home = context.controller(&set.id.namespace).map(|controller| controller.live);
    let log = home.map_or("the controller's log".to_owned(), |own| {
        format!("`kubectl logs -n {} deploy/{}`", own.id.namespace, own.id.name)
    });
    if set.status.phase == Phase::Outdated {
        return Some(finding(&set, outdated()));
    }
    let living = listeners.iter().filter(|listener| !listener.is_terminating());
    let Some(listener) = living.max_by_key(|listener| snapshot.pod_of(listener).is_some()) else {
        if set.annotation(key::SCALE_SET_ID).is_empty() {
            let cause = format!(
                "it is not registered at GitHub: {credentials} are missing, malformed or refused, or its URL or group \
                    is wrong"
            );
            return Some(Finding::new(
                "not-registered",
                Some(&set.id),
                cause,
                format!("unless it is seconds old, {log} says which"),
            ));
        }
        let cause = "it has no listener, so nothing takes its jobs from GitHub";
        let cure = format!("with `updateStrategy: eventual` it comes when the old runners have gone; else see {log}");
        let is_certain = snapshot.sees(arc::LISTENER, home.map_or("", |own| &own.id.namespace));
        return is_certain.then(|| Finding::new(NO_LISTENER, Some(&set.id), cause, cure));
    };
    let Some(pod) = snapshot.pod_of(listener) else {
        let cause = format!("its listener has no pod: that was refused, or keeps failing with {credentials}");
        let created = listener.created().unwrap_or_default();
        let is_starting = context.now.duration_since(created).as_secs() < START_SECONDS;
        let is_certain = !is_starting && snapshot.sees(Kind::POD, &listener.id.namespace);
        return is_certain.then(|| Finding::new(NO_LISTENER, Some(&set.id), cause, format!("see {log}")));
    };
    Some(match pods::trouble(pod)? {
        Trouble { name: CRASHING, cause, cure } => {
            let cause = format!("{cause}; most often GitHub refuses {credentials}, or cannot be reached");
            Finding::new(
                "listener-crashing",
                Some(&set.id),
                cause,
                format!("{cure}; after a change of the Secret, run `runner-fleet restart`"),
            )
        }
        trouble => finding(&set, Trouble { cause: format!("for its listener, {}", trouble.cause), ..trouble }),
    })
}

fn outdated() -> Trouble {
    let cause = "GitHub no longer accepts this version of the runner".to_owned();
    Trouble { name: "outdated-runner", cause, cure: "set a newer `containers.runner.image`, and apply" }
}

fn of_runner(context: &Context<'_>, runner: Runner<'_>, quotas: &[Quota<'_>]) -> Option<Trouble> {
    let (snapshot, status) = (context.snapshot, runner.status);
    match (snapshot.state_of(runner), snapshot.pod_of(&runner)) {
        _ if runner.is_terminating() => None,
        (RunnerState::Failed, _) if status.phase == Phase::Outdated => Some(outdated()),
        (RunnerState::Failed, _) => Some(Trouble {
            name: "failed-runner",
            cause: format!(
                "a runner failed ({}): {}",
                status.reason,
                status.message.replace(runner.id.name.as_str(), "...")
            ),
            cure: "correct that, then run `runner-fleet restart`: failed runners count towards `maxRunners`",
        }),
        (RunnerState::Free, Some(pod)) => pods::trouble(pod),
        (RunnerState::Free, None) if snapshot.lacks_pod_of(&runner) => {
            pods::over_quota(quotas, &runner.id.namespace, &runner.tree()["spec"]["spec"])
        }
        _ => None,
    }
}

fn at_maximum(context: &Context<'_>, set: Set<'_>, runners: &[Runner<'_>]) -> Option<Finding> {
    let most = usize::try_from(set.spec.max_runners?).ok()?;
    let busy = runners.iter().filter(|runner| context.snapshot.state_of(**runner) == RunnerState::Busy);
    (busy.count() >= most).then(|| {
        let cause = format!("`maxRunners` is {most}, and that many runners are busy");
        Finding {
            is_fault: false,
            ..Finding::new("at-maximum", Some(&set.id), cause, "wait for a job to end, or raise it")
        }
    })
}
