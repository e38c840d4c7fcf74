//! What ARC's objects refer to by name. The rules, the render, the guard, the cluster commands and kustomize's name
//! references all read the one table here.

mod needs;
mod table;

pub use needs::{Needs, documents};
pub use table::{CLASSES, HOLDERS, Holder, Purpose, Reference, TABLE};

use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::view::{Binding, ContainerFields, Mount, PodFields, Variable, Volume};
use crate::yaml::Node;

/// Each place where a pod's `spec` names an object of `kind`.
pub fn names_in_pod<'a>(spec: &'a Node, kind: Kind<'a>) -> impl Iterator<Item = &'a Node> {
    let references = TABLE.iter().filter(move |reference| reference.purpose == Purpose::Pod && reference.kind == kind);
    references.flat_map(|reference| reference.names(spec))
}

/// The objects that a pod's `spec` names.
pub fn of_pod<'a>(spec: &'a Node, namespace: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
    let references = TABLE.iter().filter(|reference| reference.purpose == Purpose::Pod);
    references.flat_map(move |reference| {
        reference.names(spec).into_iter().map(move |name| reference.kind.id(namespace, name.text()))
    })
}

/// Those without which it does not start.
pub fn required_by_pod<'a>(spec: &'a Node, namespace: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
    let references = TABLE.iter().filter(|reference| reference.purpose == Purpose::Pod);
    references.flat_map(move |reference| {
        reference.required_names(spec).into_iter().map(move |name| reference.kind.id(namespace, name.text()))
    })
}

/// The ConfigMap and its key from which the runner pod with this `spec` reads the template for job pods.
pub fn job_template_of(spec: &Node) -> Option<(&str, &str)> {
    let named = |list: &'_ Node, name: &str| list.items().iter().position(|item| item["name"].text() == name);
    PodFields(spec).containers().items().iter().find_map(|container| {
        let variable = ContainerFields(container)
            .env()
            .items()
            .get(named(ContainerFields(container).env(), arc::HOOK_TEMPLATE_VARIABLE)?)?;
        let (folder, file) = Variable(variable).value().text().rsplit_once('/')?;
        let mount =
            ContainerFields(container).mounts().items().iter().find(|mount| Mount(mount).path().text() == folder)?;
        let volume =
            PodFields(spec).volumes().items().get(named(PodFields(spec).volumes(), Mount(mount).volume().text())?)?;
        Some((Volume(volume).config_map().name().as_str()?, file))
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
