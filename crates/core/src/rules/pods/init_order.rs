use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// Two init containers in one map run in the order of their names. kustomize sorts map keys, so their order in the
    /// file has no effect.
    ///
    /// ```yaml
    /// defaults:
    ///   initContainers:
    ///     warm: {image: "busybox:1.37"}
    ///     check: {image: "busybox:1.37"}
    /// ```
    "init-order", Warn, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    if let Some([first, second]) = &pod.ordered_by_name {
        let message = format!("`{}` runs before `{}` only because of its name", first.name(), second.name());
        report.at(
            &first.origin,
            message,
            format!("write `before: [{}]` on it, or write the init containers as a list", second.name()),
        );
    }
}
