//! What ARC's objects refer to by name. The rules, the render, the guard, the cluster commands and kustomize's name
//! references all read the one table here.

mod needs;
mod table;

pub use needs::Needs;
pub use table::{HOLDERS, Holder, Purpose, Reference, TABLE};

use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

/// The objects that a pod's `spec` names.
pub fn of_pod<'a>(spec: &'a Node, namespace: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
    let references = TABLE.iter().filter(|reference| reference.purpose == Purpose::Pod);
    references.flat_map(move |reference| {
        reference.names(spec).into_iter().map(move |name| reference.kind.id(namespace, name.text()))
    })
}

/// The objects that `manifest` names, rendered or live, each with the reason. None for a kind that is no [`Holder`].
pub fn of(manifest: &Node) -> Vec<(ObjectId, Purpose)> {
    let id = ObjectId::of(manifest);
    let Some(holder) = HOLDERS.iter().find(|holder| id.is(holder.kind)) else { return Vec::new() };
    let mut found = Vec::new();
    for reference in TABLE {
        let Some(section) = holder.section(reference.purpose) else { continue };
        // A listener runs beside the controller, and its credentials stay beside its set.
        let namespace = match reference.purpose {
            Purpose::Connection if id.is(arc::LISTENER) => manifest["spec"]["autoscalingRunnerSetNamespace"].text(),
            _ => &id.namespace,
        };
        let names = reference.names(manifest.dig(section));
        found.extend(names.iter().map(|name| (reference.kind.id(namespace, name.text()), reference.purpose)));
    }
    found
}

/// The Role or ClusterRole that the binding `id` gives.
pub fn role_of(id: &ObjectId, binding: &Node) -> ObjectId {
    let name = binding["roleRef"]["name"].text();
    if binding["roleRef"]["kind"].text() == Kind::ROLE.name {
        Kind::ROLE.id(&id.namespace, name)
    } else {
        Kind::CLUSTER_ROLE.id("", name)
    }
}
