use crate::api::ContainerMode;
use crate::resolve::{Fleet, RUNNER, Runner};
use crate::rules::{Report, rule};

rule! {
    /// In `kubernetes` mode a job pod selects nodes that its runner does not. The hooks put it on the runner's node to
    /// share the work volume, and the node then rejects it.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {pod: {nodeSelector: {pool: gpu}}}
    /// ```
    "job-placement", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (Some(job), ContainerMode::Kubernetes) = (&runner.job, runner.mode()) else { return };
    if runner.pod.container(RUNNER).is_some_and(|container| container["env"].has("ACTIONS_RUNNER_USE_KUBE_SCHEDULER")) {
        return;
    }
    for (label, value) in job.fields["nodeSelector"]
        .entries()
        .filter(|(label, value)| runner.pod.fields["nodeSelector"][label] != **value)
    {
        let help = "give `pod.nodeSelector` the same label, or use `kubernetes-novolume`, whose job pods run anywhere";
        report.at(
            &value.origin,
            format!("job pods run on their runner's node, which need not have this `{label}`"),
            help,
        );
    }
}
