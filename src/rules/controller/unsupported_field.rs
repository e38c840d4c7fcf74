use crate::api::{CHILD_KINDS, ContainerMode};
use crate::arc::flags::FLAGS;
use crate::arc::{Feature, POD_FIELDS, Version, Versions};
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// A field or flag is not in the ARC of `arcVersion`. Its CRD would drop the field without a word, and its
    /// controller exits on a flag that it does not know.
    ///
    /// ```yaml
    /// arcVersion: 0.13.1
    /// defaults: {scaleSetLabels: [linux]}
    /// ```
    "unsupported-field", Fixed, Fleet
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
        checker.check(&fleet.written()["controller"], flag.field, flag.versions);
    }
    fleet.runners.iter().for_each(|runner| checker.check_runner(runner));
}

struct VersionCheck<'a, 'b> {
    version: Version,
    report: &'a mut Report<'b>,
}

impl VersionCheck<'_, '_> {
    fn check_runner(&mut self, runner: &Runner) {
        let tree = &runner.tree;
        for (pattern, feature) in SETTINGS {
            self.check(tree, pattern, feature.versions());
        }
        for (kind, _) in CHILD_KINDS {
            self.check(&tree["resourceMeta"], kind, Feature::MetadataFields.versions());
        }
        if runner.mode() == ContainerMode::KubernetesNovolume && !self.version.has(Feature::NoVolumeMode) {
            self.refuse(&tree["containerMode"], runner.mode().as_str(), Feature::NoVolumeMode.versions());
        }
        let version = self.version;
        for (versions, patterns) in POD_FIELDS.iter().filter(|(versions, _)| !versions.contains(version)) {
            for pattern in *patterns {
                for pod in [tree, &tree["listener"]] {
                    self.check(pod, pattern, *versions);
                    if let Some(rest) = pattern.strip_prefix("containers.") {
                        self.check(&pod["initContainers"], rest, *versions);
                    }
                }
            }
        }
    }

    fn check(&mut self, node: &Node, pattern: &str, versions: Versions) {
        if versions.contains(self.version) {
            return;
        }
        match pattern.split_once('.') {
            Some(("*", rest)) => node.values().chain(node.items()).for_each(|child| self.check(child, rest, versions)),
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
