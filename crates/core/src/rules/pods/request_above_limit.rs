use crate::api::Amount;
use crate::resolve::{Pod, is_overcommittable};
use crate::rules::{Platform, Report, rule};
use crate::yaml::Node;

rule! {
    /// A request is above its limit, or a GPU's or huge pages' differs from it. The CRD accepts that, and every pod is
    /// then refused.
    ///
    /// ```yaml
    /// defaults:
    ///   containers:
    ///     runner: {resources: {requests: {memory: 4Gi}, limits: {memory: 2Gi}}}
    /// ```
    "request-above-limit", Fixed, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let amount = |node: &Node| node.as_str().and_then(Amount::parse);
    for resources in
        pod.all_containers().map(|container| container.fields().resources().0).chain([pod.spec().resources().0])
    {
        for (name, request) in resources["requests"].entries() {
            let limit = &resources["limits"][name];
            if limit.is_present() && amount(request) > amount(limit) {
                let message = format!("the {name} request, {}, is above the limit, {}", request.text(), limit.text());
                report.at(&request.origin, message, format!("lower it, or raise the limit at {}", limit.origin.path()));
            } else if !is_overcommittable(name) && amount(request) != amount(limit) {
                report.at(
                    &request.origin,
                    format!("a request for {name} needs an equal limit"),
                    "write it under `limits` alone",
                );
            }
        }
    }
}
