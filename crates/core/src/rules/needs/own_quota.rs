use std::collections::HashMap;

use crate::api::Amount;
use crate::kubernetes::Kind;
use crate::resolve::{Container, Fleet, Measure, Objects, Pod, PodRole};
use crate::rules::{Report, rule};
use crate::view::{RangeLimits, Volume};
use crate::yaml::Node;

rule! {
    /// A LimitRange or a ResourceQuota in `objects` refuses a pod of the fleet, even as the only one in its namespace. A
    /// quota with scopes is not judged, and neither is what the hooks add to a job pod.
    ///
    /// ```yaml
    /// defaults:
    ///   objects: {quota: {apiVersion: v1, kind: ResourceQuota, metadata: {name: ci}, spec: {hard: {limits.cpu: "40"}}}}
    /// ```
    "own-quota", Error, Fleet
}

/// Those of one namespace.
#[derive(Default)]
struct Bounds<'a> {
    /// The entries of each LimitRange's `limits`.
    ranges: Vec<&'a Node>,
    /// Each quota's `hard`.
    quotas: Vec<&'a Node>,
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let beside_controller = fleet.controller.namespace.as_str();
    let of_runners = fleet.runners.iter().filter(|runner| runner.maximum() != Some(0)).flat_map(|runner| {
        runner
            .pods()
            .map(|pod| (if pod.role == PodRole::Listener { beside_controller } else { &runner.namespace }, pod))
    });
    let pods = of_runners
        .chain(fleet.controller.pod.iter().map(|pod| (beside_controller, pod)))
        .chain(fleet.agent.iter().map(|agent| (agent.namespace.as_str(), &agent.pod)))
        .chain(fleet.workloads.iter().map(|workload| (workload.id.namespace.as_str(), &workload.pod)));
    judge(&fleet.objects(), pods, report);
}

/// Each of `pods` comes with its namespace.
pub(in crate::rules) fn judge<'a>(
    objects: &Objects<'_>,
    pods: impl Iterator<Item = (&'a str, &'a Pod)>,
    report: &mut Report<'_>,
) {
    let mut namespaces = HashMap::<&str, Bounds<'_>>::new();
    for (id, spec) in objects.iter().map(|(id, object)| (id, &object["spec"])) {
        if id.is(Kind::LIMIT_RANGE) {
            namespaces.entry(&id.namespace).or_default().ranges.extend(spec["limits"].items());
        } else if id.is(Kind::QUOTA) && spec["scopes"].is_empty() && spec["scopeSelector"].is_empty() {
            namespaces.entry(&id.namespace).or_default().quotas.push(&spec["hard"]);
        }
    }
    for (namespace, pod) in pods {
        if let Some(bounds) = namespaces.get(namespace) {
            Admission::new(bounds, pod).judge(report);
        }
    }
}

/// A pod with the defaults that its namespace gives it.
struct Admission<'a> {
    bounds: &'a Bounds<'a>,
    pod: &'a Pod,
    inits: Vec<Container>,
    containers: Vec<Container>,
}

impl<'a> Admission<'a> {
    fn new(bounds: &'a Bounds<'a>, pod: &'a Pod) -> Self {
        let defaulted = |container: &Container| {
            let own = container.fields().resources();
            let (mut limits, mut requests) = (own.limits().clone(), own.limits().overlaid(own.requests()));
            for range in
                bounds.ranges.iter().copied().map(RangeLimits).filter(|range| range.kind().text() == "Container")
            {
                // Kubernetes fills the missing defaults of a range in from its other values.
                let default = range.max().overlaid(range.default());
                limits = default.overlaid(&limits);
                requests = range.min().overlaid(&default).overlaid(range.default_request()).overlaid(&requests);
            }
            container.with_resources(requests, limits)
        };
        let [inits, containers] =
            [&pod.init_containers, &pod.containers].map(|list| list.iter().map(defaulted).collect());
        Self { bounds, pod, inits, containers }
    }

    fn all(&self) -> impl Iterator<Item = &Container> {
        self.inits.iter().chain(&self.containers)
    }

    /// Of the containers that state it; `None` if none does.
    fn total(&self, measure: Measure<'_>) -> Option<Amount> {
        let as_requests = |container: &Container| match measure {
            Measure::Limit(_) => {
                container.with_resources(Node::default(), container.fields().resources().limits().clone())
            }
            Measure::Request(_) => container.clone(),
        };
        let [inits, containers] =
            [&self.inits, &self.containers].map(|list| list.iter().map(as_requests).collect::<Vec<_>>());
        Measure::Request(measure.resource()).of_containers(&inits, &containers).filter(|total| *total > 0).map(Amount)
    }

    fn judge(&self, report: &mut Report<'_>) {
        let role = self.pod.role.as_str();
        for range in &self.bounds.ranges {
            match RangeLimits(range).kind().text() {
                "Container" => self.all().for_each(|container| {
                    let what = format!("the container `{}` of the {role} pod", container.name());
                    within(range, &what, |resource| (container.request(resource), container.limit(resource)), report);
                }),
                "Pod" => {
                    let amounts =
                        |resource: &str| (self.total(Measure::Request(resource)), self.total(Measure::Limit(resource)));
                    // A pod's own `resources` take the place of these sums.
                    if self.pod.spec().resources().is_empty() {
                        within(range, &format!("the {role} pod"), amounts, report);
                    }
                }
                _ => self.claims().for_each(|size| {
                    within(range, &format!("a claim of the {role} pod"), |_| (Some(size), Some(size)), report);
                }),
            }
        }
        for (name, hard) in self.bounds.quotas.iter().flat_map(|quota| quota.entries()) {
            self.judge_quota(name, hard, report);
        }
    }

    fn claims(&self) -> impl Iterator<Item = Amount> {
        let sizes =
            self.pod.volumes.values().map(|volume| Volume(volume).ephemeral().template().spec().resources().requests());
        sizes.filter_map(|requests| Amount::of(&requests["storage"]))
    }

    fn judge_quota(&self, name: &str, hard: &Node, report: &mut Report<'_>) {
        let role = self.pod.role.as_str();
        let measure = match name.strip_prefix("limits.") {
            Some(resource) => Measure::Limit(resource),
            None => Measure::Request(name.trim_start_matches("requests.")),
        };
        let is_stated = |container: &Container| match measure {
            Measure::Limit(resource) => container.limit(resource).is_some(),
            Measure::Request(resource) => container.request(resource).is_some(),
        };
        if matches!(measure.resource(), "cpu" | "memory") && self.pod.spec().resources().is_empty() {
            for container in self.all().filter(|container| !is_stated(container)) {
                let message = format!(
                    "this quota refuses the {role} pod, whose container `{}` has no `{name}`",
                    container.name()
                );
                report.at(
                    &hard.origin,
                    message,
                    "set it in `containerDefaults.resources`, or as a `default` of a LimitRange",
                );
            }
        }
        let used = match name {
            "pods" | "count/pods" => Some(Amount(1000)),
            "requests.storage" => self.claims().max(),
            _ => self.total(measure),
        };
        if let Some((used, _)) = used.zip(Amount::of(hard)).filter(|(used, hard)| used > hard) {
            let message =
                format!("one {role} pod takes `{name}: {}`, which is over this quota", used.shown(measure.resource()));
            report.at(&hard.origin, message, "raise the quota, or lower the pod's resources");
        }
    }
}

/// `amounts` gives the request and the limit that `what` has for a resource.
fn within(
    range: &Node,
    what: &str,
    amounts: impl Fn(&str) -> (Option<Amount>, Option<Amount>),
    report: &mut Report<'_>,
) {
    for field in ["min", "max", "maxLimitRequestRatio", "default"] {
        for (resource, written) in range[field].entries() {
            let (Some(bound), (request, limit)) = (Amount::of(written), amounts(resource)) else { continue };
            let is_refused = match (field, request, limit) {
                ("min", request, _) => request < Some(bound),
                ("max", request, limit) => limit.is_none_or(|limit| limit > bound) || request > Some(bound),
                // The default limit is below the request.
                ("default", request, limit) => limit == Some(bound) && request > limit,
                (_, Some(request), Some(limit)) => limit.0.saturating_mul(1000) > bound.0.saturating_mul(request.0),
                _ => true,
            };
            if is_refused {
                let shown =
                    |amount: Option<Amount>| amount.map_or_else(|| "none".to_owned(), |amount| amount.shown(resource));
                let message = format!(
                    "this refuses {what}, whose `{resource}` has the request {} and the limit {}",
                    shown(request),
                    shown(limit)
                );
                report.at(&written.origin, message, "change the LimitRange, or those resources");
            }
        }
    }
}
