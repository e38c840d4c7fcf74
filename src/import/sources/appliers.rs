//! Flux Kustomizations and Argo CD Applications that apply a folder, and may change what it holds.

use std::path::{Path, PathBuf};

use super::argo;
use super::file::{CHART_MANIFEST, File, in_repository};
use super::recipe::Unsettled;
use crate::input::files::{self, shell_text, shell_word};
use crate::kubernetes::Kind;
use crate::yaml::Node;

const FLUX_GROUP: &str = "kustomize.toolkit.fluxcd.io";
/// The fields of a Flux Kustomization that change what it applies.
const FLUX_CHANGES: [&str; 8] =
    ["targetNamespace", "postBuild", "patches", "images", "components", "namePrefix", "nameSuffix", "commonMetadata"];
const ARGO_CHANGES: [&str; 2] = ["kustomize", "plugin"];

pub(super) struct Applier {
    pub folder: PathBuf,
    object: Node,
    /// The field by which it changes the folder's objects.
    change: Option<&'static str>,
    command: String,
}

impl Applier {
    /// Those in `file` whose folder is at hand.
    pub fn all_in(file: &File) -> Vec<Self> {
        let mut all = Vec::new();
        for object in &file.documents {
            let mut add = |source: &Node, changes: &[&'static str], command: &dyn Fn(&Path) -> String| {
                let folder = in_repository(source["path"].text(), file).filter(|folder| folder.is_dir());
                if let Some(folder) = folder.filter(|folder| !folder.join(CHART_MANIFEST).exists()) {
                    let change = changes.iter().copied().find(|field| !source[field].is_empty());
                    all.push(Self { command: command(&folder), folder, object: object.clone(), change });
                }
            };
            if Kind::of(object).group() == FLUX_GROUP {
                add(&object["spec"], &FLUX_CHANGES, &|folder| flux_build(object, folder, file));
            } else if argo::is_application(object) {
                for source in argo::sources(object) {
                    add(source, &ARGO_CHANGES, &|_| argo::manifests_command(object));
                }
            }
        }
        all
    }

    pub fn is_fluxs(&self) -> bool {
        Kind::of(&self.object).group() == FLUX_GROUP
    }

    /// `is_here` says whether its folder is part of the input.
    pub fn refusal(&self, is_here: bool) -> Option<Unsettled> {
        let folder = files::name(&self.folder);
        let cause = match self.change {
            Some(field) => format!("this changes {folder} by `{field}`, which only its own tool can work out"),
            None if is_here => return None,
            None => format!("this deploys ARC from {folder}, which is not part of the input"),
        };
        Some(Unsettled::by(&self.object.origin, cause, self.command.clone()))
    }
}

fn flux_build(object: &Node, folder: &Path, file: &File) -> String {
    let metadata = &object["metadata"];
    let namespace = metadata["namespace"].as_str().map(|own| format!(" -n {}", shell_text(own))).unwrap_or_default();
    // A dry run leaves out the variables that the cluster holds.
    let offline = if object["spec"]["postBuild"].has("substituteFrom") { "" } else { " --dry-run" };
    let (name, folder, file) = (shell_text(metadata["name"].text()), shell_word(folder), shell_word(&file.path));
    format!("flux build kustomization {name}{namespace} --path {folder} --kustomization-file {file}{offline}")
}
