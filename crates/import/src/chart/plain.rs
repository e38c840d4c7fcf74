//! The runner chart's values that a fleet writes under the same path.

use runner_fleet_core::api::CHILD_KINDS;
use runner_fleet_core::arc::{Feature, Versions};
use runner_fleet_core::yaml::{Node, Value};

use super::values::Values;

/// The paths of those values, each with the versions of the chart that read it.
const PATHS: [(&str, Versions); 11] = [
    ("runnerGroup", Versions::ALL),
    ("proxy.http.url", Versions::ALL),
    ("proxy.http.credentialSecretRef", Versions::ALL),
    ("proxy.https.url", Versions::ALL),
    ("proxy.https.credentialSecretRef", Versions::ALL),
    ("githubServerTLS.certificateFrom.configMapKeyRef.name", Versions::ALL),
    ("githubServerTLS.certificateFrom.configMapKeyRef.key", Versions::ALL),
    ("githubServerTLS.runnerMountPath", Versions::ALL),
    ("listenerMetrics", Feature::ListenerMetrics.versions()),
    ("listenerConfig.scaler.qps", Feature::ListenerConfig.versions()),
    ("listenerConfig.scaler.burst", Feature::ListenerConfig.versions()),
];
/// The chart reads these only if they are lists.
const LISTS: [(&str, Versions); 2] =
    [("proxy.noProxy", Versions::ALL), ("scaleSetLabels", Feature::ScaleSetLabels.versions())];
/// The chart reads these only if the first of them is set.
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
        paths.extend(VAULT.map(|path| (path, Feature::KeyVault.versions())));
    }
    let mut settings = metadata(values);
    for (path, versions) in paths {
        copy(values, path, versions, &mut settings);
    }
    for bound in ["minRunners", "maxRunners"] {
        settings.set(&[bound], values.take_if(bound, |bound| matches!(bound.value, Value::Int(_) | Value::Float(_))));
    }
    settings
}

fn copy(values: &mut Values<'_>, path: &str, versions: Versions, settings: &mut Node) {
    settings.set(&path.split('.').collect::<Vec<_>>(), values.take_in(versions, path));
    // A missing field is then reported where its siblings were written.
    if let Some((parent, _)) = path.rsplit_once('.')
        && let Some(map) = parent.split('.').try_fold(settings, Node::get_mut)
    {
        map.origin = values.peek(parent).origin.clone();
    }
}

fn metadata(values: &mut Values<'_>) -> Node {
    if !values.version.has(Feature::ChartMetadata) {
        return Node::default();
    }
    let mut settings = values.take_both("");
    let children = if values.version.has(Feature::MetadataFields) { &CHILD_KINDS[..] } else { &[] };
    for kind in ["autoscalingRunnerSet"].into_iter().chain(children.iter().map(|(kind, _)| *kind)) {
        settings.set(&["resourceMeta", kind], values.take_both(&format!("resourceMeta.{kind}.")).or_absent());
    }
    settings
}
