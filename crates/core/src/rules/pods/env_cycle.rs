use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// Variables refer to each other in a circle. Kubernetes expands only those defined earlier, so one `$(NAME)` stays
    /// as it is.
    ///
    /// ```yaml
    /// defaults:
    ///   containers:
    ///     runner: {env: {A: $(B), B: $(A)}}
    /// ```
    "env-cycle", Error, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    if let Some(variable) = &pod.env_circle {
        let message = format!("`{}` refers to itself through other variables", variable["name"].text());
        report.at(&variable.origin, message, "break the circle; `$$(NAME)` is the text `$(NAME)`");
    }
}
