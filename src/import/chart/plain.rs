//! The runner chart's values that a fleet writes under the same path.

use super::values::Values;
use crate::api::CHILD_KINDS;
use crate::arc::{Feature, Version};
use crate::yaml::{Node, Value};

/// From this chart version on, the values `labels`, `annotations` and `resourceMeta` are read.
pub(super) const METADATA_SINCE: Version = Version(0, 11, 0);

/// Each with the chart version that first reads it.
const PATHS: [(&str, Version); 9] = [
    ("runnerGroup", Version::OLDEST),
    ("proxy.http.url", Version::OLDEST),
    ("proxy.http.credentialSecretRef", Version::OLDEST),
    ("proxy.https.url", Version::OLDEST),
    ("proxy.https.credentialSecretRef", Version::OLDEST),
    ("githubServerTLS.certificateFrom.configMapKeyRef.name", Version::OLDEST),
    ("githubServerTLS.certificateFrom.configMapKeyRef.key", Version::OLDEST),
    ("githubServerTLS.runnerMountPath", Version::OLDEST),
    ("listenerMetrics", Feature::ListenerMetrics.since()),
];
/// Read only if they are lists.
const LISTS: [(&str, Version); 2] =
    [("proxy.noProxy", Version::OLDEST), ("scaleSetLabels", Feature::ScaleSetLabels.since())];
/// Read only if the first is set.
const VAULT: [&str; 6] = [
    "keyVault.type",
    "keyVault.proxy",
    "keyVault.azureKeyVault.url",
    "keyVault.azureKeyVault.tenantId",
    "keyVault.azureKeyVault.clientId",
    "keyVault.azureKeyVault.certificatePath",
];

pub(super) fn settings(values: &mut Values<'_>) -> Node {
    let mut paths = PATHS.to_vec();
    paths.extend(LISTS.into_iter().filter(|(path, _)| values.peek(path).is_list()));
    if !values.peek(VAULT[0]).text().is_empty() {
        paths.extend(VAULT.map(|path| (path, Feature::KeyVault.since())));
    }
    let mut settings = metadata(values);
    for (path, since) in paths {
        copy(values, path, since, &mut settings);
    }
    for bound in ["minRunners", "maxRunners"] {
        settings.set(&[bound], values.take_if(bound, |bound| matches!(bound.value, Value::Int(_) | Value::Float(_))));
    }
    settings
}

fn copy(values: &mut Values<'_>, path: &str, since: Version, settings: &mut Node) {
    settings.set(&path.split('.').collect::<Vec<_>>(), values.take_since(since, path));
    // A missing field is then reported where its siblings were written.
    if let Some((parent, _)) = path.rsplit_once('.')
        && let Some(map) = parent.split('.').try_fold(settings, Node::get_mut)
    {
        map.origin = values.peek(parent).origin.clone();
    }
}

fn metadata(values: &mut Values<'_>) -> Node {
    let mut owners = vec![(vec![], METADATA_SINCE), (vec!["resourceMeta", "autoscalingRunnerSet"], METADATA_SINCE)];
    owners.extend(CHILD_KINDS.map(|(kind, _)| (vec!["resourceMeta", kind], Feature::MetadataFields.since())));
    owners.retain(|(_, since)| values.version >= *since);
    let mut settings = Node::default();
    for (owner, _) in owners {
        for field in ["labels", "annotations"] {
            let path = [&owner[..], &[field]].concat();
            settings.set(&path, values.take_metadata(&path.join("."), false));
        }
    }
    settings
}
