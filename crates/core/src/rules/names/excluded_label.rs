use crate::arc::key;
use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// A prefix in `excludeLabelPropagationPrefixes` covers a label of ARC's own or of `spec.labels`. The controller
    /// strips it from the objects that it makes, and its metrics and `doctor` go by those labels.
    ///
    /// ```yaml
    /// controller:
    ///   install: true
    ///   flags: {excludeLabelPropagationPrefixes: [app.kubernetes.io/]}
    /// ```
    "excluded-label", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for prefix in fleet.written().controller().flags().exclude_label_propagation_prefixes().items() {
        let mut needed = [key::VERSION, key::COMPONENT, key::PART_OF, key::SET_NAME]
            .into_iter()
            .chain(fleet.written().labels().keys());
        if let Some(label) = needed.find(|label| label.starts_with(prefix.text())) {
            report.at(
                &prefix.origin,
                format!("this keeps `{label}` off what the controller makes"),
                "write a longer prefix",
            );
        }
    }
}
