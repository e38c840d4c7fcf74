//! What must not be written: a credential, a change that `apply` would not make in one go, or files that nothing deploys.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use runner_fleet_core::api::{credential, has_placeholder};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use runner_fleet_core::inspect::plan::{Action, Plan, Side};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::pipeline::Rendered;
use runner_fleet_core::view::Contents;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{arc, documents, render};

use crate::files;

/// A value that is encrypted, or is filled in later, is none.
pub(super) fn holds_credential(manifest: &Node) -> bool {
    let is_plain = |text: &str| !text.is_empty() && !text.starts_with("ENC[") && !has_placeholder(text);
    let has_data = || {
        Contents(manifest).string_data().values().any(|value| is_plain(value.text()))
            || Contents(manifest)
                .data()
                .values()
                .any(|value| is_plain(&value.decoded().unwrap_or_else(|| value.text().to_owned())))
    };
    Kind::of(manifest) == Kind::SECRET && has_data() || has_credential_text(manifest)
}

fn has_credential_text(node: &Node) -> bool {
    credential::is_token_or_login(node.text()) || node.children().any(has_credential_text)
}

pub(super) fn credential(object: &render::Object) -> Diagnostic {
    let help = "make it some other way and keep only its name here; or add `--with-secrets`, and encrypt the file before you commit it";
    kind::REFUSED.at(
        &object.origin,
        format!("{} holds a credential, which would be written in plain text", object.id),
        help,
    )
}

/// `stored` are the sets that these fleets have in the folder.
pub(super) fn unsafe_changes(stored: &[&Node], rendered: &Rendered, diagnostics: &mut Diagnostics) {
    if stored.is_empty() {
        return;
    }
    let sets = || rendered.objects.iter().filter(|object| object.id.is(arc::SET));
    let (mut old, mut new) = (Side::default(), Side::of(&rendered.fleets));
    old.extend(stored.iter().copied().cloned());
    new.extend(sets().map(render::Object::manifest));
    let origins: HashMap<&ObjectId, &Origin> = sets().map(|set| (&set.id, &set.origin)).collect();
    for change in Plan::knowing(&old, &new, true).changes.iter().filter(|change| change.action == Action::Unsafe) {
        let origin = origins.get(&change.id).copied().unwrap_or(&Origin::BUILT_IN);
        let help = format!(
            "{}\nNothing was changed. If the folder is not deployed, add `--allow-replace`",
            change.notes.iter().join("\n")
        );
        diagnostics.push(kind::REFUSED.at(
            origin,
            format!("{} cannot be changed like this in one step", change.id),
            help,
        ));
    }
    // To switch every runner off is the first of those steps.
    let is_switched_off = sets().next().is_none() && rendered.fleets.iter().any(|fleet| fleet.lists_runners);
    if let Some(fleet) = rendered.fleets.first()
        && !is_switched_off
        && !diagnostics.has_errors()
        && old.sets().all(|(id, _)| !origins.contains_key(id))
    {
        let message = format!("this keeps none of the {} sets that the folder has for the fleet", stored.len());
        let help = "is the file cut off, or the environment another? If it is meant, add `--allow-replace`. Nothing was changed";
        diagnostics.push(kind::REFUSED.at(&fleet.document.origin, message, help));
    }
}

/// A kustomization in the folder decides what is deployed, so it has to list each of `written`.
pub(super) fn unlisted<'a>(directory: &Path, written: impl Iterator<Item = &'a str>, diagnostics: &mut Diagnostics) {
    let top = listed_in(directory, diagnostics);
    let mut folders = HashMap::new();
    for file in written {
        let Some((folder, name)) = file.split_once('/') else { continue };
        let inner = folders.entry(folder).or_insert_with(|| listed_in(&directory.join(folder), diagnostics));
        let lacking = match (&top, &*inner) {
            (Some((_, listed)), _) if listed.contains(file) => None,
            (Some((origin, listed)), _) if !listed.contains(folder) => Some(origin),
            (_, inner) => inner.as_ref().filter(|(_, listed)| !listed.contains(name)).map(|(origin, _)| origin),
        };
        if let Some(origin) = lacking {
            let help = "list it under `resources`; or move this kustomization to a folder of its own, such as `crds/`";
            return diagnostics.push(kind::OVERLAY.at(
                origin,
                format!("this leaves {file} out, so that it would not be deployed"),
                help,
            ));
        }
    }
}

/// The kustomization of `folder` and its `resources`, if it has one.
fn listed_in(folder: &Path, diagnostics: &mut Diagnostics) -> Option<(Origin, HashSet<String>)> {
    let path = files::kustomization_in(folder)?;
    let documents = documents::documents_in(&files::name(&path), &diagnostics.ok(files::read(&path))?, diagnostics)?;
    let resources = documents.iter().flat_map(|document| document["resources"].items());
    let plain = |resource: &Node| resource.text().trim_start_matches("./").trim_end_matches('/').to_owned();
    Some((Origin::named(files::name(&path)), resources.map(plain).collect()))
}
