use crate::api::Amount;
use crate::arc::JOB_CONTAINER;
use crate::kubernetes::is_gpu;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner's memory is limited, but not that of the container in which its jobs' containers run: the Docker
    /// daemon, or the job pod. One build can then take the node. Or the runner has a GPU or far more memory, and the
    /// daemon has not.
    ///
    /// ```yaml
    /// defaults: {containerMode: dind, containers: {runner: {resources: {limits: {memory: 8Gi}}}}}
    /// checks: {unlimited-builds: warn}
    /// ```
    "unlimited-builds", Advice, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(limits) = set.container().map(|container| container.fields().resources().limits()) else { return };
    let (builder, place) = match (set.daemon(), &set.job) {
        (Some(daemon), _) if set.pod.spec().resources().limits().is_empty() => (Some(daemon), "containers.dind"),
        (None, Some(job)) => (job.container(JOB_CONTAINER), "job.containers.job"),
        _ => return,
    };
    if limits.has("memory") && builder.is_some_and(|builder| builder.limit("memory").is_none()) {
        let message = "this limits the runner, and not the containers that its jobs start";
        report.at(&limits.origin, message, format!("set `{place}.resources` too"));
    }
    let Some(daemon) = set.daemon() else { return };
    for (resource, limit) in limits.entries() {
        let (runners, daemons) = (Amount::of(limit).unwrap_or_default(), daemon.limit(resource));
        let is_small = resource == "memory" && daemons.is_some_and(|amount| amount.0.saturating_mul(4) < runners.0);
        if is_small || is_gpu(resource) && runners.0 > 0 && daemons.is_none() {
            let message = format!("a job's containers run in `dind`, which does not get this `{resource}`");
            report.at(&limit.origin, message, "set it in `containers.dind.resources`");
        }
    }
}
