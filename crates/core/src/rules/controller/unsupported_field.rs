use std::sync::LazyLock;

use crate::api::{CHILD_KINDS, ContainerMode};
use crate::arc::flags::FLAGS;
use crate::arc::{Feature, POD_FIELDS, Version, Versions};
use crate::resolve::{Fleet, Set};
use crate::rules::{Platform, Report, rule};
use crate::yaml::Node;

rule! {
    /// A field or flag is not in the ARC of `arcVersion`. Its CRD would drop the field without a word, and its
    /// controller exits on a flag that it does not know.
    ///
    /// ```yaml
    /// arcVersion: 0.13.1
    /// defaults: {scaleSetLabels: [linux]}
    /// ```
    "unsupported-field", Fixed, Fleet + Set
}

const SETTINGS: [(&str, Feature); 4] = [
    ("listenerConfig", Feature::ListenerConfig),
    ("listenerMetrics", Feature::ListenerMetrics),
    ("keyVault", Feature::KeyVault),
    ("scaleSetLabels", Feature::ScaleSetLabels),
];

/// The paths of [`POD_FIELDS`] as keys. Each that is for containers is there for init containers too.
static POD_PATHS: LazyLock<Vec<(Versions, Vec<&str>)>> = LazyLock::new(|| {
    let mut paths = Vec::new();
    for (versions, patterns) in POD_FIELDS {
        for keys in patterns.iter().map(|pattern| pattern.split('.').collect::<Vec<_>>()) {
            paths.extend(
                keys.strip_prefix(&["containers"]).map(|rest| (*versions, [&["initContainers"], rest].concat())),
            );
            paths.push((*versions, keys));
        }
    }
    paths
});

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for flag in FLAGS.iter().filter(|flag| !flag.versions.contains(fleet.version)) {
        refuse_at(fleet.written().controller().0, &flag.path(), flag.versions, fleet.version, report);
    }
}

fn check_set(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (fields, version) = (set.fields(), platform.version);
    for (field, feature) in SETTINGS {
        refuse_at(fields.0, &[field], feature.versions(), version, report);
    }
    for (kind, _) in CHILD_KINDS {
        refuse_at(fields.resource_meta(), &[kind], Feature::MetadataFields.versions(), version, report);
    }
    if set.mode() == ContainerMode::KubernetesNovolume && !version.has(Feature::NoVolumeMode) {
        refuse(fields.mode(), set.mode().as_str(), Feature::NoVolumeMode.versions(), version, report);
    }
    for (versions, path) in POD_PATHS.iter() {
        for pod in [fields, fields.listener()] {
            refuse_at(pod.0, path, *versions, version, report);
        }
    }
}

/// Refuses what `root` has at `path`, unless `version` is among the `versions` that have that field.
fn refuse_at(root: &Node, path: &[&str], versions: Versions, version: Version, report: &mut Report<'_>) {
    if let Some(name) = path.last()
        && !versions.contains(version)
    {
        root.each_at(path, &mut |value| {
            if !value.is_empty() {
                refuse(value, name, versions, version, report);
            }
        });
    }
}

fn refuse(node: &Node, name: &str, versions: Versions, version: Version, report: &mut Report<'_>) {
    let help = if version < versions.since { "remove it, or upgrade" } else { "remove it: ARC has dropped it" };
    report.at(&node.origin, format!("`{name}` needs ARC {versions}, and `arcVersion` is {version}"), help);
}
