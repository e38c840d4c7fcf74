use crate::api::{ContainerMode, PodSecurity};
use crate::resolve::{Container, Fleet, KubernetesVersion, Pod, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::{ContainerContext, Handler, PodContext, Port, Profile, SeLinux, Sysctl, Volume};
use crate::yaml::Node;

rule! {
    /// A runner's pod or its job pod breaks the runner's `podSecurity`, so that a namespace which enforces that level
    /// of Kubernetes' Pod Security Standards would refuse it. A pod in `objects` is held to its namespace's level, and a
    /// team's to its runner's.
    ///
    /// ```yaml
    /// defaults: {podSecurity: baseline, pod: {hostNetwork: true}}
    /// ```
    "pod-security", Fixed, Fleet + Set
}

const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
/// Each with the first minor version of Kubernetes that allows it.
const SYSCTLS: [(&str, u32); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];
const SE_LINUX_TYPES: [(&str, u32); 5] =
    [("", 0), ("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];
const RESTRICTED_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const CONFINED: &str = "write `type: RuntimeDefault`";
const REMOVE: &str = "remove it";

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let levels = if fleet.workloads.is_empty() { return } else { fleet.levels() };
    for workload in &fleet.workloads {
        let runner = &fleet.runners[workload.runner];
        let of_namespace = levels.get(workload.id.namespace.as_str()).copied().flatten();
        let level = if workload.is_teams { runner.settings.pod_security } else { of_namespace };
        if let Some(level) = level.filter(|level| *level != PodSecurity::Privileged) {
            Judge { level, set: runner, kubernetes: fleet.kubernetes, report }.pod(&workload.pod);
        }
    }
}

fn check_set(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(level) = set.fields().pod_security().to_typed().ok().filter(|level| *level != PodSecurity::Privileged)
    else {
        return;
    };
    let mut judge = Judge { level, set, kubernetes: platform.kubernetes, report };
    let mode = set.fields().mode();
    if set.daemon().is_some_and(|daemon| daemon.fields().is_privileged()) {
        return judge.refuse(mode, "the Docker daemon, which is privileged", "use `containerMode: kubernetes`");
    }
    if level == PodSecurity::Restricted && set.mode() == ContainerMode::KubernetesNovolume {
        let what = "this mode: the hooks add a container to each job pod that keeps its capabilities";
        return judge.refuse(mode, what, "use `containerMode: kubernetes`");
    }
    for pod in [&set.pod].into_iter().chain(&set.job) {
        judge.pod(pod);
    }
}

/// One pod of `set`, in a namespace that enforces `level`.
pub(in crate::rules) fn judge(level: PodSecurity, set: &Set, pod: &Pod, report: &mut Report<'_>) {
    if level != PodSecurity::Privileged {
        Judge { level, set, kubernetes: KubernetesVersion::RECENT, report }.pod(pod);
    }
}

struct Judge<'a, 'r> {
    level: PodSecurity,
    set: &'a Set,
    kubernetes: KubernetesVersion,
    report: &'a mut Report<'r>,
}

impl Judge<'_, '_> {
    fn pod(&mut self, pod: &Pod) {
        self.baseline_pod(pod);
        for container in pod.all_containers() {
            self.baseline_container(pod, container);
        }
        if self.level == PodSecurity::Restricted {
            self.restricted_pod(pod);
            for container in pod.all_containers() {
                self.restricted_container(pod, container);
            }
        }
    }

    fn refuse(&mut self, at: &Node, what: &str, cure: &str) {
        let level = &self.set.fields().pod_security().origin;
        let message = format!("the Pod Security level `{}` forbids {what}", self.level.as_str());
        self.report.at(at.origin.or(level), message, format!("{cure}; or choose another level at {level}"));
    }

    fn is_listed(&self, allowed: &[(&str, u32)], value: &Node) -> bool {
        allowed.iter().any(|(name, since)| *name == value.text() && self.kubernetes.is_from(*since))
    }

    /// From Kubernetes 1.35, root in a user namespace of its own is not held to be root.
    fn has_own_users(&self, pod: &Pod) -> bool {
        pod.spec().host_users().is_false() && self.kubernetes.is_stated_from(35)
    }

    fn baseline_pod(&mut self, pod: &Pod) {
        let (spec, context) = (pod.spec(), pod.spec().security());
        for (_, flag) in spec.host_namespaces() {
            self.refuse(flag, "the node's namespaces", REMOVE);
        }
        for path in pod.volumes.values().map(|volume| Volume(volume).host_path()).filter(|path| path.is_present()) {
            self.refuse(path, "a folder of the node", "use an `emptyDir` or a volume claim");
        }
        for name in context.sysctls().items().iter().map(|sysctl| Sysctl(sysctl).name()) {
            if !self.is_listed(&SYSCTLS, name) {
                self.refuse(name, "this sysctl", REMOVE);
            }
        }
        for (key, profile) in pod.annotations.entries() {
            let is_confined =
                matches!(profile.text(), "" | "runtime/default") || profile.text().starts_with("localhost/");
            if key.starts_with("container.apparmor.security.beta.kubernetes.io/") && !is_confined {
                self.refuse(profile, "this AppArmor profile", "write `runtime/default`");
            }
        }
        self.confinement(
            [context.seccomp(), context.app_armor()],
            context.se_linux(),
            context.windows().host_process(),
        );
    }

    fn baseline_container(&mut self, pod: &Pod, container: &Container) {
        let (fields, context) = (container.fields(), container.fields().security());
        if context.privileged().is_true() {
            self.refuse(context.privileged(), "a privileged container", REMOVE);
        }
        let is_restricted = self.level == PodSecurity::Restricted;
        for added in context.capabilities().added().items() {
            let is_allowed = if is_restricted && !pod.is_for_windows() {
                added.text() == "NET_BIND_SERVICE"
            } else {
                BASELINE_CAPABILITIES.contains(&added.text())
            };
            if !is_allowed {
                self.refuse(added, "this capability", REMOVE);
            }
        }
        let host_ports = fields.ports().items().iter().map(|port| Port(port).host_port());
        for port in host_ports.filter(|port| port.as_int().is_some_and(|port| port != 0)) {
            self.refuse(port, "a port of the node", REMOVE);
        }
        let is_masked = context.proc_mount().as_str().is_none_or(|mount| mount == "Default");
        if !is_masked && (is_restricted || !self.has_own_users(pod)) {
            self.refuse(context.proc_mount(), "an unmasked /proc", REMOVE);
        }
        let probes = [fields.liveness_probe(), fields.readiness_probe(), fields.startup_probe()];
        for handler in probes.into_iter().chain(fields.lifecycle().values()).map(Handler) {
            for host in [handler.http_get().host(), handler.tcp_socket().host()] {
                if !host.text().is_empty() && self.kubernetes.is_from(34) {
                    self.refuse(host, "a probe or hook that names a host", REMOVE);
                }
            }
        }
        self.confinement(
            [context.seccomp(), context.app_armor()],
            context.se_linux(),
            context.windows().host_process(),
        );
    }

    /// What a pod's context and a container's both have.
    fn confinement(&mut self, profiles: [Profile<'_>; 2], se_linux: SeLinux<'_>, host_process: &Node) {
        for kind in profiles.map(Profile::kind).into_iter().filter(|kind| kind.text() == "Unconfined") {
            self.refuse(kind, "an unconfined container", CONFINED);
        }
        let identities = [se_linux.user(), se_linux.role()].into_iter().filter(|name| !name.text().is_empty());
        let kind = Some(se_linux.kind()).filter(|kind| !self.is_listed(&SE_LINUX_TYPES, kind));
        for option in identities.chain(kind) {
            self.refuse(option, "this SELinux option", REMOVE);
        }
        if host_process.is_true() {
            self.refuse(host_process, "a host process", REMOVE);
        }
    }

    fn restricted_pod(&mut self, pod: &Pod) {
        for (kind, source) in pod.volumes.values().flat_map(Node::entries) {
            // `baseline` has refused a `hostPath` already.
            if !RESTRICTED_VOLUMES.contains(&kind.as_str()) && !matches!(kind.as_str(), "name" | "hostPath") {
                self.refuse(source, "this kind of volume", "use a volume claim");
            }
        }
        let context = pod.spec().security();
        self.not_root(pod, context.run_as_user(), context.run_as_non_root());
    }

    fn not_root(&mut self, pod: &Pod, user: &Node, non_root: &Node) {
        if user.as_int() == Some(0) && !self.has_own_users(pod) {
            self.refuse(user, "running as root", "write 1001, the runner's user");
        }
        if non_root.is_false() && !self.has_own_users(pod) {
            self.refuse(non_root, "a container that may run as root", REMOVE);
        }
    }

    fn restricted_container(&mut self, pod: &Pod, container: &Container) {
        let (own, inherited): (ContainerContext<'_>, PodContext<'_>) =
            (container.fields().security(), pod.spec().security());
        self.not_root(pod, own.run_as_user(), own.run_as_non_root());
        if own.run_as_non_root().is_null() && inherited.run_as_non_root().is_null() && !self.has_own_users(pod) {
            self.refuse(container, "a container that may run as root", "write `runAsNonRoot: true`");
        }
        // A privileged one has its error, and gets no defaults.
        if pod.is_for_windows() || own.privileged().is_true() {
            return;
        }
        let or_container = |value: &'_ Node| if value.is_null() { Node::clone(container) } else { value.clone() };
        if !own.allow_privilege_escalation().is_false() {
            let cure = "write `allowPrivilegeEscalation: false`";
            self.refuse(&or_container(own.allow_privilege_escalation()), "gaining privileges, as `sudo` does", cure);
        }
        if !own.capabilities().dropped().items().contains(&"ALL".into()) {
            self.refuse(&or_container(own.capabilities().dropped()), "keeping capabilities", "write `drop: [ALL]`");
        }
        if own.seccomp().kind().is_null() && inherited.seccomp().kind().is_null() {
            self.refuse(container, "a container without a `seccompProfile`", CONFINED);
        }
    }
}
