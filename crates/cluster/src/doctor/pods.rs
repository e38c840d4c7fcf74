//! Why a pod does not run. These findings name no pod, so that the pods which share a cause give one.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{ContainerState, ContainerStatus};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use runner_fleet_core::api::Amount;
use runner_fleet_core::resolve::{DIND, Measure};
use runner_fleet_core::yaml::Node;

use super::{Finding, Problem};
use crate::live::{Pod, Quota, Runner};
use crate::snapshot::Snapshot;

const SLOW_START: SignedDuration = SignedDuration::from_mins(5);
const RECOVERY: SignedDuration = SignedDuration::from_mins(1);

pub fn is_running(pod: Pod<'_>) -> bool {
    pod.phase() == "Running" && trouble(pod).is_none()
}

/// Whether a runner is ready. If its pod cannot be read, the runner's own status decides.
pub fn is_ready(snapshot: &Snapshot, runner: Runner<'_>) -> bool {
    snapshot.pod_of(&runner).map_or(runner.status.ready && !snapshot.lacks_pod_of(&runner), is_running)
}

pub(super) fn trouble(pod: Pod<'_>) -> Option<Finding> {
    let mut conditions = pod.status.conditions.iter().flatten();
    if let Some(condition) = conditions.find(|condition| condition.reason.as_deref() == Some("Unschedulable")) {
        return Some(Problem::Unschedulable.anywhere(
            format!("no node can take the pod: {}", condition.message.as_deref().unwrap_or_default()),
            "add nodes, or change the requests, `nodeSelector` or tolerations",
        ));
    }
    pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses).flatten().find_map(of_container)
}

/// The trouble of a pod that stays Pending although [`trouble`] finds nothing. Some causes, such as a volume that
/// cannot be mounted, show only in its Events.
pub(super) fn never_started(pod: Pod<'_>, now: Timestamp) -> Option<Finding> {
    (pod.phase() == "Pending" && now.duration_since(pod.created()?) > SLOW_START).then(|| {
        Problem::NeverStarted.anywhere(
            format!("the pod has been Pending for over {} minutes", SLOW_START.as_mins()),
            "see its Events with `kubectl describe pod`; most often a volume names something that does not exist",
        )
    })
}

/// The trouble of a runner whose earlier pods have failed, until one has lived for a while. ARC deletes each at once, and
/// keeps neither the container's name nor its exit code.
pub(super) fn earlier_failures(runner: Runner<'_>, pod: Option<Pod<'_>>, now: Timestamp) -> Option<Finding> {
    let has_recovered =
        |pod: Pod<'_>| is_running(pod) && pod.created().is_some_and(|at| now.duration_since(at) > RECOVERY);
    if runner.status.failures.is_empty() || pod.is_some_and(has_recovered) {
        return None;
    }
    let inits = runner.pod_spec().init_containers();
    let has_started = runner.tree()["status"]["phase"].text() == "Running";
    let why = match [runner.status.reason.as_str(), &runner.status.message] {
        ["", ""] if has_started || inits.is_empty() => "the container `runner` exits".to_owned(),
        ["", ""] if inits.named(DIND).is_some() => "the Docker daemon `dind`, or an init container, exits".to_owned(),
        ["", ""] => "an init container, or the container `runner`, exits".to_owned(),
        [reason, message] => format!("{reason} {message}").trim().to_owned(),
    };
    let how_often = if runner.status.failures.len() > 1 { "keeps failing" } else { "has failed once" };
    Some(Problem::Crashing.anywhere(format!("a runner's pod {how_often}, and ARC makes it again: {why}"), "read the next pod's logs with `kubectl logs --follow --all-containers`; the controller's log has the exit code"))
}

fn of_container(status: &ContainerStatus) -> Option<Finding> {
    let (container, waiting) = (&status.name, status.state.as_ref().and_then(|state| state.waiting.as_ref()));
    let ends = [&status.state, &status.last_state]
        .map(|state| state.as_ref().and_then(|state: &ContainerState| state.terminated.as_ref()));
    let [now, last] = ends.map(|end| end.map(|end| end.exit_code).filter(|code| *code != 0));
    Some(match waiting.and_then(|waiting| waiting.reason.as_deref()).unwrap_or_default() {
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => Problem::ImagePull.anywhere(
            format!("the image {} cannot be pulled", status.image),
            "check its name and tag, and `pod.imagePullSecrets`",
        ),
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
            let why = waiting.and_then(|waiting| waiting.message.as_deref()).unwrap_or_default();
            Problem::ContainerConfig.anywhere(
                format!("the container `{container}` cannot be started: {why}"),
                "create what it names, or correct the container in the fleet",
            )
        }
        reason => {
            let code = now.or((reason == "CrashLoopBackOff").then(|| last.unwrap_or(1)))?;
            let is_out_of_memory = ends.iter().flatten().any(|end| end.reason.as_deref() == Some("OOMKilled"));
            let cure = if is_out_of_memory { "raise its memory limit" } else { "read its log with `kubectl logs`" };
            Problem::Crashing.anywhere(format!("the container `{container}` exits with {code}"), cure)
        }
    })
}

/// The quota of `namespace` that has no room for a pod with this `spec`. ARC records no such refusal.
pub(super) fn over_quota(quotas: &[Quota<'_>], namespace: &str, spec: &Node) -> Option<Finding> {
    let is_for_all = |quota: &&Quota<'_>| {
        quota.id.namespace == namespace && quota.spec.scopes.is_none() && quota.spec.scope_selector.is_none()
    };
    quotas.iter().filter(is_for_all).find_map(|quota| {
        let is_full = |(name, hard): &(&String, &Quantity)| {
            let wanted = match (name.as_str(), name.split_once('.')) {
                ("pods" | "count/pods", _) => Some(1000),
                (_, Some(("limits", resource))) => Measure::Limit(resource).of_spec(spec),
                (_, Some(("requests", resource))) | (resource, _) => Measure::Request(resource).of_spec(spec),
            };
            let used =
                quota.status.used.as_ref().and_then(|used| Amount::parse(&used.get(*name)?.0)).unwrap_or_default().0;
            wanted
                .zip(Amount::parse(&hard.0))
                .is_some_and(|(wanted, hard)| wanted > 0 && used.saturating_add(wanted) > hard.0)
        };
        let (name, hard) = quota.spec.hard.iter().flatten().find(is_full)?;
        Some(Problem::OverQuota.anywhere(
            format!("{} has no room for another runner: `{name}` is limited to {}", quota.id, hard.0),
            "raise the quota, or lower the runners' requests or `maxRunners`",
        ))
    })
}
