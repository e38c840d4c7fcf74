//! `spec.controller`.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use schemars::JsonSchema;
use serde::Deserialize;

use super::pod::{ContainerDefaults, Containers, InitContainers, Labels, Pod, Tree, Volumes};

/// ARC's controller. Without `install`, this only says where it runs and what it is.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Controller {
    /// Emit what the controller chart does, less the CRDs. Default: false.
    pub install: bool,
    /// Default: `arc-systems`.
    pub namespace: Option<String>,
    /// The Deployment's name. Default: `arc-gha-rs-controller`.
    pub name: Option<String>,
    /// The account that it runs as.
    pub service_account: ControllerAccount,
    /// Default: the official image. Untagged, it gets `arcVersion`. Listeners are pinned to it.
    pub image: Option<String>,
    /// More than one turns leader election on. Default: 1.
    #[schemars(range(max = i32::MAX))]
    pub replicas: Option<u32>,
    /// Its command-line flags.
    pub flags: Flags,
    /// Go's profiler. ARC 0.14.2.
    pub pprof: Pprof,
    /// One switch for the controller's and every listener's metrics.
    pub metrics: Metrics,
    /// On the controller's objects and pod.
    labels: Tree<Labels>,
    /// On the controller's objects and pod.
    annotations: Tree<Labels>,
    /// The Deployment's selector labels, which can never change. Default: the chart's, for the release `arc`.
    selector: Tree<Labels>,
    /// Containers by name: `manager` and your own.
    containers: Tree<Containers>,
    /// Init containers by name.
    init_containers: Tree<InitContainers>,
    /// Volumes by name.
    volumes: Tree<Volumes>,
    /// The rest of the pod.
    pod: Tree<Pod>,
    /// What each container gets where it has nothing of its own.
    container_defaults: Tree<ContainerDefaults>,
}

/// The controller's ServiceAccount.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ControllerAccount {
    /// Default: `controller.name`.
    pub name: Option<String>,
    /// False for one that exists already. Default: true.
    pub create: Option<bool>,
    /// On the account.
    labels: Tree<Labels>,
    /// On the account.
    annotations: Tree<Labels>,
}

/// The controller's flags, named as in its chart.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Flags {
    /// For the controller and the listeners. Default: `debug`.
    #[schemars(extend("enum" = ["debug", "info", "warn", "error"]))]
    pub log_level: Option<String>,
    /// For the controller and the listeners. Default: `text`.
    #[schemars(extend("enum" = ["text", "json"]))]
    pub log_format: Option<String>,
    /// The only namespace whose sets it serves. Default: all.
    pub watch_single_namespace: Option<String>,
    /// `eventual` lets running jobs finish before new runners start. Default: `immediate`.
    #[schemars(extend("enum" = ["immediate", "eventual"]))]
    pub update_strategy: Option<String>,
    /// Runners reconciled at once. Default: 2. ARC 0.10.
    pub runner_max_concurrent_reconciles: Option<u32>,
    /// Labels not to copy from a set to its children. Argo CD's tracking labels are always among them. ARC 0.9.3.
    pub exclude_label_propagation_prefixes: Vec<String>,
    /// Requests a second to the API server. ARC 0.10.
    #[serde(rename = "k8sClientRateLimiterQPS")]
    pub client_qps: Option<u32>,
    /// The burst allowed over that. ARC 0.10.
    #[serde(rename = "k8sClientRateLimiterBurst")]
    pub client_burst: Option<u32>,
    /// The work queue's rate limiter. ARC 0.14.2.
    pub rate_limiter: RateLimiter,
    /// Such as `:8081`; adds liveness and readiness probes. ARC 0.14.2.
    pub health_probe_bind_address: Option<String>,
}

/// The work queue's rate limiter.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct RateLimiter {
    /// Default: `bucket_rate_limiter`.
    #[schemars(extend("enum" = ["bucket_rate_limiter", "typed_rate_limiter"]))]
    pub name: Option<String>,
}

/// Go's profiler.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Pprof {
    /// Such as `:6060`. Default: off.
    pub addr: Option<String>,
}

/// Prometheus metrics.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Metrics {
    /// Turns them on, and gives each set without `listenerMetrics` a useful default. Default: false.
    pub enabled: bool,
    /// Default: `:8080`.
    pub controller_manager_addr: Option<String>,
    /// Default: `:8080`.
    pub listener_addr: Option<String>,
    /// Default: `/metrics`.
    pub listener_endpoint: Option<String>,
    /// Emit the Prometheus Operator's PodMonitors, for the controller and the listeners. Default: false.
    pub pod_monitor: bool,
}

impl Metrics {
    pub fn endpoint(&self) -> &str {
        self.listener_endpoint.as_deref().unwrap_or("/metrics")
    }
}
