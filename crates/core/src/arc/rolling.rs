//! What the controller replaces when a set changes.

use super::{Feature, Version};

/// The fields of a set's `spec` for which one generation of the controller replaces idle runners, or the listener.
pub struct RollRules {
    runners: &'static [&'static str],
    /// It re-creates the listener for every field but these.
    listener_ignores: &'static [&'static str],
    /// Whether it does so for the annotation `values-hash`; if not, it does for the set's labels.
    pub reads_values_hash: bool,
}

impl RollRules {
    pub fn of(version: Version) -> Self {
        if version.has(Feature::OneEphemeralSet) {
            return Self {
                runners: &[
                    "githubConfigUrl",
                    "githubConfigSecret",
                    "proxy",
                    "githubServerTLS",
                    "template",
                    "vaultConfig",
                    "ephemeralRunnerConfigSecretMetadata",
                ],
                listener_ignores: &[
                    "template",
                    "runnerScaleSetName",
                    "runnerScaleSetLabels",
                    "ephemeralRunnerSetMetadata",
                    "ephemeralRunnerMetadata",
                    "ephemeralRunnerConfigSecretMetadata",
                ],
                reads_values_hash: false,
            };
        }
        Self {
            runners: &[
                "githubConfigUrl",
                "githubConfigSecret",
                "runnerGroup",
                "runnerScaleSetName",
                "proxy",
                "githubServerTLS",
                "template",
            ],
            listener_ignores: &[],
            reads_values_hash: true,
        }
    }

    pub fn rolls_runners(&self, field: &str) -> bool {
        self.runners.contains(&field)
    }

    pub fn restarts_listener(&self, field: &str) -> bool {
        !self.listener_ignores.contains(&field)
    }
}
