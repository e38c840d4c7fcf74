//! What ARC is: its types, keys and rights, and the one table of what differs between its versions.

mod controller;
pub mod crd;
pub mod credentials;
pub mod flags;
pub mod key;
pub mod legacy;
pub mod metrics;
pub mod rights;
mod rolling;
mod runner_releases;
mod types;
mod version;

pub use controller::{ControllerPod, is_controller};
use itertools::Itertools;
pub use rolling::RollRules;
pub use runner_releases::runner_expiry;
pub use types::{KeyVault, ListenerConfig, ListenerMetrics, Metadata, Proxy, ProxyServer, ServerTls};
pub use version::{Feature, POD_FIELDS, Version, Versions};

use crate::kubernetes::{Kind, ObjectId};
use crate::view::{Contents, SetSpec};
use crate::yaml::Node;

/// The fields of a set's `spec`, each with the name that a layer gives it.
pub const SPEC_FIELDS: [(&str, &str); 11] = [
    ("githubConfigSecret", "githubConfigSecret"),
    ("githubServerTLS", "githubServerTLS"),
    ("listenerConfig", "listenerConfig"),
    ("listenerMetrics", "listenerMetrics"),
    ("maxRunners", "maxRunners"),
    ("minRunners", "minRunners"),
    ("proxy", "proxy"),
    ("runnerGroup", "runnerGroup"),
    ("runnerScaleSetLabels", "scaleSetLabels"),
    ("runnerScaleSetName", "runsOn"),
    ("vaultConfig", "keyVault"),
];

pub const GROUP: &str = "actions.github.com";
pub const API_VERSION: &str = "actions.github.com/v1alpha1";
pub const SET: Kind<'_> = Kind::new(API_VERSION, "AutoscalingRunnerSet");
pub const LISTENER: Kind<'_> = Kind::new(API_VERSION, "AutoscalingListener");
pub const EPHEMERAL_SET: Kind<'_> = Kind::new(API_VERSION, "EphemeralRunnerSet");
pub const RUNNER: Kind<'_> = Kind::new(API_VERSION, "EphemeralRunner");
/// In the order of [`RESOURCES`].
pub const KINDS: [Kind<'_>; 4] = [LISTENER, SET, RUNNER, EPHEMERAL_SET];
pub const RESOURCES: [&str; 4] =
    ["autoscalinglisteners", "autoscalingrunnersets", "ephemeralrunners", "ephemeralrunnersets"];

pub const REPOSITORY: &str = "actions/actions-runner-controller";
pub const CONTROLLER_IMAGE: &str = "ghcr.io/actions/gha-runner-scale-set-controller";
pub const RUNNER_IMAGE: &str = "ghcr.io/actions/actions-runner:latest";
/// The id of the user `runner` in that image.
pub const RUNNER_USER: u32 = 1001;
pub const RUNNER_HOME: &str = "/home/runner";
pub const WORK_DIRECTORY: &str = "/home/runner/_work";
pub const DEFAULT_GROUP: &str = "Default";
pub const MAX_SET_NAME: usize = 45;

/// The credentials in a Secret are this key, or else all of [`APP_KEYS`].
pub const TOKEN_KEY: &str = "github_token";
pub const APP_KEYS: [&str; 3] = ["github_app_id", "github_app_installation_id", "github_app_private_key"];

/// What a template calls the container that the controller makes in a listener's pod.
pub const LISTENER_CONTAINER: &str = "listener";
/// The same for the one that the container hooks make in a job's pod.
pub const JOB_CONTAINER: &str = "$job";

/// The controller's variable that holds the image for listeners.
pub const LISTENER_IMAGE_VARIABLE: &str = "CONTROLLER_MANAGER_CONTAINER_IMAGE";
/// The image from which the hooks without a volume copy the runner's files.
pub const RUNNER_IMAGE_VARIABLE: &str = "ACTIONS_RUNNER_IMAGE";
/// Followed by the name of a Secret with which listeners pull their image.
pub const PULL_SECRET_FLAG: &str = "--auto-scaler-image-pull-secrets=";
/// The variable through which the container hooks find the template for job pods.
pub const HOOK_TEMPLATE_VARIABLE: &str = "ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE";
/// The script that starts a job's containers in place of Docker.
pub const HOOKS_VARIABLE: &str = "ACTIONS_RUNNER_CONTAINER_HOOKS";
/// If it is `true`, the runner refuses a job that names no container.
pub const REQUIRE_CONTAINER_VARIABLE: &str = "ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER";

/// The scale set at GitHub that a set adopts. Sets with equal identities share one, and delete it for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScaleSetIdentity {
    pub url: String,
    pub group: String,
    pub name: String,
}

impl ScaleSetIdentity {
    pub fn new(url: &str, group: Option<&str>, name: &str) -> Self {
        Self {
            url: url.trim_end_matches('/').to_lowercase(),
            group: group.filter(|group| !group.is_empty()).unwrap_or(DEFAULT_GROUP).to_lowercase(),
            name: name.to_lowercase(),
        }
    }

    /// Whether workflows ask for both by one name. A webhook or a person may have given one of them another group.
    pub fn has_name_of(&self, other: &Self) -> bool {
        self.url == other.url && self.name == other.name
    }

    pub fn of(set: &Node) -> Self {
        Self::new(SetSpec::of(set).url().text(), SetSpec::of(set).group().as_str(), runs_on(set))
    }
}

/// The name by which workflows ask for a set.
pub fn runs_on(set: &Node) -> &str {
    SetSpec::of(set).runs_on().as_str().unwrap_or(set.metadata().name().text())
}

/// The Secret with a set's credentials, unless those are in a vault.
pub fn credentials_of(set: &Node) -> Option<ObjectId> {
    let spec = SetSpec::of(set);
    spec.vault().is_null().then(|| Kind::SECRET.id(set.metadata().namespace().text(), spec.secret().text()))
}

/// The CRD of one of [`KINDS`].
pub fn crd_of(kind: Kind<'_>) -> ObjectId {
    let resource = KINDS.iter().zip(RESOURCES).find(|(known, _)| **known == kind).map_or("", |(_, resource)| resource);
    Kind::CRD.id("", &format!("{resource}.{GROUP}"))
}

/// Where a runner gets a certificate. Cleaned as the chart does, since the path is the key by which a layer finds the
/// mount.
pub fn certificate_path(directory: &str, file: &str) -> String {
    let parts = directory.split('/').filter(|part| !matches!(*part, "" | "."));
    let root = if directory.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.chain([file]).join("/"))
}

/// The seconds that the chart gives the controller's pod to stop.
pub fn controller_grace_period(version: Version) -> u32 {
    if version.has(Feature::LongGracePeriod) { 35 } else { 10 }
}

/// The key that `set` reads its CA's certificate from, if that is in the ConfigMap `id`, and `config_map` lacks it.
pub fn missing_certificate<'a>(set: &'a Node, id: &ObjectId, config_map: &Node) -> Option<&'a str> {
    let source = &SetSpec::of(set).server_tls()["certificateFrom"]["configMapKeyRef"];
    let is_source = *id == Kind::CONFIG_MAP.id(set.metadata().namespace().text(), source["name"].text());
    source["key"].as_str().filter(|key| is_source && !Contents(config_map).data().has(key))
}
