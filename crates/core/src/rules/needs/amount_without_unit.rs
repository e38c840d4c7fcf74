use crate::api::Amount;
use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};
use crate::view::{Resources, Volume};
use crate::yaml::Node;

rule! {
    /// An amount has lost its unit, or has the wrong one. `memory: 4500` is bytes, `512m` is half a byte, and `cpu: 500`
    /// is 500 cores. Kubernetes takes them all, and the container never starts.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {resources: {limits: {memory: 512m}}}}}
    /// ```
    "amount-without-unit", Error, Pod
}

const MEBIBYTE: u128 = 1000 << 20;

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let claims = pod.volumes.values().map(|volume| Volume(volume).ephemeral().template().spec().resources());
    let containers = pod.all_containers().map(|container| container.fields().resources());
    let all: Vec<Resources<'_>> = containers.chain([pod.spec().resources()]).chain(claims).collect();
    for (resource, amount) in
        all.iter().flat_map(|resources| resources.limits().entries().chain(resources.requests().entries()))
    {
        match resource.as_str() {
            "cpu" => check_cores(amount, report),
            "memory" | "ephemeral-storage" | "storage" => check_bytes(amount, report),
            _ => {}
        }
    }
    for volume in pod.volumes.values() {
        check_bytes(Volume(volume).empty_dir().size_limit(), report);
    }
}

fn number_in(amount: &Node) -> &str {
    amount.text().trim_end_matches(char::is_alphabetic)
}

fn check_cores(amount: &Node, report: &mut Report<'_>) {
    let cores = Amount::of(amount).unwrap_or_default().0 / 1000;
    // Large machines have 128, 192 or 448 cores; thousandths come in fifties.
    if cores >= 1000 || cores >= 100 && cores.is_multiple_of(50) {
        report.at(&amount.origin, format!("this is {cores} cores"), format!("did you mean `{}m`?", number_in(amount)));
    }
}

fn check_bytes(amount: &Node, report: &mut Report<'_>) {
    let Some(thousandths) =
        Amount::of(amount).map(|amount| amount.0).filter(|thousandths| (1..MEBIBYTE).contains(thousandths))
    else {
        return;
    };
    let (number, is_bare) = (number_in(amount), number_in(amount) == amount.text());
    // A small amount in `k` or `Ki` is meant as it is.
    if is_bare || amount.text().ends_with('m') {
        let unit = if is_bare && thousandths <= 128_000 { "Gi" } else { "Mi" };
        let message = format!("this is {} bytes", thousandths as f64 / 1000.0);
        report.at(&amount.origin, message, format!("did you mean `{number}{unit}`?"));
    }
}
