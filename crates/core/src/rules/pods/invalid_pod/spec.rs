//! What the fields and annotations of a whole pod must be together.

use super::Checker;
use crate::api::Amount;
use crate::kubernetes::LINUX_ONLY;
use crate::resolve::{Measure, PodRole};
use crate::view::{PodContext, PodFields, Sysctl};
use crate::yaml::Node;

/// Of a pod's or a container's `securityContext`.
const IPC_SYSCTLS: [&str; 4] = ["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."];

impl Checker<'_, '_> {
    pub(super) fn spec(&mut self) {
        let pod = PodFields(&self.pod.fields);
        self.namespaces(pod);
        self.dns(pod);
        self.operating_system(pod);
        self.annotations();
        self.no_repeats(pod.resource_claims().items(), "name", |claim| claim["name"].stated());
        for claim in pod.resource_claims().items() {
            self.exactly_one(claim, &["resourceClaimName", "resourceClaimTemplateName"]);
        }
        // Admission sets these from a class, and refuses a pod that says otherwise.
        let is_classless = pod.0["priorityClassName"].stated().is_none();
        for (field, is_set) in [
            ("priority", pod.priority().as_int().is_some_and(|priority| priority != 0)),
            ("preemptionPolicy", pod.preemption_policy().text() == "Never"),
        ] {
            if is_classless && is_set {
                self.refuse(pod.0, field, "this comes from a PriorityClass", "write `priorityClassName` instead");
            }
        }
        let has_overhead = !pod.overhead().is_empty() && pod.runtime_class().is_null();
        if has_overhead {
            self.refuse(pod.0, "overhead", "this comes from a RuntimeClass", "write `runtimeClassName` instead");
        }
        if self.pod.role == PodRole::Agent && pod.0["restartPolicy"].stated() == Some("Always") {
            self.refuse(pod.0, "restartPolicy", "a Job's pod has to end", "remove this");
        }
        if self.pod.role == PodRole::Controller {
            let ends = pod.0["restartPolicy"].stated().is_some_and(|policy| policy != "Always");
            if ends {
                self.refuse(pod.0, "restartPolicy", "a Deployment's pod always restarts", "remove this");
            }
            if pod.active_deadline_seconds().is_present() {
                self.refuse(pod.0, "activeDeadlineSeconds", "a Deployment's pod has no deadline", "remove this");
            }
        }
    }

    fn namespaces(&mut self, pod: PodFields<'_>) {
        if pod.host_users().is_false() {
            let (message, help) = ("this cannot go with `hostUsers: false`", "remove one of the two");
            for (field, _) in pod.host_namespaces() {
                self.refuse(pod.0, field, message, help);
            }
            for container in
                self.pod.all_containers().filter(|container| !container.fields().volume_devices().is_empty())
            {
                self.refuse(container, "volumeDevices", message, help);
            }
        }
        let shares_twice = pod.host_pid().is_true() && pod.share_process_namespace().is_true();
        if shares_twice {
            self.refuse(pod.0, "shareProcessNamespace", "this cannot go with `hostPID`", "remove one of the two");
        }
        let sysctls = pod.security().sysctls().items();
        self.no_repeats(sysctls, "name", |sysctl| sysctl["name"].stated());
        for sysctl in sysctls {
            let name = Sysctl(sysctl).name().text().replace('/', ".");
            let is_the_nodes = pod.host_network().is_true() && name.starts_with("net.")
                || pod.host_ipc().is_true() && IPC_SYSCTLS.iter().any(|prefix| name.starts_with(prefix));
            if is_the_nodes {
                self.refuse(
                    sysctl,
                    "name",
                    "the pod shares this setting with its node",
                    "remove it, or `hostNetwork` and `hostIPC`",
                );
            }
        }
    }

    fn dns(&mut self, pod: PodFields<'_>) {
        let config = pod.dns_config();
        let has_none = pod.dns_policy().text() == "None" && config["nameservers"].is_empty();
        if has_none {
            self.refuse(pod.0, "dnsPolicy", "`None` needs a name server", "add `dnsConfig: {nameservers: [10.0.0.2]}`");
        }
        for (field, most) in [("nameservers", 3), ("searches", 32)] {
            if config[field].items().len() > most {
                self.refuse(config, field, format!("a pod may have {most} {field}"), "remove the others");
            }
        }
    }

    fn operating_system(&mut self, pod: PodFields<'_>) {
        let contexts = self.pod.all_containers().map(|container| container.fields().security().0);
        let os = pod.os().name().text();
        for context in contexts.chain([pod.security().0]) {
            let foreign: &[&str] = match os {
                "windows" => &LINUX_ONLY,
                "linux" => &["windowsOptions"],
                _ => &[],
            };
            for field in foreign.iter().filter(|field| context.has(field) && context[field] != Node::list([])) {
                self.refuse(
                    context,
                    field,
                    format!("a pod with `os.name: {os}` cannot have `{field}`"),
                    "remove it, or `unset` it for this runner",
                );
            }
            let windows = PodContext(context).windows();
            let is_isolated = windows.host_process().is_true() && !pod.host_network().is_true();
            if is_isolated {
                self.refuse(
                    windows.0,
                    "hostProcess",
                    "a host process needs `hostNetwork`",
                    "write `pod.hostNetwork: true`",
                );
            }
            if windows.run_as_user_name().as_str() == Some("") {
                self.refuse(windows.0, "runAsUserName", "the user's name is empty", "remove it");
            }
        }
        if os == "windows" {
            let on = ["hostPID", "hostIPC"].into_iter().filter(|field| pod.0[field].is_true());
            let stated =
                ["hostUsers", "shareProcessNamespace", "resources"].into_iter().filter(|field| pod.0.has(field));
            for field in on.chain(stated) {
                self.refuse(pod.0, field, format!("a pod with `os.name: windows` cannot have `{field}`"), "remove it");
            }
        }
    }

    fn annotations(&mut self) {
        let annotations = &self.pod.annotations;
        for (key, value) in annotations.entries() {
            let value = value.text();
            let help = match key.split_once('/').unwrap_or_default() {
                ("controller.kubernetes.io", "pod-deletion-cost") => {
                    let is_plain = !value.starts_with('+') && (value == "0" || !value.starts_with('0'));
                    (!is_plain || value.parse::<i32>().is_err()).then_some("write a whole number")
                }
                ("container.apparmor.security.beta.kubernetes.io", container) => {
                    let is_profile =
                        matches!(value, "" | "runtime/default" | "unconfined") || value.starts_with("localhost/");
                    let may_exist = self.pod.container(container).is_some() || self.pod.role == PodRole::Job;
                    (!is_profile || !may_exist).then_some(
                        "name a container of this pod, and write `runtime/default`, `unconfined` or `localhost/NAME`",
                    )
                }
                ("seccomp.security.alpha.kubernetes.io", "pod")
                | ("container.seccomp.security.alpha.kubernetes.io", _) => {
                    let is_profile = matches!(value, "runtime/default" | "docker/default" | "unconfined")
                        || value.starts_with("localhost/");
                    (!is_profile).then_some("write `securityContext.seccompProfile` instead")
                }
                ("kubernetes.io", "config.mirror") => Some("remove it: it is the kubelet's"),
                _ => None,
            };
            if let Some(help) = help {
                let message = format!("Kubernetes refuses this `{key}` on the {} pod", self.pod.role.as_str());
                self.refuse(annotations, key, message, help);
            }
        }
    }

    /// What the pod as a whole asks for must cover its containers.
    pub(super) fn pod_resources(&mut self) {
        let resources = self.pod.spec().resources();
        if !resources.claims().is_empty() {
            self.refuse(resources.0, "claims", "only a container can have claims", "move them to one");
        }
        for (side, is_limit) in [(resources.requests(), false), (resources.limits(), true)] {
            for (name, amount) in side.entries() {
                let is_known = matches!(name.as_str(), "cpu" | "memory") || name.starts_with("hugepages-");
                if !is_known {
                    self.refuse(
                        side,
                        name,
                        "a pod as a whole has only `cpu`, `memory` and huge pages",
                        "move this to a container",
                    );
                }
                let requested =
                    Measure::Request(name).of_containers(&self.pod.init_containers, &self.pod.containers).map(Amount);
                let largest = self.pod.containers.iter().filter_map(|container| container.limit(name)).max();
                let is_short = requested > Amount::of(amount) || is_limit && largest > Amount::of(amount);
                if is_known && is_short {
                    self.refuse(side, name, "the pod's containers take more than this", "raise it, or lower theirs");
                }
            }
        }
    }
}
