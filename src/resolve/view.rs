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
        host_ipc: "hostIPC",
        host_network: "hostNetwork",
        host_pid: "hostPID",
        host_users: "hostUsers",
        os: "os" as PodOs,
        overhead: "overhead",
        resources: "resources" as Resources,
        security: "securityContext" as PodContext,
    }
    PodOs of PodOS {
        name: "name",
    }
    PodContext of PodSecurityContext {
        app_armor: "appArmorProfile" as Profile,
        run_as_non_root: "runAsNonRoot",
        run_as_user: "runAsUser",
        se_linux: "seLinuxOptions" as SeLinux,
        seccomp: "seccompProfile" as Profile,
        sysctls: "sysctls",
        windows: "windowsOptions" as WindowsOptions,
    }
    ContainerFields of Container {
        lifecycle: "lifecycle",
        liveness_probe: "livenessProbe",
        ports: "ports",
        readiness_probe: "readinessProbe",
        security: "securityContext" as ContainerContext,
        startup_probe: "startupProbe",
    }
    ContainerContext of SecurityContext {
        allow_privilege_escalation: "allowPrivilegeEscalation",
        app_armor: "appArmorProfile" as Profile,
        capabilities: "capabilities" as Capabilities,
        privileged: "privileged",
        proc_mount: "procMount",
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
    }
    Handler of LifecycleHandler {
        http_get: "httpGet" as Target,
        tcp_socket: "tcpSocket" as Target,
    }
    Target of TCPSocketAction {
        host: "host",
    }
    Volume of Volume {
        host_path: "hostPath",
    }
}
