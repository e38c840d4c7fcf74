use crate::resolve::{Fleet, Pod, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The controller is placed on certain nodes and the listeners are not. They do not inherit its placement, so they
    /// land on any node, or on none if all are tainted.
    ///
    /// ```yaml
    /// checks: {listener-placement: warn}
    /// controller: {install: true, pod: {nodeSelector: {pool: system}}}
    /// ```
    "listener-placement", Advice, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    const PLACEMENT: [&str; 3] = ["nodeSelector", "affinity", "tolerations"];
    let placement = |pod: &Pod| {
        PLACEMENT.into_iter().find(|field| !pod.fields[field].is_empty() && !pod.fields[field].origin.is_built_in())
    };
    let Some((controller, field)) = fleet.controller.pod.as_ref().and_then(|pod| Some((pod, placement(pod)?))) else {
        return;
    };
    if placement(&runner.listener).is_none() {
        let help = format!("write the same in `defaults.listener.pod.{field}`");
        report.at(&controller.fields[field].origin, "listeners do not inherit the controller's placement", help);
    }
}
