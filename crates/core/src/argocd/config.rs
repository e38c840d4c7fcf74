//! Health checks and ignore rules, for `argocd-cm`.

use crate::arc::{self, key};
use crate::yaml::{self, Node, Style, node};

const WAITING: &str = include_str!("health/waiting.lua");
const COUNTS: &str = include_str!("health/counts.lua");

/// Each kind's script, in parts.
const HEALTH: [(&str, &[&str]); 5] = [
    ("actions.github.com_AutoscalingListener", &[include_str!("health/autoscaling_listener.lua")]),
    ("actions.github.com_AutoscalingRunnerSet", &[WAITING, COUNTS, include_str!("health/autoscaling_runner_set.lua")]),
    ("actions.github.com_EphemeralRunner", &[include_str!("health/ephemeral_runner.lua")]),
    ("actions.github.com_EphemeralRunnerSet", &[WAITING, COUNTS, include_str!("health/ephemeral_runner_set.lua")]),
    ("actions.summerwind.dev_Runner", &[include_str!("health/legacy_runner.lua")]),
];

pub fn config(namespace: &str) -> Node {
    let mut data = Node::map(
        HEALTH.map(|(kind, parts)| (format!("resource.customizations.health.{kind}").into(), parts.join("\n").into())),
    );
    let ignored = yaml::to_yaml(&node!({"jsonPointers": (written_by_controller())}), Style::Ordered);
    data.set(&[&format!("resource.customizations.ignoreDifferences.{}_{}", arc::GROUP, arc::SET.name)], ignored);
    super::settings(namespace, data)
}

/// JSON pointers to what the controller writes on a set, and to nothing else: what is ignored is not synced either.
pub(super) fn written_by_controller() -> Node {
    let pointer = |field: &str, key: &str| format!("/metadata/{field}/{}", key.replace('/', "~1"));
    let annotations = key::WRITTEN_ANNOTATIONS.iter().map(|key| pointer("annotations", key));
    annotations.chain(key::WRITTEN_LABELS.iter().map(|key| pointer("labels", key))).collect()
}
