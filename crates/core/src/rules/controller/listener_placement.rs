use crate::kubernetes::OS_LABEL;
use crate::resolve::{Pod, Set};
use crate::rules::{Platform, Report, rule};
use crate::yaml::Node;

rule! {
    /// The controller is placed on certain nodes and the listeners are not. They do not inherit its placement, so they
    /// land on any node, or on none if all are tainted.
    ///
    /// ```yaml
    /// checks: {listener-placement: warn}
    /// controller: {install: true, pod: {nodeSelector: {pool: system}}}
    /// ```
    "listener-placement", Advice, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    const PLACEMENT: [&str; 3] = ["nodeSelector", "affinity", "tolerations"];
    let placement = |pod: &Pod| {
        // To ask for Linux is to choose no nodes in particular.
        let places = |value: &Node| !value.is_empty() && !value.keys().eq([OS_LABEL]);
        PLACEMENT.into_iter().find(|field| places(&pod.fields[field]))
    };
    let Some((controller, field)) = platform.controller.and_then(|pod| Some((pod, placement(pod)?))) else {
        return;
    };
    if placement(&set.listener).is_none() {
        let help = format!("write the same in `defaults.listener.pod.{field}`");
        report.at(&controller.fields[field].origin, "listeners do not inherit the controller's placement", help);
    }
}
