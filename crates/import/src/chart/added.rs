//! What the runner chart adds to a pod. Our presets differ from it, so it is written out here.

use runner_fleet_core::api::ContainerMode;
use runner_fleet_core::arc::{self, Feature, Version};
use runner_fleet_core::resolve::{DIND, KubernetesVersion, RUNNER};
use runner_fleet_core::view::{ContainerFields, KeyReference, PodFields, Tls};
use runner_fleet_core::yaml::{Node, node};

fn variable(name: &str, value: impl Into<Node>) -> Node {
    node!({"name": name, "value": (value.into())})
}

fn mount(name: &str, path: &str) -> Node {
    node!({"name": name, "mountPath": path})
}

fn empty_volume(name: &str) -> Node {
    node!({"name": name, "emptyDir": {}})
}

/// The chart's runner container, for values that list no containers.
pub(super) fn default_runner() -> Node {
    node!({"name": RUNNER, "image": (arc::RUNNER_IMAGE), "command": ["/home/runner/run.sh"]})
}

pub fn daemon_probe() -> Node {
    node!({"exec": {"command": ["docker", "info"]}, "initialDelaySeconds": 0, "failureThreshold": 24, "periodSeconds": 5})
}

#[derive(Default)]
struct Additions {
    env: Vec<Node>,
    mounts: Vec<Node>,
    volumes: Vec<Node>,
    init_containers: Vec<Node>,
    containers: Vec<Node>,
}

/// A PodSpec with just the additions to `written`.
pub(super) fn pod(
    mode: ContainerMode,
    written: &Node,
    tls: &Node,
    version: Version,
    kubernetes: KubernetesVersion,
) -> Node {
    let default = default_runner();
    let image = ContainerFields(PodFields(written).containers().named(RUNNER).unwrap_or(&default)).image();
    let mut added = Additions::default();
    match mode {
        ContainerMode::Dind => added.dind(image, version, kubernetes),
        ContainerMode::Kubernetes => {
            added.hooks("k8s");
            added.mounts.push(mount("work", arc::WORK_DIRECTORY));
            added.volumes.push(node!({"name": "work"}));
        }
        ContainerMode::KubernetesNovolume => {
            added.hooks("k8s-novolume");
            added.env.push(variable("ACTIONS_RUNNER_IMAGE", image));
        }
        ContainerMode::None | ContainerMode::DindRootless => {}
    }
    added.certificate(Tls(tls));
    let runner = node!({"name": RUNNER, "env": (Node::list(added.env)), "volumeMounts": (Node::list(added.mounts))});
    node!({
        "containers": ([runner].into_iter().chain(added.containers).collect::<Node>()),
        "initContainers": (Node::list(added.init_containers)),
        "volumes": (Node::list(added.volumes)),
    })
}

impl Additions {
    fn dind(&mut self, runner_image: &Node, version: Version, kubernetes: KubernetesVersion) {
        const SOCKET: &str = "unix:///var/run/docker.sock";
        self.env.extend([variable("DOCKER_HOST", SOCKET), variable("RUNNER_WAIT_FOR_DOCKER_IN_SECONDS", "120")]);
        self.mounts.extend([mount("work", arc::WORK_DIRECTORY), mount("dind-sock", "/var/run")]);
        self.volumes.extend(["dind-sock", "dind-externals", "work"].map(empty_volume));
        let verbose = (!version.has(Feature::QuietExternalsCopy)).then_some("-v");
        self.init_containers.push(node!({
            "name": "init-dind-externals",
            "image": runner_image,
            "command": ["cp"],
            "args": ["-r", verbose, "/home/runner/externals/.", "/home/runner/tmpDir/"],
            "volumeMounts": [(mount("dind-externals", "/home/runner/tmpDir"))],
        }));
        let daemon = node!({
            "name": DIND,
            "image": "docker:dind",
            "args": ["dockerd", (format!("--host={SOCKET}")), "--group=$(DOCKER_GROUP_GID)"],
            "env": [(variable("DOCKER_GROUP_GID", "123"))],
            "securityContext": {"privileged": true},
            "volumeMounts": [
                (mount("work", arc::WORK_DIRECTORY)),
                (mount("dind-sock", "/var/run")),
                (mount("dind-externals", "/home/runner/externals")),
            ],
        });
        if version.has(Feature::NativeDindSidecar) && kubernetes.has_native_sidecars() {
            self.init_containers
                .push(daemon.overlaid(&node!({"restartPolicy": "Always", "startupProbe": (daemon_probe())})));
        } else {
            self.containers.push(daemon);
        }
    }

    fn hooks(&mut self, directory: &str) {
        self.env.extend([
            variable(arc::HOOKS_VARIABLE, format!("/home/runner/{directory}/index.js")),
            node!({"name": "ACTIONS_RUNNER_POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}),
            variable(arc::REQUIRE_CONTAINER_VARIABLE, "true"),
        ]);
    }

    fn certificate(&mut self, tls: Tls<'_>) {
        const VOLUME: &str = "github-server-tls-cert";
        let (directory, source) = (tls.runner_mount_path().text(), tls.certificate_from().config_map_key_ref().0);
        let key = KeyReference(source).key().text();
        if directory.is_empty() || key.is_empty() {
            return;
        }
        let file = arc::certificate_path(directory, key);
        self.env.extend([variable("NODE_EXTRA_CA_CERTS", &file), variable("RUNNER_UPDATE_CA_CERTS", "1")]);
        self.mounts.push(mount(VOLUME, &file).overlaid(&node!({"subPath": key})));
        self.volumes.push(
            node!({"name": VOLUME, "configMap": {"name": (KeyReference(source).name()), "items": [{"key": key, "path": key}]}}),
        );
    }
}
