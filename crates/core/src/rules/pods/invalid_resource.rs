use crate::diagnostic::suggest;
use crate::resolve::Pod;
use crate::rules::syntax::is_label_key;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A request or limit names no resource that a container can have. Kubernetes refuses the pod.
    ///
    /// ```yaml
    /// defaults:
    ///   containers:
    ///     runner: {resources: {limits: {memroy: 2Gi}}}
    /// ```
    "invalid-resource", Fixed, Pod
}

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let is_resource = |name: &str| {
        STANDARD.contains(&name) || name.starts_with("hugepages-") || name.contains('/') && is_label_key(name)
    };
    let amounts = pod
        .all_containers()
        .flat_map(|container| container.fields().resources().0.values())
        .flat_map(|amounts| amounts.entries());
    for (name, amount) in amounts.filter(|(name, _)| !is_resource(name)) {
        let help = suggest(
            name,
            STANDARD,
            "write `cpu`, `memory`, `ephemeral-storage`, or a name with its domain: `nvidia.com/gpu`",
        );
        report.at(&amount.origin, format!("there is no resource `{name}`"), help);
    }
}
