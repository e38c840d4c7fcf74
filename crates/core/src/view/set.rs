//! A set: as a fleet's settings, and as ARC's object.

use super::{ContainerFields, KeyReference, PodFields, PodTemplate, Volume};
use crate::yaml::Node;

views! {
    SetFields of crate::api::Settings {
        account: "serviceAccountName",
        annotations: "annotations",
        container_defaults: "containerDefaults",
        containers: "containers",
        dind: "dind" as DindFields,
        enabled: "enabled",
        extends: "extends",
        group: "runnerGroup",
        init_containers: "initContainers",
        job: "job" as SetFields,
        labels: "labels",
        listener: "listener" as SetFields,
        listener_config: "listenerConfig",
        listener_metrics: "listenerMetrics",
        max_runners: "maxRunners",
        min_runners: "minRunners",
        mode: "containerMode",
        name: "name",
        namespace: "namespace",
        objects: "objects",
        os: "os",
        pod: "pod" as PodFields,
        pod_security: "podSecurity",
        proxy: "proxy",
        resource_meta: "resourceMeta",
        runners: "runners",
        runs_on: "runsOn",
        scale_set_labels: "scaleSetLabels",
        schedule: "schedule",
        secret: "githubConfigSecret",
        server_tls: "githubServerTLS",
        server_url: "githubServerUrl",
        unset: "unset",
        vars: "vars",
        vault: "keyVault",
        volumes: "volumes",
        work_volume_claim: "workVolumeClaim",
    }
    DindFields of crate::api::Dind {
        daemon: "daemon",
        group_id: "groupID",
        mtu: "mtu",
        shared_paths: "sharedPaths",
        sidecar: "sidecar",
    }
    SetSpec {
        group: "runnerGroup",
        listener: "listenerTemplate" as PodTemplate,
        max_runners: "maxRunners",
        min_runners: "minRunners",
        pod: "template" as PodTemplate,
        runs_on: "runnerScaleSetName",
        scale_set_labels: "runnerScaleSetLabels",
        secret: "githubConfigSecret",
        server_tls: "githubServerTLS",
        url: "githubConfigUrl",
        vault: "vaultConfig",
    }
    Tls of crate::arc::ServerTls {
        certificate_from: "certificateFrom" as CertificateSource,
        runner_mount_path: "runnerMountPath",
    }
    CertificateSource {
        config_map_key_ref: "configMapKeyRef" as KeyReference,
    }
}

impl<'a> SetSpec<'a> {
    /// Of an AutoscalingRunnerSet.
    pub fn of(set: &'a Node) -> Self {
        Self(&set["spec"])
    }
}

impl<'a> SetFields<'a> {
    /// One that is not there has no fields.
    pub fn container(self, name: &str) -> ContainerFields<'a> {
        ContainerFields(&self.containers()[name])
    }

    /// One that is not there has no fields.
    pub fn volume(self, name: &str) -> Volume<'a> {
        Volume(&self.volumes()[name])
    }
}
