use std::path::{Path, PathBuf};

use clap::Args;

use super::{Output, input};
use crate::api;
use crate::arc;
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::files;
use crate::yaml::{self, Dialect, Node};
use crate::{inspect, pipeline, render};

/// Say what ARC will do when NEW is applied over OLD
///
/// Exits with 1, and gives the safe steps, if that would destroy or strand a scale set at GitHub.
#[derive(Args)]
#[command(after_help = "Examples:
  git show HEAD:fleet.yaml | runner-fleet plan - fleet.yaml
  helm get manifest web -n arc-runners | runner-fleet plan - fleet.yaml")]
pub(super) struct Plan {
    /// What is applied now: fleets or manifests, Helm's too, in a file, a folder or -
    old: PathBuf,
    /// What is about to be
    new: PathBuf,
}

impl Plan {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Option<Output> {
        let (old, new) = (manifests(&self.old, diagnostics), manifests(&self.new, diagnostics));
        let plan = inspect::plan(&old?, &new?);
        Some(Output { text: plan.text, passed: plan.is_safe })
    }
}

/// The manifests at `path`, with each fleet replaced by its objects.
fn manifests(path: &Path, diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let is_folder = path.is_dir();
    let mut documents = Vec::new();
    for file in if is_folder { files::files_in(path, files::YAML, diagnostics) } else { vec![path.to_owned()] } {
        let bytes = diagnostics.ok(files::read(&file))?;
        let is_fleet = input::mentions_fleet(&bytes);
        if is_fleet || !is_folder || String::from_utf8_lossy(&bytes).contains("apiVersion") {
            let dialect = if is_fleet { Dialect::Kustomize } else { Dialect::Helm };
            documents.extend(pipeline::flatten(yaml::parse_file(&files::name(&file), &bytes, dialect, diagnostics)?));
        }
    }
    let (fleets, mut manifests): (Vec<_>, Vec<_>) = documents.into_iter().partition(api::is_fleet);
    let has_arc = |manifest: &Node| manifest["kind"].text() == arc::SET.name || manifest["kind"].text() == "Deployment";
    if fleets.is_empty() && !manifests.is_empty() && !manifests.iter().any(has_arc) {
        let message = "there is no RunnerFleet here, and no manifest of ARC's";
        diagnostics.push(kind::NO_FLEET.at(
            &Origin::named(files::name(path)),
            message,
            "give a fleet or rendered manifests, not Helm values",
        ));
        return None;
    }
    // Beside a fleet, our own objects are its last output and may be stale.
    manifests.retain(|manifest| manifest["metadata"].has("name") && (fleets.is_empty() || !render::is_ours(manifest)));
    manifests.extend(pipeline::run(&fleets, diagnostics)?.objects.into_iter().map(|object| object.manifest));
    Some(manifests)
}
