//! Why a job would stay queued: for each set, the first link that is broken between GitHub and a runner pod.

use std::collections::HashSet;

use super::pods::{self, CRASHING, Trouble};
use super::{Context, Finding};
use crate::arc::{self, key};
use crate::cluster::live::{Controller, Live};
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
    let (listeners, runners) = (snapshot.by_set(arc::LISTENER), snapshot.by_set(arc::RUNNER));
    let quotas: Vec<_> = snapshot.of(Kind::QUOTA).collect();
    let unready = context.controllers.iter().filter(|controller| controller.is_active() && !controller.is_ready());
    let mut findings: Vec<_> = unready.map(|controller| unready_controller(context, *controller)).collect();
    for set in snapshot.of(arc::SET).filter(|set| !set.is_terminating() && !explained.contains(&set.id)) {
        let namespace = &set.id.namespace;
        let is_served =
            context.controller(namespace).map_or(!context.has_no_controller(namespace), Controller::is_ready);
        let [listeners, runners] = [&listeners, &runners].map(|all| all.get(&set.id).map_or(&[][..], Vec::as_slice));
        if is_served {
            findings.extend(of_listener(context, set, listeners));
        }
        findings.extend(
            runners
                .iter()
                .filter_map(|runner| of_runner(context, runner, &quotas))
                .map(|trouble| finding(set, trouble)),
        );
        findings.extend(at_maximum(set, runners));
    }
    findings
}

fn finding(subject: &Live, trouble: Trouble) -> Finding {
    Finding::new(trouble.name, Some(&subject.id), trouble.cause, trouble.cure)
}

fn unready_controller(context: &Context<'_>, Controller(deployment): Controller<'_>) -> Finding {
    let selector = &deployment["spec"]["selector"]["matchLabels"];
    let is_its = |pod: &&Live| {
        pod.id.namespace == deployment.id.namespace
            && selector.entries().all(|(key, value)| pod.label(key) == value.text())
    };
    let trouble = context.snapshot.of(Kind::POD).filter(is_its).find_map(pods::trouble);
    let mut conditions = deployment["status"]["conditions"].items().iter();
    let refusal = conditions
        .find(|condition| condition["type"].text() == "ReplicaFailure")
        .map(|condition| condition["message"].text());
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

fn of_listener(context: &Context<'_>, set: &Live, listeners: &[&Live]) -> Option<Finding> {
    let snapshot = context.snapshot;
    let credentials = format!("the credentials {}/{}", set.id.namespace, set["spec"]["githubConfigSecret"].text());
    let home = context.controller(&set.id.namespace).map(|controller| controller.0);
    let log = home.map_or("the controller's log".to_owned(), |own| {
        format!("`kubectl logs -n {} deploy/{}`", own.id.namespace, own.id.name)
    });
    if set["status"]["phase"].text() == "Outdated" {
        return Some(finding(set, outdated()));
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
        let created = listener["metadata"]["creationTimestamp"].text().parse().unwrap_or_default();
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
        trouble => finding(set, Trouble { cause: format!("for its listener, {}", trouble.cause), ..trouble }),
    })
}

fn outdated() -> Trouble {
    let cause = "GitHub no longer accepts this version of the runner".to_owned();
    Trouble { name: "outdated-runner", cause, cure: "set a newer `containers.runner.image`, and apply" }
}

fn of_runner(context: &Context<'_>, runner: &Live, quotas: &[&Live]) -> Option<Trouble> {
    let (status, namespace) = (&runner["status"], &runner.id.namespace);
    match (status["phase"].text(), context.snapshot.pod_of(runner)) {
        _ if runner.is_terminating() => None,
        ("Outdated", _) => Some(outdated()),
        ("Failed", _) => {
            let message = status["message"].text().replace(runner.id.name.as_str(), "...");
            let cure = "correct that, then run `runner-fleet restart`: failed runners count towards `maxRunners`";
            Some(Trouble {
                name: "failed-runner",
                cause: format!("a runner failed ({}): {message}", status["reason"].text()),
                cure,
            })
        }
        _ if runner.has_job() => None,
        (_, Some(pod)) => pods::trouble(pod),
        (_, None) if context.snapshot.sees(Kind::POD, namespace) => {
            pods::over_quota(quotas, namespace, &runner["spec"]["spec"])
        }
        (_, None) => None,
    }
}

fn at_maximum(set: &Live, runners: &[&Live]) -> Option<Finding> {
    let most = usize::try_from(set["spec"]["maxRunners"].as_int()?).ok()?;
    (runners.iter().filter(|runner| runner.has_job()).count() >= most).then(|| {
        let cause = format!("`maxRunners` is {most}, and that many runners are busy");
        Finding {
            is_fault: false,
            ..Finding::new("at-maximum", Some(&set.id), cause, "wait for a job to end, or raise it")
        }
    })
}
