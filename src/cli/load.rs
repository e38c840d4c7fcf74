//! What the paths on a command line give.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::console::say;
use crate::diagnostic::{Diagnostics, Origin, Reported, kind};
use crate::input::files::name;
use crate::input::{Input, Wanted};
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::{self, Rendered};
use crate::yaml::Node;
use crate::{arc, render};

pub(super) fn input(paths: &[PathBuf], wanted: Wanted, diagnostics: &mut Diagnostics) -> Input {
    let input = Input::read(paths, wanted, diagnostics);
    input
        .patches
        .iter()
        .for_each(|file| say(&format!("note: {} is a patch, which only kustomize applies", name(file))));
    input
}

/// The fleets at `paths`, checked and rendered together.
pub(super) fn rendered(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
    pipeline::run(&input(paths, Wanted::Fleets, diagnostics).fleets, &Default::default(), diagnostics)
}

/// The manifests at `path`, with each fleet replaced by its objects.
pub(super) fn manifests(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Node>, Reported> {
    let Input { fleets, others, unrelated, .. } = input(&[path.to_owned()], Wanted::FleetsOrManifests, diagnostics);
    let is_arcs = |manifest: &Node| [arc::SET.name, Kind::DEPLOYMENT.name].contains(&manifest["kind"].text());
    if fleets.is_empty() && !others.iter().any(is_arcs) && !diagnostics.has_errors() {
        if !others.is_empty() || unrelated > 0 {
            let message = "there is no RunnerFleet here, and no manifest of ARC's";
            let help = "give a fleet or rendered manifests, not Helm values";
            diagnostics.push(kind::NO_FLEET.at(&Origin::named(name(path)), message, help));
        } else {
            say(&format!("note: {} is empty, so it stands for a cluster with no runners", name(path)));
        }
    }
    let mut manifests = BTreeMap::new();
    // Beside a fleet, our own objects are its last output and may be stale.
    for manifest in others.into_iter().filter(|manifest| fleets.is_empty() || !render::is_ours(manifest)) {
        let id = ObjectId::of(&manifest);
        if is_arcs(&manifest) && (id.name.is_empty() || !manifest["spec"].is_map()) {
            let message = format!("this {} has no name or no `spec`", id.kind);
            diagnostics.push(kind::MISSING_FIELD.at(
                &manifest.origin,
                message,
                "give whole manifests; is the file cut off?",
            ));
        } else if let Some(other) = manifests.get(&id).filter(|other| is_arcs(other) && **other != manifest) {
            let message = format!("{id} is here twice, and differently");
            let help = format!("give the manifests of one cluster; the other is at {}", other.origin);
            diagnostics.push(kind::OBJECT_CLASH.at(&manifest.origin, message, help));
        } else if !id.name.is_empty() {
            manifests.insert(id, manifest);
        }
    }
    let objects = pipeline::run(&fleets, &Default::default(), diagnostics)?.objects;
    Ok(manifests.into_values().chain(objects.into_iter().map(|object| object.manifest)).collect())
}
