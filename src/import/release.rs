//! A Helm release, and values as Helm layers them.

use crate::arc::Version;
use crate::arc::flags::FLAGS;
use crate::diagnostic::Origin;
use crate::kubernetes::Deployer;
use crate::yaml::{Map, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chart {
    Set,
    Controller,
}

impl Chart {
    /// From a chart's name, path or URL.
    pub(super) fn named(text: &str) -> Option<Self> {
        match text.trim_end_matches('/').rsplit('/').next()? {
            "gha-runner-scale-set" => Some(Self::Set),
            "gha-runner-scale-set-controller" => Some(Self::Controller),
            _ => None,
        }
    }

    /// The top-level keys that the chart reads.
    pub(super) fn keys(self) -> impl Iterator<Item = &'static str> {
        let keys = match self {
            Self::Set => {
                "annotations containerMode controllerServiceAccount githubConfigSecret githubConfigUrl githubServerTLS \
                 keyVault labels listenerConfig listenerMetrics listenerTemplate maxRunners minRunners nameOverride \
                 namespaceOverride proxy resourceMeta runnerGroup runnerScaleSetName scaleSetLabels template"
            }
            Self::Controller => {
                "affinity env flags fullnameOverride image imagePullSecrets labels metrics nameOverride \
                 namespaceOverride nodeSelector podAnnotations podLabels podSecurityContext pprof priorityClassName \
                 replicaCount resources securityContext serviceAccount terminationGracePeriodSeconds tolerations \
                 topologySpreadConstraints volumeMounts volumes"
            }
        };
        keys.split_whitespace()
    }

    /// The chart that only values with these keys can be for.
    pub(super) fn recognise(values: &Node) -> Option<Self> {
        let set_keys = [
            "githubConfigUrl",
            "githubConfigSecret",
            "runnerScaleSetName",
            "containerMode",
            "maxRunners",
            "minRunners",
            "listenerTemplate",
        ];
        let has_runner = values["template"]["spec"]["containers"]
            .items()
            .iter()
            .any(|container| container["name"].text() == "runner");
        if has_runner || set_keys.iter().any(|key| values.has(key)) {
            Some(Self::Set)
        } else {
            let is_controller =
                FLAGS.iter().any(|flag| flag.path()[0] != "pprof" && !values.dig(&flag.path()).is_null())
                    || Self::named(values["image"]["repository"].text()) == Some(Self::Controller);
            is_controller.then_some(Self::Controller)
        }
    }
}

pub(super) struct Release {
    pub chart: Chart,
    pub name: String,
    /// Whether `name` is only a guess, from a file's name.
    pub is_name_guessed: bool,
    pub namespace: Option<String>,
    pub version: Option<Version>,
    /// The user's, layered, with the nulls that delete a chart's default.
    pub values: Node,
    /// Whether credentials come from somewhere that could not be read.
    pub has_unread_credentials: bool,
    pub tool: Deployer,
    pub origin: Origin,
}

impl Release {
    pub fn identity(&self) -> Identity<'_> {
        Identity {
            chart: self.chart,
            name: self.values["runnerScaleSetName"].as_str().unwrap_or(&self.name),
            namespace: self.namespace.as_deref(),
            version: self.version,
            image_version: Version::of_image(&format!(":{}", self.values["image"]["tag"].text())),
            tool: self.tool,
            origin: &self.origin,
        }
    }
}

/// What is known of a set or a controller before it is converted, whether it was found as a release or as an object.
pub(super) struct Identity<'a> {
    pub chart: Chart,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    /// The chart's version.
    pub version: Option<Version>,
    /// The version in the tag of a controller's image.
    pub image_version: Option<Version>,
    pub tool: Deployer,
    pub origin: &'a Origin,
}

/// As Helm layers values: maps merge, and anything else replaces, null included.
fn layer(lower: &Node, higher: &Node) -> Node {
    if !(lower.is_map() && higher.is_map()) {
        return higher.clone();
    }
    let mut map: Map = lower.entries().map(|(key, node)| (key.clone(), node.clone())).collect();
    for (key, node) in higher.entries() {
        map.insert(key.clone(), layer(&lower[key], node));
    }
    Node::from(map).at(higher.origin.or(&lower.origin))
}

/// Several files or blocks of values, lowest first. An empty one changes nothing.
pub(super) fn layered<'a>(layers: impl IntoIterator<Item = &'a Node>) -> Node {
    layers
        .into_iter()
        .filter(|values| values.is_map())
        .fold(Map::default().into(), |lower, higher| layer(&lower, higher))
}
