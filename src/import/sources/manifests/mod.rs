//! ARC's objects, rendered or live, said as the values that would give them.

mod controller;
mod set;

use std::collections::HashMap;

use super::Install;
use crate::api;
use crate::arc::{self, ControllerPod, key};
use crate::diagnostic::Diagnostics;
use crate::import::release::Chart;
use crate::kubernetes::{Deployer, Kind, ObjectId};
use crate::yaml::{Node, node};

pub(super) type Objects<'a> = HashMap<ObjectId, &'a Node>;

/// How the labels and annotations start that the controller, Helm and the tools around them write.
const TOOLS_KEYS: [&str; 12] = [
    key::PREFIX,
    key::SCALE_SET_ID,
    api::key::PREFIX,
    "app.kubernetes.io/",
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "deployment.kubernetes.io/",
    "helm.sh/",
    "helm.toolkit.fluxcd.io/",
    "kubectl.kubernetes.io/",
    "kustomize.toolkit.fluxcd.io/",
    "meta.helm.sh/",
];

pub(super) fn chart_of(manifest: &Node) -> Option<Chart> {
    match Kind::of(manifest) {
        arc::SET => Some(Chart::Set),
        _ if arc::is_controller(manifest) => Some(Chart::Controller),
        _ => None,
    }
}

pub fn without_tools_keys(map: &Node) -> Node {
    let own = map.entries().filter(|(name, _)| !TOOLS_KEYS.iter().any(|start| name.starts_with(start)));
    Node::map(own.map(|(name, value)| (name.clone(), value.clone()))).or_absent()
}

fn own_metadata(object: &Node) -> Node {
    Node::map(["labels", "annotations"].map(|field| (field.into(), without_tools_keys(&object["metadata"][field]))))
        .or_absent()
}

/// Without the fields whose value is the one that the API server fills in.
pub(super) fn without_defaults(node: &Node) -> Node {
    let is_default = |key: &str, value: &Node| match key {
        "protocol" => value.text() == "TCP",
        "defaultMode" => value.as_int() == Some(0o644),
        "terminationMessagePath" => value.text() == "/dev/termination-log",
        "terminationMessagePolicy" => value.text() == "File",
        "schedulerName" => value.text() == "default-scheduler",
        "dnsPolicy" => value.text() == "ClusterFirst",
        "apiVersion" => node.has("fieldPath"),
        "divisor" => value.text() == "0",
        "name" | "type" => value.as_str() == Some(""),
        "creationTimestamp" => true,
        _ => false,
    };
    if node.is_list() {
        return node.items().iter().map(without_defaults).collect::<Node>().at(&node.origin);
    }
    let kept = node.entries().filter(|(key, value)| !is_default(key, value));
    let entry = |(key, value): (&smol_str::SmolStr, &Node)| {
        let is_free_text =
            matches!(key.as_str(), "labels" | "annotations" | "nodeSelector" | "matchLabels" | "volumeAttributes");
        (key.clone(), if is_free_text { value.clone() } else { without_defaults(value) })
    };
    if node.is_map() { Node::map(kept.map(entry)).at(&node.origin) } else { node.clone() }
}

pub(super) fn install(
    chart: Chart,
    manifest: &Node,
    objects: &Objects<'_>,
    with_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> Install {
    let metadata = &manifest["metadata"];
    let spec = if metadata.has("uid") { without_defaults(&manifest["spec"]) } else { manifest["spec"].without_nulls() };
    let beside = |kind: Kind<'_>, name: &str| objects.get(&kind.id(metadata["namespace"].text(), name)).copied();
    let (values, exact) = match chart {
        Chart::Set => {
            (set::values(manifest, &spec, &beside, with_secrets, diagnostics), node!({"name": (&metadata["name"])}))
        }
        Chart::Controller => controller::values(manifest, &spec, &beside, diagnostics),
    };
    let tag = if chart == Chart::Controller { ControllerPod::of(&spec["template"]["spec"]).version() } else { None };
    Install {
        chart: Some(chart),
        name: super::text(&metadata["name"]),
        namespace: super::text(&metadata["namespace"]),
        version: metadata["labels"]
            .get(key::VERSION)
            .cloned()
            .unwrap_or_else(|| tag.map(|version| version.to_string()).into()),
        has_unread_credentials: values["githubConfigSecret"].is_map(),
        values,
        exact,
        tool: Deployer::of(manifest),
        origin: manifest.origin.clone(),
        ..Install::default()
    }
}

type Beside<'a, 'o> = &'a dyn Fn(Kind<'_>, &str) -> Option<&'o Node>;
