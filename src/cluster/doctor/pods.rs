//! Why a pod does not run.

use crate::api::Amount;
use crate::cluster::live::Live;
use crate::resolve::Measure;
use crate::yaml::Node;

/// The cause names no pod, so that the pods which share it give one finding.
pub(super) struct Trouble {
    pub name: &'static str,
    pub cause: String,
    pub cure: &'static str,
}

pub const CRASHING: &str = "crashing";

fn statuses(pod: &Live) -> impl Iterator<Item = &Node> {
    pod["status"]["initContainerStatuses"].items().iter().chain(pod["status"]["containerStatuses"].items())
}

pub fn is_running(pod: &Live) -> bool {
    pod["status"]["phase"].text() == "Running" && trouble(pod).is_none()
}

pub(super) fn trouble(pod: &Live) -> Option<Trouble> {
    let conditions = pod["status"]["conditions"].items();
    if let Some(condition) = conditions.iter().find(|condition| condition["reason"].text() == "Unschedulable") {
        let cause = format!("no node can take the pod: {}", condition["message"].text());
        return Some(Trouble {
            name: "unschedulable",
            cause,
            cure: "add nodes, or change the requests, `nodeSelector` or tolerations",
        });
    }
    statuses(pod).find_map(|status| {
        let (container, waiting) = (status["name"].text(), &status["state"]["waiting"]);
        let exit_code = |state: &str| status[state]["terminated"]["exitCode"].as_int().filter(|code| *code != 0);
        Some(match waiting["reason"].text() {
            "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => Trouble {
                name: "image-pull",
                cause: format!("the image {} cannot be pulled", status["image"].text()),
                cure: "check its name and tag, and `pod.imagePullSecrets`",
            },
            "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => Trouble {
                name: "container-config",
                cause: format!("the container `{container}` cannot be started: {}", waiting["message"].text()),
                cure: "create what it names, or correct the container in the fleet",
            },
            reason => {
                let code = exit_code("state")
                    .or((reason == "CrashLoopBackOff").then(|| exit_code("lastState").unwrap_or(1)))?;
                let is_out_of_memory = ["state", "lastState"]
                    .iter()
                    .any(|state| status[state]["terminated"]["reason"].text() == "OOMKilled");
                let cure = if is_out_of_memory { "raise its memory limit" } else { "read its log with `kubectl logs`" };
                Trouble { name: CRASHING, cause: format!("the container `{container}` exits with {code}"), cure }
            }
        })
    })
}

/// The quota of `namespace` that has no room for a pod with this `spec`. ARC records no such refusal.
pub(super) fn over_quota(quotas: &[&Live], namespace: &str, spec: &Node) -> Option<Trouble> {
    let is_for_all = |quota: &&&Live| {
        quota.id.namespace == namespace && !quota["spec"].has("scopes") && !quota["spec"].has("scopeSelector")
    };
    quotas.iter().filter(is_for_all).find_map(|quota| {
        let is_full = |(name, hard): &(&smol_str::SmolStr, &Node)| {
            let wanted = match (name.as_str(), name.split_once('.')) {
                ("pods" | "count/pods", _) => Some(1000),
                (_, Some(("limits", resource))) => Measure::Limit(resource).of_spec(spec),
                (_, Some(("requests", resource))) | (resource, _) => Measure::Request(resource).of_spec(spec),
            };
            let used = Amount::of(&quota["status"]["used"][name]).unwrap_or_default().0;
            wanted
                .zip(Amount::of(hard))
                .is_some_and(|(wanted, hard)| wanted > 0 && used.saturating_add(wanted) > hard.0)
        };
        let (name, hard) = quota["spec"]["hard"].entries().find(is_full)?;
        let cause = format!("{} has no room for another runner: `{name}` is limited to {}", quota.id, hard.text());
        Some(Trouble {
            name: "over-quota",
            cause,
            cure: "raise the quota, or lower the runners' requests or `maxRunners`",
        })
    })
}
