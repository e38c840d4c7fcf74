//! The lowest layer, worked out from the user's merged ones. It is written as a user would write it.

mod dind;
mod drain;
mod kubernetes;
mod restricted;

use std::collections::HashMap;

pub use dind::{DIND, DIND_CONTAINERS, DIND_IMAGE, Daemon, INIT_EXTERNALS, INIT_ROOTLESS, ROOTLESS_IMAGE};
pub use drain::Wait;
pub use kubernetes::JOB_TEMPLATE;

use crate::api::{ContainerMode, Os};
use crate::arc::{self, Feature, Version};
use crate::diagnostic::Diagnostics;
use crate::kubernetes::OS_LABEL;
use crate::schema::{self, Schema, Shape, merge};
use crate::yaml::{Node, node};

pub const RUNNER: &str = "runner";
/// The volume with the certificate of `githubServerTLS`.
pub const CERTIFICATE_VOLUME: &str = "github-server-tls-cert";

/// All that a preset depends on, apart from its [`Names`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Inputs {
    pub version: Version,
    pub mode: ContainerMode,
    pub os: Os,
    /// For `podSecurity: restricted`: the system for which to fill in contexts.
    pub restricted: Option<Os>,
    pub wait: Wait,
    /// Whether its account has no right.
    pub needs_no_token: bool,
    pub daemon: Daemon,
    pub certificate: Option<Certificate>,
    pub has_job_template: bool,
    pub listener_image: Option<String>,
    pub listener_on_linux: bool,
    pub listener_metrics: bool,
}

/// What often differs between runners that are otherwise alike.
pub(super) struct Names<'a> {
    pub runner_image: Option<&'a str>,
    /// The ConfigMap with the template for job pods.
    pub job_template: Option<&'a str>,
}

/// A certificate authority to mount in the runner.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Certificate {
    pub config_map: String,
    pub key: String,
    pub directory: String,
}

/// Most runners of a fleet have one of a few presets, and share its tree.
#[derive(Default)]
pub(super) struct Presets {
    of_runners: HashMap<Inputs, Node>,
    of_jobs: HashMap<JobInputs, Node>,
}

impl Presets {
    pub fn get(&mut self, inputs: Inputs, names: &Names<'_>) -> Node {
        let mode = inputs.mode;
        let mut preset = self.of_runners.entry(inputs).or_insert_with_key(build).clone();
        if let Some((path, image)) = copy_of_runner_image(mode).zip(names.runner_image) {
            preset.set(path, image);
        }
        if let Some(config_map) = names.job_template {
            preset.set(&["volumes", JOB_TEMPLATE.0, "configMap", "name"], config_map);
        }
        preset
    }

    pub fn of_job(&mut self, inputs: JobInputs) -> Node {
        self.of_jobs.entry(inputs).or_insert_with_key(build_job).clone()
    }
}

/// Where the preset of `mode` repeats the runner's image.
fn copy_of_runner_image(mode: ContainerMode) -> Option<&'static [&'static str]> {
    match mode {
        ContainerMode::Dind | ContainerMode::DindRootless => Some(&["initContainers", INIT_EXTERNALS, "image"]),
        ContainerMode::KubernetesNovolume => Some(&["containers", RUNNER, "env", arc::RUNNER_IMAGE_VARIABLE, "value"]),
        ContainerMode::None | ContainerMode::Kubernetes => None,
    }
}

/// `fragments`, in short forms, read and merged like layers.
pub(super) fn layered(shape: &Shape, fragments: impl IntoIterator<Item = Node>) -> Node {
    let mut preset = Node::default();
    for fragment in fragments {
        let mut diagnostics = Diagnostics::default();
        merge(shape, &mut preset, &schema::read(shape, &fragment, &mut diagnostics).unwrap_or_default());
        debug_assert!(!diagnostics.has_errors(), "{diagnostics:?}");
    }
    preset
}

fn build(inputs: &Inputs) -> Node {
    let mut fragments = vec![runner(inputs.os), seclusion(inputs.needs_no_token), listener(inputs)];
    match inputs.mode {
        ContainerMode::None => {}
        ContainerMode::Dind | ContainerMode::DindRootless => fragments.extend(dind::fragments(inputs)),
        ContainerMode::Kubernetes | ContainerMode::KubernetesNovolume => {
            fragments.extend(kubernetes::fragments(inputs));
        }
    }
    fragments.extend(drain::fragment(inputs.wait, inputs.mode.is_dind(), inputs.daemon.sidecar));
    fragments.extend(inputs.restricted.map(restricted::contexts));
    fragments.extend(inputs.certificate.as_ref().map(|authority| certificate(authority, inputs.mode.is_dind())));
    layered(&Schema::get().settings, fragments)
}

/// All that the preset of a job pod depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct JobInputs {
    pub has_security_context: bool,
    pub is_restricted: bool,
    pub has_account: bool,
    /// The runner's, if the user has stated one.
    pub grace_seconds: Option<i64>,
}

/// The job's container runs `tail`, which as its first process ignores the kubelet's signal, so a grace period is all
/// that it needs. The hooks delete the pod with none when the job ends.
fn build_job(inputs: &JobInputs) -> Node {
    let grace = inputs.grace_seconds.unwrap_or(drain::GRACE_SECONDS.into());
    let of_pod = [seclusion(!inputs.has_account), node!({"pod": {"terminationGracePeriodSeconds": grace}})];
    let of_pod = of_pod.into_iter().chain(inputs.is_restricted.then(|| restricted::contexts(Os::Linux)));
    let first = kubernetes::job(inputs.has_security_context || inputs.is_restricted);
    layered(&Schema::get().settings, [first].into_iter().chain(of_pod.map(|fragment| node!({"job": fragment}))))
}

/// Keeps from a job what it has no use for.
fn seclusion(needs_no_token: bool) -> Node {
    node!({"pod": {"enableServiceLinks": false, "automountServiceAccountToken": (needs_no_token.then_some(false))}})
}

fn runner(os: Os) -> Node {
    match os {
        Os::Linux => node!({
            "containers": {RUNNER: {"image": (arc::RUNNER_IMAGE), "command": ["/home/runner/run.sh"]}},
            "pod": {"restartPolicy": "Never"},
        }),
        Os::Windows => node!({
            "containers": {RUNNER: {"command": ["run.cmd"]}},
            "pod": {"restartPolicy": "Never", "nodeSelector": {OS_LABEL: "windows"}},
        }),
    }
}

/// Any listener template wipes the controller's own grace period, and a node selector replaces its own.
fn listener(inputs: &Inputs) -> Node {
    let config = inputs.version.has(Feature::ListenerConfig).then(|| node!({"scaler": {"qps": 50, "burst": 100}}));
    node!({
        "listenerMetrics": (inputs.listener_metrics.then(arc::metrics::defaults)),
        "listenerConfig": config,
        "listener": {
            "containers": {"listener": {"image": (inputs.listener_image.as_ref())}},
            "pod": {
                "terminationGracePeriodSeconds": 60,
                "nodeSelector": (inputs.listener_on_linux.then(|| node!({OS_LABEL: "linux"}))),
            },
        },
    })
}

fn certificate(Certificate { config_map, key, directory }: &Certificate, has_daemon: bool) -> Node {
    let (file, mount) = (arc::certificate_path(directory, key), node!({"name": CERTIFICATE_VOLUME, "subPath": key}));
    node!({
        "containers": {
            RUNNER: {
                "env": {"NODE_EXTRA_CA_CERTS": (&file), "RUNNER_UPDATE_CA_CERTS": "1"},
                "volumeMounts": {(&file): (&mount)},
            },
            // The daemon trusts each file in this folder.
            DIND: (has_daemon.then(|| node!({"volumeMounts": {"/etc/ssl/certs/github-server.crt": mount}}))),
        },
        "volumes": {CERTIFICATE_VOLUME: {"configMap": {"name": config_map, "items": [{"key": key, "path": key}]}}},
    })
}
