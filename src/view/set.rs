//! A set: as a fleet's settings, and as ARC's object.

use super::PodTemplate;
use crate::yaml::Node;

views! {
    SetFields of crate::api::Settings {
        dind: "dind" as DindFields,
        group: "runnerGroup",
        listener_metrics: "listenerMetrics",
        max_runners: "maxRunners",
        min_runners: "minRunners",
        mode: "containerMode",
        name: "name",
        namespace: "namespace",
        os: "os",
        pod_security: "podSecurity",
        proxy: "proxy",
        runs_on: "runsOn",
        scale_set_labels: "scaleSetLabels",
        schedule: "schedule",
        secret: "githubConfigSecret",
        server_tls: "githubServerTLS",
        server_url: "githubServerUrl",
        vault: "keyVault",
    }
    DindFields of crate::api::Dind {
        daemon: "daemon",
        mtu: "mtu",
    }
    SetSpec {
        group: "runnerGroup",
        listener: "listenerTemplate" as PodTemplate,
        max_runners: "maxRunners",
        min_runners: "minRunners",
        pod: "template" as PodTemplate,
        runs_on: "runnerScaleSetName",
        secret: "githubConfigSecret",
        server_tls: "githubServerTLS",
        url: "githubConfigUrl",
        vault: "vaultConfig",
    }
}

impl<'a> SetSpec<'a> {
    /// Of an AutoscalingRunnerSet.
    pub fn of(set: &'a Node) -> Self {
        Self(&set["spec"])
    }
}

/// No type of ours has the fields of ARC's object, so they are held against one that was rendered.
#[test]
fn every_key_of_a_set_is_rendered() {
    let fleet = "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerFleet, metadata: {name: ci}, spec: {arcVersion: 0.14.2,
        organizations: {acme: {runners: {small: {runnerGroup: ci, minRunners: 1, maxRunners: 2, githubConfigSecret: app,
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}},
          keyVault: {type: azure_key_vault, azureKeyVault: {url: 'https://v', tenantId: t, clientId: c, certificatePath: /c}}}}}},
        checks: {unmounted-file: ignore}}}";
    let rendered = crate::render(fleet.as_bytes());
    for key in SetSpec::KEYS {
        assert!(rendered.output.contains(&format!("\n  {key}:")), "{key}: {}", rendered.diagnostics);
    }
}
