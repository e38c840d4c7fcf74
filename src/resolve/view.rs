//! Typed access to the parts of a set and its pods. The values stay nodes, so that a finding has their origins.
//!
//! A test holds each key against the type that it is a field of: a misspelt one would read as "not set", and silence a rule.

use crate::yaml::Node;

macro_rules! views {
    ($($view:ident of $source:path {$($method:ident: $key:literal $(as $inner:ident)?,)*})*) => {
        $(
            #[derive(Clone, Copy)]
            pub struct $view<'a>(pub &'a Node);

            impl<'a> $view<'a> {
                $(views!(@method $method $key $($inner)?);)*
            }
        )*

        #[test]
        fn every_key_is_a_field_of_its_type() {
            use k8s_openapi::api::core::v1 as kubernetes;
            $(
                let schema = schemars::schema_for!($source);
                $(assert!(schema.as_value()["properties"].get($key).is_some(), "{}", $key);)*
            )*
        }
    };
    (@method $method:ident $key:literal) => {
        pub fn $method(self) -> &'a Node {
            &self.0[$key]
        }
    };
    (@method $method:ident $key:literal $inner:ident) => {
        pub fn $method(self) -> $inner<'a> {
            $inner(&self.0[$key])
        }
    };
}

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
    PodFields of kubernetes::PodSpec {
        affinity: "affinity" as Affinity,
        automounts_token: "automountServiceAccountToken",
        host_ipc: "hostIPC",
        host_network: "hostNetwork",
        host_pid: "hostPID",
        host_users: "hostUsers",
        node_selector: "nodeSelector",
        os: "os" as PodOs,
        overhead: "overhead",
        resources: "resources" as Resources,
        runtime_class: "runtimeClassName",
        security: "securityContext" as PodContext,
        tolerations: "tolerations",
    }
    PodOs of kubernetes::PodOS {
        name: "name",
    }
    PodContext of kubernetes::PodSecurityContext {
        app_armor: "appArmorProfile" as Profile,
        fs_group: "fsGroup",
        run_as_group: "runAsGroup",
        run_as_non_root: "runAsNonRoot",
        run_as_user: "runAsUser",
        se_linux: "seLinuxOptions" as SeLinux,
        seccomp: "seccompProfile" as Profile,
        supplemental_groups: "supplementalGroups",
        supplemental_groups_policy: "supplementalGroupsPolicy",
        sysctls: "sysctls",
        windows: "windowsOptions" as WindowsOptions,
    }
    ContainerFields of kubernetes::Container {
        args: "args",
        command: "command",
        env: "env",
        env_from: "envFrom",
        image: "image",
        lifecycle: "lifecycle",
        liveness_probe: "livenessProbe",
        mounts: "volumeMounts",
        ports: "ports",
        readiness_probe: "readinessProbe",
        resources: "resources" as Resources,
        security: "securityContext" as ContainerContext,
        startup_probe: "startupProbe",
    }
    ContainerContext of kubernetes::SecurityContext {
        allow_privilege_escalation: "allowPrivilegeEscalation",
        app_armor: "appArmorProfile" as Profile,
        capabilities: "capabilities" as Capabilities,
        privileged: "privileged",
        proc_mount: "procMount",
        read_only_root: "readOnlyRootFilesystem",
        run_as_group: "runAsGroup",
        run_as_non_root: "runAsNonRoot",
        run_as_user: "runAsUser",
        se_linux: "seLinuxOptions" as SeLinux,
        seccomp: "seccompProfile" as Profile,
        windows: "windowsOptions" as WindowsOptions,
    }
    Capabilities of kubernetes::Capabilities {
        added: "add",
        dropped: "drop",
    }
    Profile of kubernetes::SeccompProfile {
        kind: "type",
    }
    SeLinux of kubernetes::SELinuxOptions {
        kind: "type",
        role: "role",
        user: "user",
    }
    WindowsOptions of kubernetes::WindowsSecurityContextOptions {
        host_process: "hostProcess",
    }
    Sysctl of kubernetes::Sysctl {
        name: "name",
    }
    Resources of kubernetes::ResourceRequirements {
        limits: "limits",
        requests: "requests",
    }
    Port of kubernetes::ContainerPort {
        host_port: "hostPort",
        number: "containerPort",
        protocol: "protocol",
    }
    Handler of kubernetes::LifecycleHandler {
        http_get: "httpGet" as Target,
        tcp_socket: "tcpSocket" as Target,
    }
    Target of kubernetes::TCPSocketAction {
        host: "host",
    }
    Volume of kubernetes::Volume {
        claim: "persistentVolumeClaim" as Claim,
        empty_dir: "emptyDir" as EmptyDir,
        ephemeral: "ephemeral" as Ephemeral,
        host_path: "hostPath",
        nfs: "nfs",
    }
    Claim of kubernetes::PersistentVolumeClaimVolumeSource {
        name: "claimName",
    }
    EmptyDir of kubernetes::EmptyDirVolumeSource {
        size_limit: "sizeLimit",
    }
    Ephemeral of kubernetes::EphemeralVolumeSource {
        template: "volumeClaimTemplate" as ClaimTemplate,
    }
    ClaimTemplate of kubernetes::PersistentVolumeClaimTemplate {
        spec: "spec" as ClaimSpec,
    }
    ClaimSpec of kubernetes::PersistentVolumeClaimSpec {
        resources: "resources" as Resources,
        source: "dataSource",
        source_ref: "dataSourceRef",
    }
    Mount of kubernetes::VolumeMount {
        path: "mountPath",
        read_only: "readOnly",
        sub_path_expression: "subPathExpr",
        volume: "name",
    }
    Variable of kubernetes::EnvVar {
        source: "valueFrom",
        value: "value",
    }
    Toleration of kubernetes::Toleration {
        effect: "effect",
        key: "key",
        operator: "operator",
        value: "value",
    }
    Affinity of kubernetes::Affinity {
        against_pods: "podAntiAffinity" as Terms,
    }
    Terms of kubernetes::PodAntiAffinity {
        required: "requiredDuringSchedulingIgnoredDuringExecution",
    }
}

impl Variable<'_> {
    pub fn is_set(self) -> bool {
        !self.value().text().is_empty() || !self.source().is_null()
    }
}
