//! Removes from a deployed object what the API server, ARC and deployment tools have added to it.

use runner_fleet_core::api;
use runner_fleet_core::arc::key;
use runner_fleet_core::view::Metadata;
use runner_fleet_core::yaml::{Node, node};

/// Prefixes of the labels and annotations that the controller, Helm and the tools around them write.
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

fn is_tools(key: &str) -> bool {
    TOOLS_KEYS.iter().any(|start| key.starts_with(start))
}

/// The labels that other tools gave a set, without those that ARC and a fleet write themselves.
pub(super) fn tools_labels(set: &Node) -> Node {
    set.metadata().labels().filtered(|name, value| {
        is_tools(name)
            && runner_fleet_core::rules::reserved_label(name, true).is_none()
            && ![key::PART_OF, key::COMPONENT].contains(&name)
            && value.text() != api::key::TOOL
    })
}

/// The `labels` and `annotations` that the user gave an object or a template.
pub(super) fn own_metadata(metadata: Metadata<'_>) -> Node {
    let [labels, annotations] =
        [metadata.labels(), metadata.annotations()].map(|all| all.filtered(|name, _| !is_tools(name)).or_absent());
    node!({"labels": labels, "annotations": annotations})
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
    let entry = |key: &str, value: &Node| match key {
        _ if is_default(key, value) => Node::default(),
        "labels" | "annotations" | "nodeSelector" | "matchLabels" | "volumeAttributes" => value.clone(),
        _ => without_defaults(value),
    };
    if node.is_map() { node.mapped(entry) } else { node.clone() }
}
