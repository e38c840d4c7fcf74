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
