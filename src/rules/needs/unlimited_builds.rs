use crate::arc::JOB_CONTAINER;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner's memory is limited, but not that of the container in which its jobs' containers run: the Docker
    /// daemon, or the job pod. One build can then take the node.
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
}
