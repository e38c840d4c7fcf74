//! The fields of a legacy object. Each is taken as it is carried over, and whatever is left is named with its reason.

use runner_fleet_core::yaml::{Node, Value};

use crate::intake::Intake;

const BY_LISTENER: &str = "the listener scales by the jobs that wait, so a set needs no such thing";
const OF_WORKLOAD: &str = "it steers the legacy controller or its StatefulSets, and a set has neither";
const WITHOUT_DOCKER: &str = "this runner has no Docker daemon; give it `containerMode: dind` if it needs one";

/// Fields that have no equal, or none for this runner, with the reason and what to do instead.
const REASONS: [(&[&str], &str); 12] = [
    (&["metrics", "scaleUpTriggers", "scaleDownDelaySecondsAfterScaleOut", "capacityReservations"], BY_LISTENER),
    (&["githubAPICredentialsFrom"], "the listener uses the runner's own `githubConfigSecret`"),
    (&["replicas"], "its autoscaler set this, and the autoscaler's bounds are carried over"),
    (
        &[
            "effectiveTime",
            "minReadySeconds",
            "ordinals",
            "persistentVolumeClaimRetentionPolicy",
            "podManagementPolicy",
            "revisionHistoryLimit",
            "selector",
            "serviceName",
            "updateStrategy",
        ],
        OF_WORKLOAD,
    ),
    (&["group"], "a repository has no runner groups, so legacy ARC ignored it too"),
    (&["ephemeral"], "each runner of a set takes one job; keep what jobs share in a cache or a volume"),
    (&["ephemeralContainers"], "no pod can be created with them; add one with `kubectl debug`"),
    (
        &["workDir"],
        "jobs now work in /home/runner/_work, and mounts have followed; change scripts that name the old folder",
    ),
    (
        &["dockerEnv", "dockerMTU", "dockerRegistryMirror", "dockerVolumeMounts", "dockerdContainerResources"],
        WITHOUT_DOCKER,
    ),
    (&["dockerVarRunVolumeSizeLimit"], "that volume holds only a socket; to bound it, set `volumes.dind-sock`"),
    (
        &["volumeSizeLimit", "volumeStorageMedium"],
        "it shaped the volume at /runner, which is gone; to shape the work folder, set `volumes.work`",
    ),
    (
        &["serviceAccountName", "workVolumeClaimTemplate"],
        "legacy ARC read it here only with `containerMode: kubernetes`",
    ),
];

const LISTS: [&str; 11] = [
    "containers",
    "dockerEnv",
    "dockerVolumeMounts",
    "env",
    "initContainers",
    "labels",
    "scheduledOverrides",
    "sidecarContainers",
    "volumeClaimTemplates",
    "volumeMounts",
    "volumes",
];
const FLAGS: [&str; 2] = ["dockerEnabled", "dockerdWithinRunnerContainer"];

/// A count, also one in quotes.
pub(super) fn count(written: &Node) -> Option<u32> {
    written.to_text()?.parse().ok()
}

#[derive(Default)]
pub(super) struct Fields(Node);

impl Fields {
    pub fn new(written: &Node) -> Self {
        Self(written.without_nulls())
    }

    /// Refuses what would otherwise read as an empty list, or as a default. A placeholder is the usual cause.
    pub fn require_types(&self, intake: &mut Intake<'_>) {
        let lists = LISTS.into_iter().filter(|field| !self.0[field].is_list()).map(|field| (field, "a list"));
        let flags = FLAGS.into_iter().filter(|field| !matches!(self.0[field].value, Value::Bool(_)));
        for (field, wanted) in lists.chain(flags.map(|field| (field, "`true` or `false`"))) {
            if self.0.has(field) {
                let help = "write it so, or import what is deployed: `runner-fleet import --live`";
                intake.refuse(&self.0[field].origin, format!("`{field}` has to be {wanted}"), help);
            }
        }
    }

    pub fn peek(&self, field: &str) -> &Node {
        &self.0[field]
    }

    /// Null for what is empty, which Go does not tell from what is absent.
    pub fn take(&mut self, field: &str) -> Node {
        Some(self.0.remove(&[field])).filter(|value| !value.is_blank()).into()
    }

    pub fn take_if(&mut self, field: &str, has_use: bool) -> Node {
        if has_use { self.take(field) } else { Node::default() }
    }

    pub fn report(self, intake: &mut Intake<'_>) {
        for (field, value) in self.0.entries().filter(|(_, value)| !value.is_blank()) {
            let (message, help) = match REASONS.iter().find(|(fields, _)| fields.contains(&field.as_str())) {
                Some((_, reason)) => (format!("`{field}` is left out"), *reason),
                None => (
                    format!("legacy ARC has no field `{field}` here, so it is left out"),
                    "it had no effect; add what you meant to the fleet",
                ),
            };
            intake.left_out(&value.origin, message, help);
        }
    }
}
