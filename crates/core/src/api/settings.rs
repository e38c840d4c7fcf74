//! Settings: the one type of every layer.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::pod::{ContainerDefaults, Containers, InitContainers, Job, Labels, Listener, Pod, Tree, Volumes};
use super::schedule::Schedule;
use crate::arc::{KeyVault, ListenerConfig, ListenerMetrics, Metadata, Proxy, ServerTls};
use crate::kubernetes::ENFORCED_LEVEL;
use crate::yaml::Node;

/// One layer: `defaults`, a profile, a scope, a runner or `overrides`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-layer" = true, "x-expressions" = true))]
pub struct Settings {
    /// Runners by key. Write them in a scope. To give many scopes the same runners, write them in `defaults` or in a
    /// profile.
    runners: Tree<BTreeMap<String, Settings>>,
    /// Profiles to put just beneath this layer, depth first and left to right. Not inherited.
    extends: Tree<Vec<String>>,
    /// Paths to remove from what lower layers set, before this layer applies. Not inherited.
    unset: Tree<Vec<String>>,
    /// Values for `<< vars.NAME >>`. That expression may be in any value of Settings, even in another variable.
    vars: Tree<BTreeMap<String, Variable>>,
    /// A runner whose final value is false is left out. Default: true.
    pub enabled: Option<bool>,
    /// The set's name in Kubernetes. Default: the scope's short name, a dash and the runner's key.
    pub name: Option<String>,
    /// The name that workflows use in `runs-on`. Default: the runner's key.
    pub runs_on: Option<String>,
    /// Default: the RunnerFleet's own, else `arc-runners`.
    pub namespace: Option<String>,
    /// For GitHub Enterprise Server. Default: `https://github.com`.
    pub github_server_url: Option<String>,
    /// Required. The name of a Secret in the runner's namespace or, with `keyVault`, in the vault.
    pub github_config_secret: Option<String>,
    /// The runner group, for organizations and enterprises. A repository's runners ignore one that is set in
    /// `defaults`.
    pub runner_group: Option<String>,
    /// More labels for `runs-on`; they add up. GitHub takes them only when the scale set is first made. ARC 0.14.
    #[schemars(extend("x-adds" = true))]
    scale_set_labels: Tree<Vec<String>>,
    /// Idle runners to keep ready. Default: 0.
    #[schemars(range(max = i32::MAX))]
    pub min_runners: Option<u32>,
    /// The most runners at once. Default: no limit.
    #[schemars(range(max = i32::MAX))]
    pub max_runners: Option<u32>,
    /// Other minimums for certain times. It needs `spec.agent`.
    schedule: Tree<Schedule>,
    /// Take no new job: the minimum and the maximum are 0, and the schedule is suspended. Running jobs finish. Default:
    /// false.
    pub paused: bool,
    /// A proxy on the way to GitHub.
    pub proxy: Option<Box<Proxy>>,
    /// A private certificate authority for the GitHub server.
    #[serde(rename = "githubServerTLS")]
    pub github_server_tls: Option<Box<ServerTls>>,
    /// The metrics that the listener publishes. Default: all, when `controller.metrics.enabled`. ARC 0.11.
    listener_metrics: Tree<ListenerMetrics>,
    /// Settings of the listener's program. ARC 0.15.
    listener_config: Tree<ListenerConfig>,
    /// A vault that holds the GitHub credentials: the CRD's `vaultConfig`. ARC 0.12.
    pub key_vault: Option<Box<KeyVault>>,
    /// On these runners' own objects and pods, never on shared ones.
    labels: Tree<Labels>,
    /// On these runners' own objects and pods, never on shared ones.
    annotations: Tree<Labels>,
    /// Labels and annotations for one kind of object.
    resource_meta: Tree<ResourceMeta>,
    /// A key of `spec.serviceAccounts`. Default: the built-in account of the mode.
    pub service_account_name: Option<String>,
    /// How jobs run containers. Default: `none`.
    pub container_mode: ContainerMode,
    /// `windows` selects Windows nodes, starts `run.cmd` and needs an image. Default: `linux`.
    pub os: Os,
    /// The Pod Security level that runner and job pods must meet. They get the contexts that it needs. Default: none.
    pub pod_security: Option<PodSecurity>,
    /// The Docker daemon of the dind modes. Unused in others.
    pub dind: Dind,
    /// The claim for the work volume in `kubernetes` mode. Default: ReadWriteOnce and 1Gi. Unused in other modes.
    work_volume_claim: Tree<PersistentVolumeClaimSpec>,
    /// The runner pod's containers by name: `runner`, `dind` and your own.
    containers: Tree<Containers>,
    /// Its init containers by name.
    init_containers: Tree<InitContainers>,
    /// Its volumes by name.
    volumes: Tree<Volumes>,
    /// The rest of the runner pod.
    pod: Tree<Pod>,
    /// What each container of the runner pod gets where it has nothing of its own.
    container_defaults: Tree<ContainerDefaults>,
    /// The listener pod.
    listener: Tree<Listener>,
    /// The pods that the kubernetes modes start. Unused in other modes.
    job: Tree<Job>,
    /// Namespaces and namespaced manifests, by any key. Each is made in its own namespace, else in the runner's.
    objects: Tree<BTreeMap<String, BTreeMap<String, serde_json::Value>>>,
}

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-scalar" = true))]
struct Variable(String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ContainerMode {
    #[default]
    None,
    Dind,
    DindRootless,
    Kubernetes,
    KubernetesNovolume,
}

impl ContainerMode {
    pub const ALL: [Self; 5] = [Self::None, Self::Dind, Self::DindRootless, Self::Kubernetes, Self::KubernetesNovolume];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Dind => "dind",
            Self::DindRootless => "dind-rootless",
            Self::Kubernetes => "kubernetes",
            Self::KubernetesNovolume => "kubernetes-novolume",
        }
    }

    pub fn is_dind(self) -> bool {
        matches!(self, Self::Dind | Self::DindRootless)
    }

    pub fn is_kubernetes(self) -> bool {
        matches!(self, Self::Kubernetes | Self::KubernetesNovolume)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Os {
    #[default]
    Linux,
    Windows,
}

/// The most permissive comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PodSecurity {
    Privileged,
    Baseline,
    Restricted,
}

impl PodSecurity {
    /// The level that a Namespace enforces. One without the label admits every pod.
    pub fn of_namespace(namespace: &Node) -> Self {
        namespace.metadata().labels()[ENFORCED_LEVEL].to_typed().unwrap_or(Self::Privileged)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

/// The Docker daemon. Its image, limits and the like are those of the container `dind`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Dind {
    /// The MTU of the default bridge and of the networks that jobs create.
    #[schemars(range(min = 68))]
    pub mtu: Option<u16>,
    /// Any keys of daemon.json.
    daemon: Tree<BTreeMap<String, serde_json::Value>>,
    /// Folders that are one for the runner and the daemon, so that `docker run -v` works there. Each starts empty.
    #[serde(rename = "sharedPaths")]
    pub shared_paths: Vec<String>,
    /// A native sidecar, or a plain container if false. Default: true from ARC 0.12 on Kubernetes 1.29.
    pub sidecar: Option<bool>,
    /// The group that may use the socket. Default: 123.
    #[serde(rename = "groupID")]
    #[schemars(range(max = i32::MAX))]
    pub group_id: Option<u32>,
    /// The user that a rootless daemon and its runner run as. Default: 1001.
    #[serde(rename = "userID")]
    #[schemars(range(min = 1, max = i32::MAX))]
    pub user_id: Option<u32>,
}

/// Labels and annotations by kind of object. All but `autoscalingRunnerSet` need ARC 0.14.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceMeta {
    /// The set. The controller copies its labels to the listener, the ephemeral set and their children.
    autoscaling_runner_set: Option<Metadata>,
    /// The AutoscalingListener.
    autoscaling_listener: Option<Metadata>,
    /// The listener's ServiceAccount.
    listener_service_account: Option<Metadata>,
    /// The listener's Role.
    listener_role: Option<Metadata>,
    /// The listener's RoleBinding.
    listener_role_binding: Option<Metadata>,
    /// The Secret with the listener's configuration.
    listener_config_secret: Option<Metadata>,
    /// The EphemeralRunnerSet.
    ephemeral_runner_set: Option<Metadata>,
    /// Each EphemeralRunner.
    ephemeral_runner: Option<Metadata>,
    /// The Secret with each runner's registration.
    ephemeral_runner_config_secret: Option<Metadata>,
}

/// The keys of `resourceMeta` for what the controller makes, each with its field of the set.
pub const CHILD_KINDS: [(&str, &str); 8] = [
    ("autoscalingListener", "autoscalingListener"),
    ("listenerServiceAccount", "listenerServiceAccountMetadata"),
    ("listenerRole", "listenerRoleMetadata"),
    ("listenerRoleBinding", "listenerRoleBindingMetadata"),
    ("listenerConfigSecret", "listenerConfigSecretMetadata"),
    ("ephemeralRunnerSet", "ephemeralRunnerSetMetadata"),
    ("ephemeralRunner", "ephemeralRunnerMetadata"),
    ("ephemeralRunnerConfigSecret", "ephemeralRunnerConfigSecretMetadata"),
];
