use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The controller does not copy this field from a listener template to the listener pod.
    ///
    /// ```yaml
    /// defaults:
    ///   listener: {pod: {automountServiceAccountToken: false}}
    /// ```
    "listener-field-ignored", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    for field in ["automountServiceAccountToken", "hostnameOverride", "resources", "workloadRef"] {
        if let Some(value) = runner.listener.fields.get(field) {
            report.at(&value.origin, format!("the controller ignores `{field}` for a listener"), "remove it");
        }
    }
}
