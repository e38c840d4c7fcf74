use crate::api::key as ours;
use crate::arc::key;
use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};

rule! {
    /// A label or annotation belongs to ARC, a host or this tool. Above all, the controller deletes any set whose
    /// `app.kubernetes.io/version` is not its own.
    ///
    /// ```yaml
    /// labels: {app.kubernetes.io/version: 1.0.0}
    /// ```
    "reserved-key", Fixed, Fleet
}

const OTHER_KEY: &str = "choose another key";

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for site in sites::metadata(fleet) {
        for (field, why) in [("labels", reserved_label as fn(&str, bool) -> _), ("annotations", reserved_annotation)] {
            for (name, value) in site.node[field].entries() {
                if let Some(help) = why(name, site.is_pod) {
                    report.at(&value.origin, format!("`{name}` is reserved"), help);
                }
            }
        }
    }
    let Some(pod) = &fleet.controller.pod else { return };
    for (name, value) in pod
        .labels
        .entries()
        .filter(|(name, value)| fleet.controller.selector.get(name).is_some_and(|own| own != *value))
    {
        let help = "choose another key, or move it to `defaults.labels`, which the controller does not get";
        report.at(&value.origin, format!("`{name}` is in the controller's selector, with another value"), help);
    }
}

/// What to do instead, if the label is reserved.
pub fn reserved_label(name: &str, is_pod: bool) -> Option<&'static str> {
    match name {
        key::VERSION => {
            Some("remove it: it is set from `arcVersion`, and the controller deletes a set that has another")
        }
        key::COMPONENT | key::PART_OF if !is_pod => Some(OTHER_KEY),
        "actions-ephemeral-runner" | "pod-template-hash" | "runner-pod" => Some(OTHER_KEY),
        _ => (name.starts_with(key::PREFIX) || name.starts_with(ours::PREFIX)).then_some(OTHER_KEY),
    }
}

/// What to do instead, if the annotation is reserved.
pub fn reserved_annotation(name: &str, is_pod: bool) -> Option<&'static str> {
    const PREFIXES: [&str; 3] = [key::PREFIX, ours::PREFIX, "internal.config.kubernetes.io/"];
    match name {
        ours::ALLOW_DELETE => None,
        ours::SYNC_WAVE if !is_pod => Some("write `spec.lifecycle.syncWave`, which moves all the waves together"),
        ours::LOCAL_CONFIG | ours::FUNCTION => Some("it belongs in the RunnerFleet's own `metadata.annotations`"),
        key::SCALE_SET_ID | "config.kubernetes.io/path" | "config.kubernetes.io/index" => Some(OTHER_KEY),
        _ => PREFIXES.iter().any(|prefix| name.starts_with(prefix)).then_some(OTHER_KEY),
    }
}
