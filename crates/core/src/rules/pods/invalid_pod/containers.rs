//! Containers, and the types within them.

use super::Checker;
use crate::api::Amount;
use crate::arc::LISTENER_CONTAINER;
use crate::diagnostic::{one_of, suggest};
use crate::resolve::{Container, PodRole, is_overcommittable};
use crate::rules::syntax::is_label_key;
use crate::view::{Mount, Port, Resources, Volume};
use crate::yaml::Node;

const VARIABLE_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
const DEFAULT_GRACE_SECONDS: i64 = 30;

impl Checker<'_, '_> {
    pub(super) fn container(&mut self, container: &Container, is_init: bool) {
        let is_padded =
            container.image().is_some_and(|image| image.trim() != image) && container.name() == LISTENER_CONTAINER;
        if is_padded {
            self.refuse(container, "image", "the image has white space around it", "remove it");
        }
        self.no_repeats(container.fields().ports().items(), "name", |port| port["name"].stated());
        // A pod may have these twice, but ARC's CRD and a server-side apply both key the list by them.
        if self.pod.role != PodRole::Job {
            // `port-clash` reports the ports that the controller's flags give it.
            let is_from_flag =
                |port: &&Node| self.pod.role == PodRole::Controller && Port(port).name().text() == "pprof";
            let ports =
                container.fields().ports().items().iter().filter(|port| !is_from_flag(port)).collect::<Vec<_>>();
            self.no_repeats(ports, "port and protocol", |port| {
                Some((Port(port).number().as_int()?, Port(port).protocol().as_str().unwrap_or("TCP")))
            });
        }
        self.no_repeats(container.fields().resize_policy().items(), "resource", |policy| {
            policy["resourceName"].stated()
        });
        for probe in ["livenessProbe", "startupProbe"].map(|probe| &container[probe]) {
            let is_several = probe["successThreshold"].as_int().is_some_and(|count| count > 1);
            if is_several {
                self.refuse(
                    probe,
                    "successThreshold",
                    "only a readiness probe may wait for several successes",
                    "write 1",
                );
            }
        }
        let (readiness, grace) = (container.fields().readiness_probe(), "terminationGracePeriodSeconds");
        if readiness.has(grace) {
            self.refuse(readiness, grace, "a readiness probe ends no container", "remove this");
        }
        let restarts = container["restartPolicy"].stated().is_some_and(|policy| is_init && policy != "Always");
        if restarts && !self.platform.kubernetes.is_stated_from(35) {
            self.refuse(
                container,
                "restartPolicy",
                "before Kubernetes 1.35 an init container may only have `restartPolicy: Always`",
                "remove it, or state a later `kubernetesVersion`",
            );
        }
        let is_privileged = container.fields().is_privileged();
        for mount in container.fields().mounts().values() {
            let is_shared = Mount(mount).mount_propagation().text() == "Bidirectional" && !is_privileged;
            if is_shared {
                self.refuse(
                    mount,
                    "mountPropagation",
                    "`Bidirectional` needs a privileged container",
                    "write `HostToContainer`",
                );
            }
        }
        self.devices(container);
    }

    fn devices(&mut self, container: &Container) {
        let devices = container.fields().volume_devices().items();
        self.no_repeats(devices, "name", |device| device["name"].stated());
        self.no_repeats(devices, "path", |device| device["devicePath"].stated());
        for device in devices {
            let volume = Volume(&self.pod.volumes[device["name"].text()]);
            let is_claim = volume.is_null() || volume.claim().is_present() || volume.ephemeral().is_present();
            if !is_claim {
                self.refuse(device, "name", "only a volume claim can be a device", "mount this volume instead");
            }
            let mut mounts = container.fields().mounts().values();
            let is_mounted = mounts
                .any(|mount| *Mount(mount).volume() == device["name"] || *Mount(mount).path() == device["devicePath"]);
            if is_mounted {
                self.refuse(device, "name", "a mount has this device's volume or path", "remove one of the two");
            }
        }
    }

    /// Init containers run one at a time, and so may share theirs.
    pub(super) fn host_ports(&mut self) {
        let is_on_host = self.pod.spec().host_network().is_true();
        let host_port = |port: &Node| Port(port).host_port().as_int().filter(|number| *number != 0);
        let groups = self.pod.init_containers.chunks(1).chain([self.pod.containers.as_slice()]);
        for containers in groups {
            self.no_repeats(
                containers.iter().flat_map(|container| container.fields().ports().items()),
                "port on the node",
                |port| {
                    let number = host_port(port).or(if is_on_host { Port(port).number().as_int() } else { None })?;
                    Some((number, port["protocol"].stated().unwrap_or("TCP"), Port(port).host_ip().text()))
                },
            );
        }
        for port in self.pod.containers.iter().flat_map(|container| container.fields().ports().items()) {
            let differs =
                is_on_host && host_port(port).is_some_and(|number| Some(number) != Port(port).number().as_int());
            if differs {
                self.refuse(port, "hostPort", "with `hostNetwork` this must equal `containerPort`", "remove it");
            }
        }
    }

    pub(super) fn part_of_container(&mut self, name: &str, node: &Node) {
        match name {
            "EnvVarSource" if node.is_empty() => {
                self.exactly_one(node, &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef"]);
            }
            "EnvVarSource" if node["fieldRef"]["fieldPath"].text() != "spec.host" => {
                self.field_path(&node["fieldRef"], &VARIABLE_FIELDS);
            }
            "EnvFromSource" => self.exactly_one(node, &["configMapRef", "secretRef"]),
            "ResourceFieldSelector" => self.resource_field(node),
            "ResourceRequirements" => self.resources(Resources(node)),
            "SleepAction" => {
                let grace =
                    self.pod.spec().grace_period().as_int().map(|seconds| if seconds < 0 { 1 } else { seconds });
                let grace = grace.or(self.pod.role.grace_seconds()).unwrap_or(DEFAULT_GRACE_SECONDS);
                if node["seconds"].as_int().is_some_and(|seconds| !(0..=grace).contains(&seconds)) {
                    let help = "shorten it, or raise `pod.terminationGracePeriodSeconds`";
                    self.refuse(
                        node,
                        "seconds",
                        format!("a sleep takes from 0 to the pod's grace period, {grace} seconds"),
                        help,
                    );
                }
            }
            "VolumeMount" => {
                let has_both = node["subPath"].stated().and(node["subPathExpr"].stated()).is_some();
                if has_both {
                    self.refuse(
                        node,
                        "subPathExpr",
                        "a mount may have `subPath` or `subPathExpr`",
                        "remove one of the two",
                    );
                }
                let is_plain = node["readOnly"].is_true() && matches!(node["mountPropagation"].text(), "" | "None");
                let is_recursive = matches!(node["recursiveReadOnly"].text(), "Enabled" | "IfPossible");
                if is_recursive && !is_plain {
                    self.refuse(
                        node,
                        "recursiveReadOnly",
                        "this needs `readOnly: true`, and no propagation",
                        "add that, or remove this",
                    );
                }
            }
            "SeccompProfile" | "AppArmorProfile" => {
                let is_local = node["type"].text() == "Localhost";
                let has_profile = if is_local && name == "AppArmorProfile" {
                    node["localhostProfile"].stated().is_some()
                } else {
                    node.has("localhostProfile")
                };
                if is_local != has_profile {
                    self.refuse(
                        node,
                        "localhostProfile",
                        "`type: Localhost` and `localhostProfile` go together",
                        "write both, or neither",
                    );
                }
            }
            "SecurityContext" => {
                let is_admin = node["capabilities"]["add"].items().contains(&"CAP_SYS_ADMIN".into());
                let field = "allowPrivilegeEscalation";
                if is_admin && node[field].is_false() {
                    self.refuse(node, field, "`CAP_SYS_ADMIN` always allows escalation", "remove one of the two");
                }
                let is_exposed = node["procMount"].text() == "Unmasked" && !self.pod.spec().host_users().is_false();
                if is_exposed {
                    self.refuse(node, "procMount", "`Unmasked` needs a user namespace", "write `pod.hostUsers: false`");
                }
            }
            _ => {}
        }
    }

    /// `allowed` are the paths other than those of one label or annotation.
    pub(super) fn field_path(&mut self, selector: &Node, allowed: &[&str]) {
        let Some(path) = selector["fieldPath"].as_str() else { return };
        let key_in = |map: &str| path.strip_prefix(map)?.strip_prefix("['")?.strip_suffix("']");
        let is_entry = key_in("metadata.labels").is_some_and(is_label_key)
            || key_in("metadata.annotations").is_some_and(|key| is_label_key(&key.to_lowercase()));
        if !is_entry && !allowed.contains(&path) {
            let otherwise = format!(
                "write `metadata.labels['key']`, `metadata.annotations['key']`, {}",
                one_of(allowed.iter().copied())
            );
            self.refuse(
                selector,
                "fieldPath",
                "Kubernetes does not give this field here",
                &suggest(path, allowed.iter().copied(), &otherwise),
            );
        }
    }

    fn resource_field(&mut self, selector: &Node) {
        let resource =
            selector["resource"].text().split_once('.').filter(|(side, _)| matches!(*side, "limits" | "requests"));
        let divisors: &[&str] = match resource.map(|(_, name)| name) {
            Some("cpu") => &["1m", "1"],
            Some(name) if matches!(name, "memory" | "ephemeral-storage") || name.starts_with("hugepages-") => {
                &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"]
            }
            _ => {
                let help = "write `limits.` or `requests.`, and then `cpu`, `memory` or `ephemeral-storage`";
                return self.refuse(selector, "resource", "Kubernetes does not give this resource", help);
            }
        };
        let divisor = Amount::of(&selector["divisor"]).filter(|divisor| divisor.0 != 0);
        if divisor.is_some() && !divisors.iter().any(|allowed| Amount::parse(allowed) == divisor) {
            self.refuse(
                selector,
                "divisor",
                "this is no divisor for that resource",
                &format!("write {}", one_of(divisors.iter().copied())),
            );
        }
    }

    fn resources(&mut self, resources: Resources<'_>) {
        let sides = [resources.limits(), resources.requests()];
        let has_basics = sides.iter().any(|side| side.has("cpu") || side.has("memory"));
        for (side, (name, amount)) in sides.into_iter().flat_map(|side| side.entries().map(move |entry| (side, entry)))
        {
            let amount = Amount::of(amount).unwrap_or_default().0;
            if let Some(size) = name.strip_prefix("hugepages-") {
                let is_whole = Amount::parse(size).is_some_and(|page| page.0 > 0 && amount.is_multiple_of(page.0));
                if !is_whole {
                    self.refuse(
                        side,
                        name,
                        "this is not a whole number of pages",
                        "write a multiple of the size in its name, such as `hugepages-2Mi: 100Mi`",
                    );
                }
                if !has_basics {
                    self.refuse(side, name, "huge pages need `cpu` or `memory` beside them", "add one of the two");
                }
            } else if !is_overcommittable(name) && !name.contains("kubernetes.io/") {
                if !amount.is_multiple_of(1000) {
                    self.refuse(side, name, "a device cannot be split", "write a whole number");
                }
                if name.starts_with("requests.") {
                    self.refuse(side, name, "this is a quota's name for the resource", "leave `requests.` out");
                }
            }
        }
        let claims = resources.claims().items();
        self.no_repeats(claims, "name and request", |claim| Some((claim["name"].text(), claim["request"].text())));
        for claim in claims {
            let is_declared =
                self.pod.spec().resource_claims().items().iter().any(|declared| declared["name"] == claim["name"]);
            if !is_declared {
                self.refuse(claim, "name", "the pod has no such claim", "declare it in `pod.resourceClaims`");
            }
        }
    }
}
