//! Flux Kustomizations and Argo CD Applications that apply a folder, and may change what it holds.

use std::path::{Path, PathBuf};

use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::view::ApplicationSource;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::{self, shell_text, shell_word};

use super::argo;
use super::file::{CHART_MANIFEST, File, in_repository};
use super::recipe::Unsettled;

const FLUX_GROUP: &str = "kustomize.toolkit.fluxcd.io";
/// The fields of a Flux Kustomization that change what it applies.
const FLUX_CHANGES: [&str; 8] =
    ["targetNamespace", "postBuild", "patches", "images", "components", "namePrefix", "nameSuffix", "commonMetadata"];
const ARGO_CHANGES: [&str; 2] = ["kustomize", "plugin"];

#[derive(Clone)]
pub(super) struct Applier {
    pub folder: PathBuf,
    /// The identity of the file that holds it.
    pub file: PathBuf,
    object: Node,
    /// The field by which it changes the folder's objects.
    change: Option<&'static str>,
    command: String,
}

impl Applier {
    /// Those in `file` whose folder is at hand.
    pub fn all_in(file: &File) -> Vec<Self> {
        file.documents.iter().flat_map(|object| Self::of(object, &file.identity, &shell_word(&file.path))).collect()
    }

    /// `object` comes from `file`. `argument` is how a command is to read it.
    fn of(object: &Node, file: &Path, argument: &str) -> Vec<Self> {
        let is_fluxs = Kind::of(object).group() == FLUX_GROUP;
        let (sources, changes): (&[Node], &[&str]) = match object {
            _ if is_fluxs => (std::slice::from_ref(&object["spec"]), &FLUX_CHANGES),
            _ if argo::is_application(object) => (argo::sources(object), &ARGO_CHANGES),
            _ => (&[], &[]),
        };
        let applier = |source: &Node| {
            let folder = in_repository(ApplicationSource(source).path().text(), file)
                .filter(|folder| folder.is_dir() && !folder.join(CHART_MANIFEST).exists())?;
            let command =
                if is_fluxs { flux_build(object, &folder, argument) } else { argo::manifests_command(object) };
            let change = changes.iter().copied().find(|field| !source[field].is_empty());
            Some(Self { folder, file: file.to_owned(), object: object.clone(), change, command })
        };
        sources.iter().filter_map(applier).collect()
    }

    /// What it is among the `objects` that `top` builds, which may have patched it.
    pub fn as_built(&self, objects: &[Node], top: &Path) -> Vec<Self> {
        let name = self.object.metadata().name().text();
        let is_it = |candidate: &&Node| {
            *candidate.kind() == *self.object.kind() && candidate.metadata().name().text().contains(name)
        };
        let built: Vec<_> = objects.iter().filter(is_it).collect();
        if built.iter().any(|candidate| candidate["spec"] == self.object["spec"]) {
            return vec![self.clone()];
        }
        let argument = format!("<(kustomize build {})", shell_word(top));
        built.into_iter().flat_map(|object| Self::of(object, &self.file, &argument)).collect()
    }

    /// The refusal of a patch by which it may change the release that another Flux Kustomization applies.
    pub fn patch_of_others(&self) -> Option<Unsettled> {
        let matters = |patch: &&Node| {
            let text = patch["patch"].text();
            (patch["target"].kind().text() == "Kustomization" || text.contains(FLUX_GROUP))
                && ["values", "chart", "releaseName", "targetNamespace"].iter().any(|field| text.contains(field))
        };
        let patch = self.object["spec"]["patches"].items().iter().find(matters)?;
        Some(Unsettled::only_live(&patch.origin, "this patch may reach ARC's releases through other Kustomizations"))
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

fn flux_build(object: &Node, folder: &Path, file: &str) -> String {
    let metadata = object.metadata();
    let namespace =
        metadata.namespace().as_str().map(|namespace| format!(" -n {}", shell_text(namespace))).unwrap_or_default();
    // A dry run leaves out the variables that the cluster holds.
    let offline = if object["spec"]["postBuild"].has("substituteFrom") { "" } else { " --dry-run" };
    let (name, folder) = (shell_text(metadata.name().text()), shell_word(folder));
    format!("flux build kustomization {name}{namespace} --path {folder} --kustomization-file {file}{offline}")
}
