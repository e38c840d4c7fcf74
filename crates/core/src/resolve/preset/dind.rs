//! The presets of `dind` and `dind-rootless`.

use super::{Inputs, RUNNER};
use crate::api::{ContainerMode, Dind};
use crate::arc::{self, Feature};
use crate::yaml::{Node, node};

pub const DIND: &str = "dind";
pub const INIT_EXTERNALS: &str = "init-dind-externals";
pub const INIT_ROOTLESS: &str = "init-dind-rootless";
pub const DIND_IMAGE: &str = "docker:dind";
pub const ROOTLESS_IMAGE: &str = "docker:dind-rootless";
pub const DIND_CONTAINERS: [&str; 3] = [INIT_EXTERNALS, INIT_ROOTLESS, DIND];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Daemon {
    pub sidecar: bool,
    group: u32,
    user: u32,
    mtu: Option<u16>,
    /// The image that the user gave a rootless daemon.
    pub rootless_image: Option<String>,
    /// The ConfigMap with its daemon.json.
    config: Option<String>,
}

impl Daemon {
    pub const DEFAULT_GROUP: u32 = 123;
    pub const DEFAULT_USER: u32 = 1001;

    pub fn new(dind: &Dind, sidecar_by_default: bool, config: Option<String>) -> Self {
        Self {
            sidecar: dind.sidecar.unwrap_or(sidecar_by_default),
            group: dind.group_id.unwrap_or(Self::DEFAULT_GROUP),
            user: dind.user_id.unwrap_or(Self::DEFAULT_USER),
            mtu: dind.mtu,
            rootless_image: None,
            config,
        }
    }

    /// Whether the `address` in `DOCKER_HOST` is that of a daemon in the same pod.
    pub fn is_in_pod(address: &Node) -> bool {
        ["unix://", "tcp://localhost", "tcp://127."].iter().any(|start| address.text().starts_with(start))
    }

    pub fn rootful_arguments() -> Node {
        node!(["dockerd", (format!("--host={}", socket("/var/run"))), "--group=$(DOCKER_GROUP_GID)"])
    }

    /// The keys of daemon.json that `dind.mtu` stands for. `mtu` alone would miss the networks that jobs create.
    pub fn mtu_settings(mtu: u16) -> Node {
        node!({
            "mtu": (u32::from(mtu)),
            "default-network-opts": {"bridge": {"com.docker.network.driver.mtu": (mtu.to_string())}},
        })
    }
}

pub(super) fn fragments(inputs: &Inputs) -> Vec<Node> {
    let daemon = &inputs.daemon;
    let (mut fragments, config_path) = match inputs.mode {
        ContainerMode::DindRootless => (
            vec![common(inputs, &format!("/run/user/{}", daemon.user)), rootless(daemon)],
            "/home/runner/.config/docker/daemon.json",
        ),
        _ => (vec![common(inputs, "/var/run"), rootful(daemon)], "/etc/docker/daemon.json"),
    };
    if daemon.sidecar {
        fragments.push(sidecar());
    }
    fragments.extend(daemon.config.as_ref().map(|name| {
        node!({
            "containers": {DIND: {"volumeMounts": {
                (config_path): {"name": "dind-config", "subPath": "daemon.json", "readOnly": true},
            }}},
            "volumes": {"dind-config": {"configMap": {"name": name}}},
        })
    }));
    fragments
}

fn socket(directory: &str) -> String {
    format!("unix://{directory}/docker.sock")
}

fn common(inputs: &Inputs, socket_directory: &str) -> Node {
    let verbose = (!inputs.version.has(Feature::QuietExternalsCopy)).then_some("-v");
    node!({
        "initContainers": {INIT_EXTERNALS: {
            "image": (arc::RUNNER_IMAGE),
            "command": ["cp"],
            "args": ["-r", verbose, "/home/runner/externals/.", "/home/runner/tmpDir/"],
            "volumeMounts": {"/home/runner/tmpDir": "dind-externals"},
        }},
        "containers": {
            RUNNER: {
                "env": {"DOCKER_HOST": (socket(socket_directory)), "RUNNER_WAIT_FOR_DOCKER_IN_SECONDS": "120"},
                "volumeMounts": {(arc::WORK_DIRECTORY): "work", (socket_directory): "dind-sock"},
            },
            DIND: {
                "securityContext": {"privileged": true},
                "volumeMounts": {
                    (arc::WORK_DIRECTORY): "work",
                    (socket_directory): "dind-sock",
                    "/home/runner/externals": "dind-externals",
                },
            },
        },
        "volumes": {"dind-externals": {"emptyDir": {}}, "dind-sock": {"emptyDir": {}}, "work": {"emptyDir": {}}},
    })
}

fn rootful(daemon: &Daemon) -> Node {
    node!({"containers": {DIND: {
        "image": DIND_IMAGE,
        "args": (Daemon::rootful_arguments()),
        "env": {"DOCKER_GROUP_GID": (daemon.group)},
    }}})
}

/// The image does not know the runner's user, so an init container adds it to a copy of `/etc` and gives it a home.
fn rootless(daemon: &Daemon) -> Node {
    let user = daemon.user;
    let host = socket(&format!("/run/user/{user}"));
    let as_user = node!({"runAsUser": user, "runAsGroup": user});
    let script = format!(
        "cp -a /etc/. /dind-etc/\n\
         chmod 755 /dind-etc\n\
         echo runner:x:{user}:{user}:runner:/home/runner:/bin/sh >>/dind-etc/passwd\n\
         echo runner:x:{user}: >>/dind-etc/group\n\
         echo runner:100000:65536 | tee -a /dind-etc/subuid >>/dind-etc/subgid\n\
         mkdir -p /dind-home/.config/docker\n\
         chmod 2755 /dind-home\n\
         chown -R {user}:{user} /dind-home\n"
    );
    node!({
        "initContainers": {INIT_ROOTLESS: {
            "image": (daemon.rootless_image.as_deref().unwrap_or(ROOTLESS_IMAGE)),
            "command": ["sh", "-ec", script],
            "securityContext": {"runAsUser": 0},
            "volumeMounts": {"/dind-etc": "dind-etc", "/dind-home": "dind-home"},
        }},
        "containers": {
            RUNNER: {"securityContext": (&as_user)},
            DIND: {
                "image": ROOTLESS_IMAGE,
                // The runner mounts the second socket into each container of a job.
                "args": ["dockerd", (format!("--host={host}")), (format!("--host={}", socket("/var/run")))],
                // The start-up probe needs the host too. RootlessKit has a network of its own around the daemon's.
                "env": {"DOCKER_HOST": host, "DOCKERD_ROOTLESS_ROOTLESSKIT_MTU": (daemon.mtu.map(u32::from))},
                "securityContext": as_user,
                "volumeMounts": {"/etc": "dind-etc", "/home/runner": "dind-home"},
            },
        },
        "volumes": {"dind-etc": {"emptyDir": {}}, "dind-home": {"emptyDir": {}}},
    })
}

/// A job waits for the probe, so that looks each second, and has time for a busy node.
fn sidecar() -> Node {
    node!({"containers": {DIND: {
        "restartPolicy": "Always",
        "startupProbe": {
            "exec": {"command": ["docker", "info"]},
            "initialDelaySeconds": 0,
            "failureThreshold": 120,
            "periodSeconds": 1,
            "timeoutSeconds": 10,
        },
    }}})
}
