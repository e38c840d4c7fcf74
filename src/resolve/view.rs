//! Typed access to the parts of a pod. The values stay nodes, so that a finding has their origins.
//!
//! A test holds each key against Kubernetes' own type: a misspelt one would read as "not set", and silence a rule.

use crate::yaml::Node;

macro_rules! views {
    ($($view:ident of $kubernetes:ident {$($method:ident: $key:literal $(as $inner:ident)?,)*})*) => {
        $(
            #[derive(Clone, Copy)]
            pub struct $view<'a>(pub &'a Node);

            impl<'a> $view<'a> {
                $(views!(@method $method $key $($inner)?);)*
            }
        )*

        #[test]
        fn every_key_is_a_field_of_kubernetes() {
            $(
                let schema = schemars::schema_for!(k8s_openapi::api::core::v1::$kubernetes);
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
    PodFields of PodSpec {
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
    PodOs of PodOS {
        name: "name",
    }
    PodContext of PodSecurityContext {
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
    ContainerFields of Container {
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
    ContainerContext of SecurityContext {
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
    Capabilities of Capabilities {
        added: "add",
        dropped: "drop",
    }
    Profile of SeccompProfile {
        kind: "type",
    }
    SeLinux of SELinuxOptions {
        kind: "type",
        role: "role",
        user: "user",
    }
    WindowsOptions of WindowsSecurityContextOptions {
        host_process: "hostProcess",
    }
    Sysctl of Sysctl {
        name: "name",
    }
    Resources of ResourceRequirements {
        limits: "limits",
        requests: "requests",
    }
    Port of ContainerPort {
        host_port: "hostPort",
        number: "containerPort",
        protocol: "protocol",
    }
    Handler of LifecycleHandler {
        http_get: "httpGet" as Target,
        tcp_socket: "tcpSocket" as Target,
    }
    Target of TCPSocketAction {
        host: "host",
    }
    Volume of Volume {
        claim: "persistentVolumeClaim" as Claim,
        empty_dir: "emptyDir" as EmptyDir,
        ephemeral: "ephemeral" as Ephemeral,
        host_path: "hostPath",
        nfs: "nfs",
    }
    Claim of PersistentVolumeClaimVolumeSource {
        name: "claimName",
    }
    EmptyDir of EmptyDirVolumeSource {
        size_limit: "sizeLimit",
    }
    Ephemeral of EphemeralVolumeSource {
        template: "volumeClaimTemplate" as ClaimTemplate,
    }
    ClaimTemplate of PersistentVolumeClaimTemplate {
        spec: "spec" as ClaimSpec,
    }
    ClaimSpec of PersistentVolumeClaimSpec {
        resources: "resources" as Resources,
        source: "dataSource",
        source_ref: "dataSourceRef",
    }
    Mount of VolumeMount {
        path: "mountPath",
        read_only: "readOnly",
        sub_path_expression: "subPathExpr",
        volume: "name",
    }
    Variable of EnvVar {
        source: "valueFrom",
        value: "value",
    }
    Toleration of Toleration {
        effect: "effect",
        key: "key",
        operator: "operator",
        value: "value",
    }
    Affinity of Affinity {
        against_pods: "podAntiAffinity" as Terms,
    }
    Terms of PodAntiAffinity {
        required: "requiredDuringSchedulingIgnoredDuringExecution",
    }
}

impl Variable<'_> {
    pub fn is_set(self) -> bool {
        !self.value().text().is_empty() || !self.source().is_null()
    }
}
