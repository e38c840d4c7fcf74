//! `spec.controller`.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::json;

use super::pod::{ContainerDefaults, Containers, InitContainers, Labels, Pod, Tree, Volumes};
use crate::arc::Versions;
use crate::arc::flags::{FLAGS, Values};

/// ARC's controller. Without `install`, this only says where it runs and what it is.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Controller {
    /// Whether the fleet installs the controller. The CRDs are applied separately. Default: false.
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
#[schemars(transform = add_flags)]
pub struct Flags {
    pub watch_single_namespace: Option<String>,
    pub exclude_label_propagation_prefixes: Vec<String>,
    pub health_probe_bind_address: Option<String>,
    /// The work queue's rate limiter. ARC 0.14.2.
    rate_limiter: RateLimiter,
}

/// The schema of each flag comes from its row. The struct has only those that the code asks about.
fn add_flags(schema: &mut Schema) {
    let Some(properties) = schema.get_mut("properties").and_then(|properties| properties.as_object_mut()) else {
        return;
    };
    for flag in FLAGS {
        let ["flags", name] = flag.path()[..] else { continue };
        let mut json = match flag.values {
            Values::Text => json!({"type": "string"}),
            Values::OneOf(values) => json!({"enum": values}),
            Values::Number => json!({"type": "integer", "format": "uint32"}),
            Values::Texts => json!({"type": "array", "items": {"type": "string"}}),
        };
        let default = flag.default.map(|(default, _)| format!(" Default: `{default}`.")).unwrap_or_default();
        let versions = if flag.versions == Versions::ALL { String::new() } else { format!(" ARC {}.", flag.versions) };
        json["description"] = format!("{}{default}{versions}", flag.meaning).into();
        properties.insert(name.to_owned(), json);
    }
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
