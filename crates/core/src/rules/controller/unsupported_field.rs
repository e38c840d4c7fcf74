use crate::api::{CHILD_KINDS, ContainerMode};
use crate::arc::flags::FLAGS;
use crate::arc::{Feature, POD_FIELDS, Version, Versions};
use crate::resolve::{Fleet, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::SetFields;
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

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut checker = VersionCheck { version: fleet.version, report };
    for flag in FLAGS {
        checker.check(fleet.written().controller().0, flag.field, flag.versions);
    }
}

fn check_set(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    VersionCheck { version: platform.version, report }.check_set(set);
}

struct VersionCheck<'a, 'b> {
    version: Version,
    report: &'a mut Report<'b>,
}

impl VersionCheck<'_, '_> {
    fn check_set(&mut self, set: &Set) {
        let tree = SetFields(&set.tree);
        for (pattern, feature) in SETTINGS {
            self.check(tree.0, pattern, feature.versions());
        }
        for (kind, _) in CHILD_KINDS {
            self.check(tree.resource_meta(), kind, Feature::MetadataFields.versions());
        }
        if set.mode() == ContainerMode::KubernetesNovolume && !self.version.has(Feature::NoVolumeMode) {
            self.refuse(tree.mode(), set.mode().as_str(), Feature::NoVolumeMode.versions());
        }
        let version = self.version;
        for (versions, patterns) in POD_FIELDS.iter().filter(|(versions, _)| !versions.contains(version)) {
            for pattern in *patterns {
                for pod in [tree, tree.listener()] {
                    self.check(pod.0, pattern, *versions);
                    if let Some(rest) = pattern.strip_prefix("containers.") {
                        self.check(pod.init_containers(), rest, *versions);
                    }
                }
            }
        }
    }

    fn check(&mut self, node: &Node, pattern: &str, versions: Versions) {
        if node.is_null() || versions.contains(self.version) {
            return;
        }
        match pattern.split_once('.') {
            Some(("*", rest)) => node.children().for_each(|child| self.check(child, rest, versions)),
            Some((key, rest)) => self.check(&node[key], rest, versions),
            None if node[pattern].is_empty() => {}
            None => self.refuse(&node[pattern], pattern, versions),
        }
    }

    fn refuse(&mut self, node: &Node, name: &str, versions: Versions) {
        let message = format!("`{name}` needs ARC {versions}, and `arcVersion` is {}", self.version);
        let help =
            if self.version < versions.since { "remove it, or upgrade" } else { "remove it: ARC has dropped it" };
        self.report.at(&node.origin, message, help);
    }
}
