//! What folders deploy. kustomize builds each kustomization that no other includes, and every other file stands for itself.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use runner_fleet_core::arc::legacy;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, kind};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::{self, Links, folder_of, identity, shell_word};
use runner_fleet_local::kustomize::{Builder, Kustomization};

use super::appliers::Applier;
use super::file::{CHART_MANIFEST, File, mentions_arc};
use super::input::Input;
use super::recipe::{Recipe, Unsettled};
use super::{argo, charts, flux, foreign};
use crate::Options;
use crate::manifests::Manifest;

/// Each map is keyed by the identity of a path.
#[derive(Default)]
pub(super) struct Folders {
    files: BTreeMap<PathBuf, File>,
    kustomizations: BTreeMap<PathBuf, Rc<Kustomization>>,
    /// Helm's, each with its path as it is shown.
    charts: BTreeMap<PathBuf, PathBuf>,
    /// The files and folders that some kustomization names.
    included: HashSet<PathBuf>,
    /// The names of Flux's sources for ARC's charts.
    arc_sources: HashSet<String>,
    /// Whether Flux Kustomizations here say which folders are deployed.
    is_fluxs: bool,
    builder: Builder,
}

impl Folders {
    /// The files in `seen` are on the command line.
    pub fn read(paths: &[&Path], mut seen: HashSet<PathBuf>, recipe: &mut Recipe, found: &mut Diagnostics) -> Self {
        let mut folders = Self::default();
        let extensions: Vec<_> = files::YAML.iter().copied().chain(foreign::extensions()).collect();
        let all = paths.iter().flat_map(|path| files::files_in(path, &extensions, Links::PassOver, found));
        let all: Vec<_> = all.filter(|path| seen.insert(identity(path))).collect();
        let charts = all.iter().filter(|path| path.ends_with(CHART_MANIFEST)).map(|path| folder_of(path));
        folders.charts = charts.map(|chart| (identity(chart), chart.to_owned())).collect();
        for path in &all {
            if files::is_kustomization(path) {
                let own = folders.builder.kustomization(folder_of(path));
                folders.kustomizations.extend(own.map(|kustomization| (identity(folder_of(path)), kustomization)));
            } else if identity(path).ancestors().any(|folder| folders.charts.contains_key(folder)) {
                // Only Helm can say what a chart's files come to.
            } else if foreign::is_code(path) {
                foreign::code(path, recipe, found);
            } else {
                folders.files.extend(File::read(path, false, found).map(|file| (file.identity.clone(), file)));
            }
        }
        for kustomization in folders.kustomizations.values() {
            folders.included.extend(kustomization.own_paths().iter().map(|path| identity(path)));
        }
        let sources =
            folders.files.values().flat_map(|file| &file.documents).filter(|document| flux::is_arc_source(document));
        folders.arc_sources = sources.map(|source| source.metadata().name().text().to_owned()).collect();
        folders
    }

    pub fn settle(mut self, input: &mut Input, options: &Options, recipe: &mut Recipe, found: &mut Diagnostics) {
        let applied = self.follow_appliers(recipe);
        self.refuse_charts(options, recipe);
        for (path, top) in self.tops() {
            if !self.builds_arc(&top) || !self.is_taken(&path, &top.origin(), &applied, recipe) {
                continue;
            }
            let helm = if top.reached().iter().any(|part| part.inflates_charts()) { " --enable-helm" } else { "" };
            let command = format!("kustomize build{helm} {}", shell_word(top.folder()));
            match self.builder.build(&top) {
                Ok(objects) => {
                    input.objects.extend(objects);
                    recipe.settled_builds.push(command);
                }
                Err(why) if why.rule == kind::OVERLAY.name || why.rule == kind::IO.name => {
                    found.push(why);
                    recipe.settled_builds.push(command);
                }
                Err(_) if !helm.is_empty() => {
                    recipe.unsettled.push(Unsettled::by(&top.origin(), "this has Helm render a chart", command));
                }
                Err(why) => recipe.unsettled.push(Unsettled::by(&why.origin, why.message.text(), command)),
            }
        }
        for (path, file) in self.files.iter().filter(|(path, _)| !self.included.contains(*path)) {
            let has_arc = self.holds_arc(file);
            if file.is_values() {
                input.found_values.push(file.clone());
            } else if has_arc && self.kustomizations.contains_key(folder_of(path)) && !foreign::is_tools(file) {
                let (message, help) = ("the kustomization beside this leaves it out", "if it is deployed, name it too");
                found.push(kind::IMPORT_NOTE.at(&file.origin(), message, help));
            } else if has_arc && (foreign::is_tools(file) || self.is_taken(path, &file.origin(), &applied, recipe)) {
                if !foreign::installs(file) {
                    recipe.settled_files.push(file.path.clone());
                }
                input.objects.extend(file.documents.iter().cloned());
            } else if !has_arc && self.is_deployed(path) {
                input.objects.extend(file.documents.iter().cloned());
            }
        }
    }

    /// The folders with something of ARC's that Flux or Argo CD apply, each with whether that tool changes it.
    fn follow_appliers(&mut self, recipe: &mut Recipe) -> BTreeMap<PathBuf, bool> {
        let deployed = self.files.values().filter(|file| self.is_deployed(&file.identity));
        let appliers: Vec<_> = deployed.flat_map(Applier::all_in).collect();
        self.is_fluxs = appliers.iter().any(Applier::is_fluxs);
        let mut has_arc = BTreeMap::new();
        let mut applies_arc = |folders: &mut Self, applier: &Applier| {
            *has_arc.entry(identity(&applier.folder)).or_insert_with(|| folders.applies_arc(&applier.folder))
        };
        let of_arc: Vec<_> = appliers.iter().filter(|applier| applies_arc(self, applier)).collect();
        recipe.unsettled.extend(appliers.iter().filter(|_| !of_arc.is_empty()).filter_map(Applier::patch_of_others));
        let mut applied = BTreeMap::new();
        for applier in self.as_built(&of_arc) {
            let folder = identity(&applier.folder);
            if applies_arc(self, &applier) {
                let has_files =
                    self.files.range(folder.clone()..).next().is_some_and(|(own, _)| own.starts_with(&folder));
                let refusal = applier.refusal(has_files || self.kustomizations.contains_key(&folder));
                *applied.entry(folder).or_default() |= refusal.is_some();
                recipe.unsettled.extend(refusal);
            }
        }
        applied
    }

    /// A kustomization that lists one of them may patch it. If that cannot be built here, it stays as it is written.
    fn as_built(&mut self, appliers: &[&Applier]) -> Vec<Applier> {
        let (mut all, mut built_files) = (Vec::new(), HashSet::new());
        for (_, top) in self.tops() {
            let files: HashSet<_> = top.files_below().map(|(path, _)| identity(path)).collect();
            let listed: Vec<_> = appliers.iter().filter(|applier| files.contains(&applier.file)).collect();
            if !listed.is_empty()
                && let Ok(objects) = self.builder.build(&top)
            {
                all.extend(listed.iter().flat_map(|applier| applier.as_built(&objects, top.folder())));
                built_files.extend(files);
            }
        }
        all.extend(appliers.iter().filter(|applier| !built_files.contains(&applier.file)).copied().cloned());
        all
    }

    /// The kustomizations that no other includes.
    fn tops(&self) -> Vec<(PathBuf, Rc<Kustomization>)> {
        let tops =
            self.kustomizations.iter().filter(|(path, own)| !self.included.contains(*path) && !own.is_component());
        tops.map(|(path, top)| (path.clone(), top.clone())).collect()
    }

    /// Whether the file or kustomization at `path` is deployed as it is. A kustomization above it may or may not speak for it.
    fn is_taken(&self, path: &Path, origin: &Origin, applied: &BTreeMap<PathBuf, bool>, recipe: &mut Recipe) -> bool {
        for folder in path.ancestors() {
            match (applied.get(folder), self.kustomizations.get(folder).filter(|_| folder != path)) {
                (_, Some(above)) => {
                    let cause = format!("{} leaves this out, and nothing else here deploys it", above.origin());
                    recipe.unsettled.push(Unsettled::left_out(origin, cause));
                    return false;
                }
                (Some(is_changed), None) => return !is_changed,
                (None, None) => {}
            }
        }
        let cause = "no Flux Kustomization here deploys this";
        if self.is_fluxs {
            recipe.unsettled.push(Unsettled::left_out(origin, cause));
        }
        !self.is_fluxs
    }

    /// A file beside a kustomization that does not name it is deployed by no tool.
    fn is_deployed(&self, file: &Path) -> bool {
        self.included.contains(file) || !self.kustomizations.contains_key(folder_of(file))
    }

    /// A chart within another is that one's business, and so is one that kustomize has pulled.
    fn refuse_charts(&self, options: &Options, recipe: &mut Recipe) {
        let is_owner = |folder: &Path| {
            self.charts.contains_key(folder)
                || self.kustomizations.get(folder).is_some_and(|kustomization| kustomization.inflates_charts())
        };
        let own =
            self.charts.iter().filter(|(id, chart)| !id.ancestors().skip(1).any(is_owner) && charts::makes_arc(chart));
        let files = self.files.values().filter(|file| self.is_deployed(&file.identity));
        let files = files.map(|file| (file, !self.included.contains(&file.identity)));
        recipe.unsettled.extend(charts::refusals(&own.collect(), files, options));
    }

    fn is_arcs(&self, document: &Node) -> bool {
        let is_release = flux::is_release(document) || argo::is_application(document) || !document.has("apiVersion");
        is_release && mentions_arc(document)
            || self.arc_sources.contains(document["spec"]["chartRef"]["name"].text())
            || flux::is_arc_source(document)
            || Manifest::chart_of(document).is_some()
            || Kind::of(document).group() == legacy::GROUP
            || legacy::is_legacy_controller(document)
            || foreign::installer(document).is_some()
    }

    fn holds_arc(&self, file: &File) -> bool {
        file.documents.iter().any(|document| self.is_arcs(document))
    }

    /// A kustomization may name a file outside the folders that were read.
    fn has_arc(&self, path: &Path) -> bool {
        let outside = || File::read(path, false, &mut Diagnostics::default()).is_some_and(|file| self.holds_arc(&file));
        self.files.get(&identity(path)).map_or_else(|| path.is_file() && outside(), |file| self.holds_arc(file))
    }

    fn builds_arc(&self, top: &Kustomization) -> bool {
        top.reached().iter().any(|part| {
            mentions_arc(&part.document["helmCharts"])
                || part.remote_bases().any(mentions_arc)
                || part.own_paths().iter().any(|path| self.has_arc(path))
        })
    }

    /// With no kustomization there, Flux takes every file and folder below.
    fn applies_arc(&mut self, folder: &Path) -> bool {
        if let Some(top) = self.builder.kustomization(folder) {
            return self.builds_arc(&top);
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).any(|entry| {
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|file_type| file_type.is_dir()));
            let is_manifest = || files::has_extension(&path, files::YAML) && self.has_arc(&path);
            !is_folder && is_manifest() || is_folder && !path.join(CHART_MANIFEST).exists() && self.applies_arc(&path)
        })
    }
}
