use crate::api::key as ours;
use crate::arc::{ControllerPod, Version, key};
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, PodRole};
use crate::rules::rendered::label;
use crate::rules::{Manifests, Report, rule, sites};

rule! {
    /// A label or annotation belongs to ARC, a host or this tool. Above all, the controller deletes any set whose
    /// `app.kubernetes.io/version` is not its own.
    ///
    /// ```yaml
    /// labels: {app.kubernetes.io/version: 1.0.0}
    /// ```
    "reserved-key", Fixed, Fleet and Manifests
}

const REMADE: &str = "remove it: Argo CD would replace the object at a sync, and a set would lose its scale set";
const OTHER_KEY: &str = "choose another key";

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for site in sites::metadata(fleet) {
        let labels =
            site.node["labels"].entries().map(|(name, value)| (name, value, reserved_label(name, site.is_pod)));
        let annotations = site.node["annotations"].entries();
        let annotations =
            annotations.map(|(name, value)| (name, value, reserved_annotation(name, value.text(), site.is_pod)));
        for (name, value, help) in labels.chain(annotations) {
            if let Some(help) = help {
                report.at(&value.origin, format!("`{name}` is reserved"), help);
            }
        }
    }
    let Some(pod) = &fleet.controller.pod else { return };
    for (name, value) in pod
        .labels
        .entries()
        .filter(|(name, value)| fleet.controller.selector.get(name).is_some_and(|selected| selected != *value))
    {
        let help = "choose another key, or move it to `defaults.labels`, which the controller does not get";
        report.at(&value.origin, format!("`{name}` is in the controller's selector, with another value"), help);
    }
}

/// What to do instead, if the label is reserved.
pub fn reserved_label(name: &str, is_pod: bool) -> Option<&'static str> {
    match name {
        key::VERSION => {
            Some("remove it: it is set from `arcVersion`, and the controller looks after no set that has another")
        }
        key::COMPONENT | key::PART_OF if !is_pod => Some(OTHER_KEY),
        "actions-ephemeral-runner" | "pod-template-hash" | "runner-pod" => Some(OTHER_KEY),
        _ => (name.starts_with(key::PREFIX) || name.starts_with(ours::PREFIX)).then_some(OTHER_KEY),
    }
}

/// What to do instead, if the annotation is reserved.
pub fn reserved_annotation(name: &str, value: &str, is_pod: bool) -> Option<&'static str> {
    const PREFIXES: [&str; 3] = [key::PREFIX, ours::PREFIX, "internal.config.kubernetes.io/"];
    match name {
        ours::ALLOW_DELETE => None,
        _ if !is_pod && has_remade(name, value) => Some(REMADE),
        ours::SYNC_WAVE if !is_pod => Some("write `spec.lifecycle.syncWave`, which moves all the waves together"),
        ours::LOCAL_CONFIG | ours::FUNCTION => Some("it belongs in the RunnerFleet's own `metadata.annotations`"),
        key::SCALE_SET_ID | "config.kubernetes.io/path" | "config.kubernetes.io/index" => Some(OTHER_KEY),
        _ => PREFIXES.iter().any(|prefix| name.starts_with(prefix)).then_some(OTHER_KEY),
    }
}

/// Whether Argo CD replaces an object with this annotation, or runs it as a hook.
fn has_remade(name: &str, value: &str) -> bool {
    let replaces = || value.split(',').any(|option| ["Replace=true", "Force=true"].contains(&option.trim()));
    matches!(name, "argocd.argoproj.io/hook" | "helm.sh/hook") || name == ours::SYNC_OPTIONS && replaces()
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    for (set, manifest) in &manifests.sets {
        for (name, value) in manifest.metadata().annotations().entries() {
            if has_remade(name, value.text()) {
                report.at(&value.origin, format!("`{name}` is reserved"), REMADE);
            }
        }
        let stated = label(manifest, key::VERSION);
        let controller =
            manifests.controller_for(&set.namespace).and_then(|(_, own)| ControllerPod::of_deployment(own).version());
        let known: Vec<_> = controller.map_or_else(
            || manifests.fleets_of(manifest).map(|fleet| fleet.version).collect(),
            |version| vec![version],
        );
        let is_right = match known.as_slice() {
            [] => Version::parse(stated.text())
                .is_some_and(|version| version.0 == Version::NEWEST.0 && version >= Version::OLDEST),
            known => known.iter().any(|version| version.spares(stated.text())),
        };
        if !is_right {
            let message =
                format!("`{}` is not the controller's version, so the controller drops this set", key::VERSION);
            report.at(
                stated.origin.or(&manifest.origin),
                message,
                "let `arcVersion` set this label, and give yours another key",
            );
        }
    }
    // Selectors and the guard find the fleet's objects by these.
    let controllers = manifests.workloads(PodRole::Controller);
    let managers = manifests.sets.iter().filter_map(|(set, manifest)| {
        manifests.objects.get(&Kind::ROLE.id(&set.namespace, manifest.metadata().annotation(ours::MANAGER_ROLE)))
    });
    let wanted = controllers.map(|(_, manifest)| (*manifest, key::PART_OF, key::CONTROLLER_PART));
    for (manifest, key, value) in wanted.chain(managers.map(|role| (*role, key::COMPONENT, ours::MANAGER_COMPONENT))) {
        let stated = label(manifest, key);
        if label(manifest, ours::FLEET).as_str().is_some() && stated.text() != value {
            report.at(stated.origin.or(&manifest.origin), format!("`{key}` is reserved"), OTHER_KEY);
        }
    }
}
