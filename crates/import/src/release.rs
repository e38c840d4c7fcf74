//! A Helm release, and values as Helm layers them.

use std::path::Path;

use runner_fleet_core::arc::Version;
use runner_fleet_core::arc::flags::FLAGS;
use runner_fleet_core::diagnostic::Origin;
use runner_fleet_core::kubernetes::Deployer;
use runner_fleet_core::resolve::RUNNER;
use runner_fleet_core::view::PodTemplate;
use runner_fleet_core::yaml::{Map, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chart {
    Set,
    Controller,
}

impl Chart {
    /// From a chart's name, path or URL.
    pub(super) fn named(text: &str) -> Option<Self> {
        let last = text.trim_end_matches('/').rsplit('/').next()?;
        [Self::Set, Self::Controller].into_iter().find(|chart| chart.name() == last)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Set => "gha-runner-scale-set",
            Self::Controller => "gha-runner-scale-set-controller",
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

    pub(super) fn reads(self, key: &str) -> bool {
        self.keys().any(|known| known == key)
    }

    /// Whether the other chart has no such key.
    pub(super) fn alone_reads(self, key: &str) -> bool {
        self.reads(key) && !self.other().reads(key)
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Set { Self::Controller } else { Self::Set }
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
        let has_runner = PodTemplate(&values["template"]).spec().containers().named(RUNNER).is_some();
        if has_runner || set_keys.iter().any(|key| values.has(key)) {
            Some(Self::Set)
        } else {
            let is_controller =
                FLAGS.iter().any(|flag| flag.path()[0] != "pprof" && values.dig(&flag.path()).is_present())
                    || Self::named(values["image"]["repository"].text()) == Some(Self::Controller);
            is_controller.then_some(Self::Controller)
        }
    }
}

pub(super) struct Release {
    pub chart: Chart,
    /// `None` if neither a file nor a flag states it.
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub version: Option<Version>,
    /// The user's, layered, with the nulls that delete a chart's default.
    pub values: Node,
    /// Whether credentials come from somewhere that could not be read.
    pub has_unread_credentials: bool,
    pub tool: Deployer,
    /// Those that `tool` adds to the chart's objects.
    pub tools_labels: Node,
    pub origin: Origin,
}

impl Release {
    pub fn new(chart: Chart, values: Node, tool: Deployer, origin: &Origin) -> Self {
        let (name, namespace, version, tools_labels, origin) = (None, None, None, Node::default(), origin.clone());
        Self { chart, name, namespace, version, values, has_unread_credentials: false, tool, tools_labels, origin }
    }

    /// The name that the values or the release state for a set, which is what `runs-on` says.
    pub fn set_name(&self) -> Option<&str> {
        self.values["runnerScaleSetName"].stated().or(self.name.as_deref())
    }

    /// `None` if the chart has to look the controller up.
    pub fn controller_account(&self) -> Option<&Node> {
        let account = &self.values["controllerServiceAccount"];
        ["name", "namespace"].iter().all(|field| !account[field].text().is_empty()).then_some(account)
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity {
            chart: self.chart,
            name: self.set_name().unwrap_or(self.chart.name()),
            namespace: self.values["namespaceOverride"].stated().or(self.namespace.as_deref()),
            version: self.version,
            image_version: Version::of_image(&format!(":{}", self.values["image"]["tag"].text())),
            tool: self.tool,
            release: [self.namespace.as_deref(), self.name.as_deref()],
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
    /// The namespace and the name of its Helm release.
    pub release: [Option<&'a str>; 2],
    pub origin: &'a Origin,
}

impl Identity<'_> {
    /// With a word for the user to replace where nothing states a part.
    pub fn helm_record(&self) -> (String, String) {
        let [namespace, name] = self.release;
        (namespace.or(self.namespace).unwrap_or("NAMESPACE").to_owned(), name.unwrap_or("RELEASE").to_owned())
    }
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

/// What a file's name says besides "values": `prod` for `prod.yaml`, `values-prod.yaml` and `prod.values.yaml`.
pub(super) fn values_label(file: &Path) -> Option<&str> {
    let stem = file.file_stem()?.to_str()?;
    let label = stem.trim_start_matches("values").trim_end_matches("values").trim_matches(['-', '_', '.']);
    (!label.is_empty()).then_some(label)
}
