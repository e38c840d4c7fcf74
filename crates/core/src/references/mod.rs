//! What ARC's objects refer to by name. The rules, the render, the guard, the cluster commands and kustomize's name
//! references all read the one table here.

mod needs;
mod table;

pub use needs::{Needs, documents};
pub use table::{CLASSES, HOLDERS, Holder, Purpose, Reference, TABLE};

use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::view::{Binding, ContainerFields, Mount, PodFields, Volume};
use crate::yaml::Node;

/// The name of an object, with the place where it stands.
pub type Named = (&'static Reference, Node);

/// All that a holder's `section` for `purpose` names.
pub fn named_in(section: &Node, purpose: Purpose) -> Vec<Named> {
    let mut named = Vec::new();
    for row in purpose.rows() {
        row.each_name(section, |name, _| named.push((row, name.clone())));
    }
    named
}

/// Each place where a pod's `spec` names an object of `kind`.
pub fn names_in_pod<'a>(spec: &'a Node, kind: Kind<'a>) -> impl Iterator<Item = &'a Node> {
    Purpose::Pod.rows().filter(move |reference| reference.kind == kind).flat_map(|reference| reference.names(spec))
}

/// The objects that a pod's `spec` names.
pub fn of_pod<'a>(spec: &'a Node, namespace: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
    named_in(spec, Purpose::Pod).into_iter().map(|(row, name)| row.kind.id(namespace, name.text()))
}

/// Those without which it does not start.
pub fn required_by_pod(spec: &Node, namespace: &str) -> impl Iterator<Item = ObjectId> + use<> {
    let mut required = Vec::new();
    for row in Purpose::Pod.rows() {
        row.each_name(spec, |name, holder| {
            if !holder["optional"].is_true() {
                required.push(row.kind.id(namespace, name.text()));
            }
        });
    }
    required.into_iter()
}

/// The ConfigMap and its key from which the runner pod with this `spec` reads the template for job pods.
pub fn job_template_of(spec: &Node) -> Option<(&str, &str)> {
    let pod = PodFields(spec);
    pod.containers().items().iter().map(ContainerFields).find_map(|container| {
        let (folder, file) = container.variable(arc::HOOK_TEMPLATE_VARIABLE).value().text().rsplit_once('/')?;
        let mount = container.mounts().items().iter().map(Mount).find(|mount| mount.path().text() == folder)?;
        Some((Volume(pod.volumes().named(mount.volume().text())?).config_map().name().as_str()?, file))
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

/// Those of them with which the controller reaches GitHub.
pub fn of_connection(manifest: &Node) -> impl Iterator<Item = ObjectId> + use<> {
    of(manifest).into_iter().filter(|(_, purpose)| *purpose == Purpose::Connection).map(|(id, _)| id)
}

/// The Secret that an operator makes from an ExternalSecret, a SealedSecret or their like.
pub fn ordered_secret(manifest: &Node) -> Option<ObjectId> {
    let (id, spec) = (ObjectId::of(manifest), &manifest["spec"]);
    let is_order = !id.group.is_empty() && id.kind.ends_with("Secret") && id.kind != "PushSecret";
    let named = spec["target"]["name"].as_str().or(spec["destination"]["name"].as_str());
    is_order.then(|| Kind::SECRET.id(&id.namespace, named.unwrap_or(&id.name)))
}

/// That Secret, if it takes the object's name and so is renamed with it.
pub fn secret_named_after(manifest: &Node) -> Option<ObjectId> {
    ordered_secret(manifest).filter(|secret| secret.name == manifest.metadata().name().text())
}

/// The Role or ClusterRole that the binding `id` gives.
pub fn role_of(id: &ObjectId, binding: &Node) -> ObjectId {
    let name = Binding(binding).role_ref().name().text();
    if Binding(binding).role_ref().0.kind().text() == Kind::ROLE.name {
        Kind::ROLE.id(&id.namespace, name)
    } else {
        Kind::CLUSTER_ROLE.id("", name)
    }
}
