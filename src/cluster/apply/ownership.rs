//! Who manages a live object, and its fields.

use serde_json::json;

use crate::api::key as ours;
use crate::cluster::executor::Step;
use crate::cluster::live::Live;
use crate::kubernetes::{Deployer, Kind};
use crate::schema::{self, Shape};
use crate::yaml::{Node, node};

/// The managers whose fields become ours, so that one which the fleet no longer has is removed.
const PREDECESSORS: [&str; 5] =
    ["kubectl", "kubectl-client-side-apply", "kubectl-create", "before-first-apply", "helm"];

fn is_ours(entry: &Node) -> bool {
    entry["manager"].text() == ours::TOOL && entry["operation"].text() == "Apply"
}

pub(super) fn our_fields(live: &Live) -> Option<&Node> {
    live.managers().iter().find(|entry| is_ours(entry)).map(|entry| &entry["fieldsV1"])
}

/// The tool that would undo whatever we apply.
pub(super) fn reconciler(live: &Live) -> Option<Deployer> {
    Some(Deployer::of(live)).filter(|deployer| deployer.tracking_keys().next().is_some())
}

pub(super) fn is_helms(live: &Live) -> bool {
    Deployer::of(live) == Deployer::Helm && our_fields(live).is_none()
}

/// Makes the fields of the tools before us ours. A namespace is shared with whoever made it, and so is left as it is.
pub(super) fn takeover(live: &Live) -> Option<Step> {
    let is_predecessor = |entry: &Node| PREDECESSORS.contains(&entry["manager"].text()) && !entry.has("subresource");
    if !live.managers().iter().any(is_predecessor) || live.id.is(Kind::NAMESPACE) {
        return None;
    }
    let (taken, mut others): (Vec<_>, Vec<_>) =
        live.managers().iter().cloned().partition(|entry| is_predecessor(entry) || is_ours(entry));
    let mut fields = Node::default();
    taken.iter().for_each(|entry| schema::merge(&Shape::Any, &mut fields, &entry["fieldsV1"]));
    others.push(node!({
        "manager": (ours::TOOL),
        "operation": "Apply",
        "apiVersion": (&live["apiVersion"]),
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    }));
    Some(Step::patch_metadata(live, json!({"managedFields": others}), "fields taken over"))
}
