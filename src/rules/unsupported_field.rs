use super::{Report, rule};
use crate::api::{CHILD_KINDS, ContainerMode};
use crate::arc::{Feature, POD_FIELDS, Version};
use crate::resolve::{Fleet, Runner};
use crate::yaml::Node;

rule! {
    /// A field needs a later ARC than `arcVersion`. An older CRD would drop it without a word, and an older
    /// controller exits on a flag that it does not know.
    ///
    /// ```yaml
    /// arcVersion: 0.13.1
    /// defaults: {scaleSetLabels: [linux]}
    /// ```
    "unsupported-field", Fixed, Fleet
}

const SETTINGS: [(&str, Feature); 3] = [
    ("listenerMetrics", Feature::ListenerMetrics),
    ("keyVault", Feature::KeyVault),
    ("scaleSetLabels", Feature::ScaleSetLabels),
];

const CONTROLLER: [(&str, Feature); 7] = [
    ("flags.excludeLabelPropagationPrefixes", Feature::ExcludeLabelPrefixFlag),
    ("flags.runnerMaxConcurrentReconciles", Feature::ConcurrencyFlags),
    ("flags.k8sClientRateLimiterQPS", Feature::ConcurrencyFlags),
    ("flags.k8sClientRateLimiterBurst", Feature::ConcurrencyFlags),
    ("flags.rateLimiter.name", Feature::DiagnosticFlags),
    ("flags.healthProbeBindAddress", Feature::DiagnosticFlags),
    ("pprof.addr", Feature::DiagnosticFlags),
];

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut gate = Gate { version: fleet.version, report };
    for (pattern, feature) in CONTROLLER {
        gate.check(&fleet.written()["controller"], pattern, feature.since());
    }
    fleet.runners.iter().for_each(|runner| gate.check_runner(runner));
}

struct Gate<'a, 'b> {
    version: Version,
    report: &'a mut Report<'b>,
}

impl Gate<'_, '_> {
    fn check_runner(&mut self, runner: &Runner) {
        let tree = &runner.tree;
        for (pattern, feature) in SETTINGS {
            self.check(tree, pattern, feature.since());
        }
        for (kind, _) in CHILD_KINDS {
            self.check(&tree["resourceMeta"], kind, Feature::MetadataFields.since());
        }
        if runner.mode() == ContainerMode::KubernetesNovolume && !self.version.has(Feature::NoVolumeMode) {
            self.refuse(&tree["containerMode"], runner.mode().as_str(), Feature::NoVolumeMode.since());
        }
        let version = self.version;
        for (since, patterns) in POD_FIELDS.iter().filter(|(since, _)| version < *since) {
            for pattern in *patterns {
                for pod in [tree, &tree["listener"]] {
                    self.check(pod, pattern, *since);
                    if let Some(rest) = pattern.strip_prefix("containers.") {
                        self.check(&pod["initContainers"], rest, *since);
                    }
                }
            }
        }
    }

    fn check(&mut self, node: &Node, pattern: &str, since: Version) {
        if self.version >= since {
            return;
        }
        match pattern.split_once('.') {
            Some(("*", rest)) => node.values().chain(node.items()).for_each(|child| self.check(child, rest, since)),
            Some((key, rest)) => self.check(&node[key], rest, since),
            None if node[pattern].is_empty() => {}
            None => self.refuse(&node[pattern], pattern, since),
        }
    }

    fn refuse(&mut self, node: &Node, name: &str, since: Version) {
        let message = format!("`{name}` needs ARC {since}, and `arcVersion` is {}", self.version);
        self.report.at(&node.origin, message, format!("remove it, or upgrade to {since} or later"));
    }
}
