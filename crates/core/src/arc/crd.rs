//! How old a CRD of ARC's is. It has no version of its own, so its fields have to tell.

use super::{EPHEMERAL_SET, Feature, LISTENER, RUNNER, SET, Version, Versions};
use crate::kubernetes::Kind;
use crate::yaml::Node;

/// For each kind, fields of `spec` that its CRD has from some version on.
const FIELDS: [(Kind<'_>, &str, Versions); 11] = [
    (SET, "listenerConfig", Feature::ListenerConfig.versions()),
    (EPHEMERAL_SET, "patchID", Versions::ALL),
    (SET, "listenerMetrics", Feature::ListenerMetrics.versions()),
    (LISTENER, "metrics", Feature::ListenerMetrics.versions()),
    (SET, "vaultConfig", Feature::KeyVault.versions()),
    (LISTENER, "vaultConfig", Feature::KeyVault.versions()),
    (RUNNER, "vaultConfig", Feature::KeyVault.versions()),
    (SET, "runnerScaleSetLabels", Feature::ScaleSetLabels.versions()),
    (LISTENER, "roleMetadata", Feature::MetadataFields.versions()),
    (EPHEMERAL_SET, "ephemeralRunnerMetadata", Feature::MetadataFields.versions()),
    (RUNNER, "ephemeralRunnerConfigSecretMetadata", Feature::MetadataFields.versions()),
];

/// The schemas of the fields of `spec`, by name.
pub fn spec_fields(crd: &Node) -> &Node {
    let version = crd["spec"]["versions"].items().first().unwrap_or(Node::ABSENT);
    &version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
}

/// A field of `spec` that `version` uses, and that `crd` lacks. The server drops such a field without a word.
pub fn missing_field(crd: &Node, version: Version) -> Option<&'static str> {
    let (kind, fields) = (crd["spec"]["names"]["kind"].text(), spec_fields(crd));
    let mut wanted = FIELDS.iter().filter(|(owner, _, versions)| owner.name == kind && versions.contains(version));
    wanted.find(|(_, field, _)| !fields.has(field)).map(|(_, field, _)| *field)
}
