//! Rendering into a stream, as under kustomize, whose later steps must treat our objects as they treat any other.

use std::collections::HashSet;

use super::history;
use super::job::Job;
use super::response::Output;
use crate::api::key::LISTED;
use crate::arc;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::Rendered;
use crate::references::Needs;
use crate::render::{self, Object};
use crate::resolve::DEFAULT_NAMESPACE;
use crate::view::{Binding, Subject};
use crate::yaml::Node;

/// The items that stay, and then `objects`.
pub(super) fn output<'a>(
    job: &'a Job<'_>,
    rendered: &'a Rendered,
    objects: Vec<&'a Object>,
) -> impl Iterator<Item = Output<'a>> + use<'a> {
    let needed = needed_generated(job, rendered);
    let kept = job.kept.iter().map(move |item| {
        if needed.is_empty() || !needed.contains(&ObjectId::of(&item.node)) {
            return Output::Item(item);
        }
        let mut generated = item.node.clone();
        generated.change(&["metadata", "annotations"], &mut render::prune_last);
        // Its name gets its hash after the function, so the guard cannot list it.
        let namespace = generated.metadata().namespace().as_str().unwrap_or(DEFAULT_NAMESPACE);
        if rendered.fleets.iter().any(|fleet| fleet.is_listed(namespace)) {
            generated.set(&["metadata", "labels", LISTED], "true");
        }
        Output::Object(generated)
    });
    let bindings = job.kept.iter().map(|item| &item.node).filter(|item| ObjectId::of(item).is_binding());
    let subjects: HashSet<_> = bindings
        .flat_map(|binding| Binding(binding).subjects().items())
        .map(|subject| (Subject(subject).namespace().text(), Subject(subject).name().text()))
        .collect();
    kept.chain(objects.into_iter().map(move |object| Output::Object(with_history(object, rendered, &subjects))))
}

/// The generated Secrets and ConfigMaps that a set needs. A new content gives one a new name, and Argo CD must not
/// prune the old one before the set has changed.
fn needed_generated(job: &Job<'_>, rendered: &Rendered) -> HashSet<ObjectId> {
    let items = || job.kept.iter().map(|item| &item.node);
    let mut generated: HashSet<_> = items().filter(|item| history::is_generated(item)).map(ObjectId::of).collect();
    if !generated.is_empty() {
        let manifests: Vec<_> = rendered.objects.iter().map(Object::manifest).collect();
        let sets = manifests.iter().filter(|manifest| Kind::of(manifest) == arc::SET);
        let needs = Needs::of(sets, manifests.iter().chain(items()));
        generated.retain(|id| needs.user_of(id).is_some());
    }
    generated
}

/// With its earlier name, by which the user's objects know it. `subjects` are those of the user's bindings.
fn with_history(object: &Object, rendered: &Rendered, subjects: &HashSet<(&str, &str)>) -> Node {
    let mut manifest = object.manifest();
    let Some(fleet) = object.makers.first().and_then(|maker| rendered.fleets.get(*maker)) else { return manifest };
    let (id, name) = (&object.id, object.plain_name.as_str());
    // kustomize finds an account in just one namespace, so this is the one that a binding names.
    let original = history::original_id(&fleet.document).namespace;
    let original = if original.is_empty() { DEFAULT_NAMESPACE } else { &original };
    let is_moved = id.is(Kind::ACCOUNT)
        && fleet.kustomized.namespace.text() == id.namespace
        && subjects.contains(&(original, name));
    // Otherwise kustomize would take our references for ones to another object that has had this name.
    let has_namesake = || fleet.kustomized.beside.all(Kind::of(&manifest), name).next().is_some();
    if id.name != name || is_moved || has_namesake() {
        history::give(&mut manifest, if is_moved { original } else { &id.namespace }, name, &fleet.document);
    }
    manifest
}
