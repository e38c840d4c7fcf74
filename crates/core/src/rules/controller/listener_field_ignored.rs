use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The controller does not copy this field from a listener template to the listener pod.
    ///
    /// ```yaml
    /// defaults:
    ///   listener: {pod: {automountServiceAccountToken: false}}
    /// ```
    "listener-field-ignored", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    // A listener gets its token unasked.
    for field in ["automountServiceAccountToken", "hostnameOverride", "resources", "workloadRef"] {
        if let Some(value) = set.listener.fields.get(field).filter(|value| !value.is_true() && !value.is_empty()) {
            report.at(&value.origin, format!("the controller ignores `{field}` for a listener"), "remove it");
        }
    }
}
