//! A pod and its parts.

#[cfg(test)]
use k8s_openapi::api::core::v1 as kubernetes;

use super::Metadata;
use crate::yaml::Node;

views! {
    PodTemplate of kubernetes::PodTemplateSpec {
        metadata: "metadata" as Metadata,
        spec: "spec" as PodFields,
    }
    PodFields of kubernetes::PodSpec {
        account: "serviceAccountName",
        active_deadline_seconds: "activeDeadlineSeconds",
        affinity: "affinity" as Affinity,
        automounts_token: "automountServiceAccountToken",
        containers: "containers",
        dns_config: "dnsConfig",
        dns_policy: "dnsPolicy",
        grace_period: "terminationGracePeriodSeconds",
        host_ipc: "hostIPC",
        host_network: "hostNetwork",
        host_pid: "hostPID",
        host_users: "hostUsers",
        image_pull_secrets: "imagePullSecrets",
        init_containers: "initContainers",
        node_selector: "nodeSelector",
        os: "os" as PodOs,
        overhead: "overhead",
        preemption_policy: "preemptionPolicy",
        priority: "priority",
        priority_class: "priorityClassName",
        resource_claims: "resourceClaims",
        resources: "resources" as Resources,
        runtime_class: "runtimeClassName",
        security: "securityContext" as PodContext,
        share_process_namespace: "shareProcessNamespace",
        tolerations: "tolerations",
        volumes: "volumes",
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
        image_pull_policy: "imagePullPolicy",
        lifecycle: "lifecycle",
        liveness_probe: "livenessProbe",
        mounts: "volumeMounts",
        name: "name",
        ports: "ports",
        readiness_probe: "readinessProbe",
        resize_policy: "resizePolicy",
        resources: "resources" as Resources,
        restart_policy: "restartPolicy",
        security: "securityContext" as ContainerContext,
        startup_probe: "startupProbe",
        volume_devices: "volumeDevices",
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
        run_as_user_name: "runAsUserName",
    }
    Sysctl of kubernetes::Sysctl {
        name: "name",
    }
    Resources of kubernetes::ResourceRequirements {
        claims: "claims",
        limits: "limits",
        requests: "requests",
    }
    Port of kubernetes::ContainerPort {
        host_ip: "hostIP",
        host_port: "hostPort",
        name: "name",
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
        config_map: "configMap" as ConfigMapSource,
        empty_dir: "emptyDir" as EmptyDir,
        ephemeral: "ephemeral" as Ephemeral,
        host_path: "hostPath",
        name: "name",
        nfs: "nfs",
    }
    Claim of kubernetes::PersistentVolumeClaimVolumeSource {
        name: "claimName",
        read_only: "readOnly",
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
        access_modes: "accessModes",
        resources: "resources" as Resources,
        source: "dataSource",
        source_ref: "dataSourceRef",
    }
    Mount of kubernetes::VolumeMount {
        mount_propagation: "mountPropagation",
        path: "mountPath",
        read_only: "readOnly",
        sub_path: "subPath",
        sub_path_expression: "subPathExpr",
        volume: "name",
    }
    Variable of kubernetes::EnvVar {
        name: "name",
        source: "valueFrom",
        value: "value",
    }
    Toleration of kubernetes::Toleration {
        effect: "effect",
        key: "key",
        operator: "operator",
        toleration_seconds: "tolerationSeconds",
        value: "value",
    }
    Affinity of kubernetes::Affinity {
        against_pods: "podAntiAffinity" as Terms,
    }
    Terms of kubernetes::PodAntiAffinity {
        required: "requiredDuringSchedulingIgnoredDuringExecution",
    }
    ConfigMapSource of kubernetes::ConfigMapVolumeSource {
        name: "name",
    }
    KeyReference of kubernetes::ConfigMapKeySelector {
        key: "key",
        name: "name",
    }
    Hooks of kubernetes::Lifecycle {
        post_start: "postStart",
        pre_stop: "preStop",
    }
    AffinityTerm of kubernetes::PodAffinityTerm {
        label_selector: "labelSelector",
        match_label_keys: "matchLabelKeys",
        mismatch_label_keys: "mismatchLabelKeys",
    }
    Spread of kubernetes::TopologySpreadConstraint {
        topology_key: "topologyKey",
        when_unsatisfiable: "whenUnsatisfiable",
    }
}

impl<'a> PodTemplate<'a> {
    /// Of a set or a Deployment.
    pub fn of(object: &'a Node) -> Self {
        Self(&object["spec"]["template"])
    }
}

impl<'a> PodFields<'a> {
    /// The container or init container called `name`.
    pub fn container(self, name: &str) -> Option<ContainerFields<'a>> {
        self.containers().named(name).or(self.init_containers().named(name)).map(ContainerFields)
    }

    /// Its containers, and then its init containers.
    pub fn all_containers(self) -> impl Iterator<Item = ContainerFields<'a>> {
        [self.containers(), self.init_containers()].into_iter().flat_map(|all| all.children()).map(ContainerFields)
    }

    /// Each field that puts it in one of the node's namespaces, with its value.
    pub fn host_namespaces(self) -> impl Iterator<Item = (&'static str, &'a Node)> {
        ["hostNetwork", "hostPID", "hostIPC"]
            .into_iter()
            .map(|field| (field, &self.0[field]))
            .filter(|(_, flag)| flag.is_true())
    }
}

impl<'a> ContainerFields<'a> {
    /// Its `command`, and then its `args`.
    pub fn words(self) -> impl Iterator<Item = &'a str> + Clone {
        self.command().items().iter().chain(self.args().items()).map(Node::text)
    }

    pub fn is_privileged(self) -> bool {
        self.security().privileged().is_true()
    }

    /// One that is not there has no value and no source.
    pub fn variable(self, name: &str) -> Variable<'a> {
        Variable(self.env().named(name).unwrap_or(Node::ABSENT))
    }
}

impl Variable<'_> {
    pub fn is_set(self) -> bool {
        !self.value().text().is_empty() || !self.source().is_null()
    }
}

impl<'a> Volume<'a> {
    /// The folder or file of the node that it mounts, if any.
    pub fn path_on_node(self) -> &'a Node {
        &self.host_path()["path"]
    }

    pub fn is_claim_to_write(self) -> bool {
        !self.ephemeral().0.is_null() || !self.claim().0.is_null() && !self.claim().read_only().is_true()
    }
}
