//! Parts the paths of a command line into kustomizations to build and files to read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, kind, one_of};
use runner_fleet_core::documents;
use runner_fleet_core::pipeline::{Selection, Sources};
use runner_fleet_local::files::{self, identity};
use runner_fleet_local::input::{Input, Wanted};
use runner_fleet_local::kustomize::{Build, Kustomization, Kustomize, Survey, Surveyor};

/// What a command makes of a folder with several kustomizations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Several {
    /// They may be for different clusters, so it asks which one is meant.
    Refused,
    /// It builds each, unless the folder's own has to be built.
    Each,
    /// It builds each in any case.
    WholeTree,
}

pub(super) struct Gathering<'a> {
    paths: &'a [PathBuf],
    several: Several,
    /// One for each path that is a folder.
    surveys: Vec<Option<Survey>>,
    /// Those that a path is, or is a patch of.
    named: Vec<Rc<Kustomization>>,
    surveyor: Surveyor,
}

pub(super) struct Gathered {
    /// What no build has a part in.
    pub input: Input,
    /// Each with its folder, from the path that it was found in.
    pub builds: Vec<(String, Build)>,
    pub kustomizations: Vec<Rc<Kustomization>>,
    /// About files that a plain kustomization does not list.
    pub unlisted: Vec<Diagnostic>,
}

impl<'a> Gathering<'a> {
    pub fn of(paths: &'a [PathBuf], several: Several) -> Self {
        let mut surveyor = Surveyor::default();
        let survey = |path: &PathBuf| path.is_dir().then(|| surveyor.survey(path, several == Several::WholeTree));
        let surveys = paths.iter().map(survey).collect();
        let files = paths
            .iter()
            .filter(|path| path.is_file() && (several == Several::WholeTree || files::is_kustomization(path)));
        let named = files.filter_map(|file| surveyor.beside(file)).collect();
        Self { paths, several, surveys, named, surveyor }
    }

    pub fn needs_kustomize(&self) -> bool {
        !self.named.is_empty() || self.surveys.iter().flatten().any(Survey::needs_kustomize)
    }

    pub fn has_several(&self) -> bool {
        self.surveys.iter().flatten().flat_map(Survey::to_build).nth(1).is_some()
    }

    /// With `builds_plain_ones`, even a kustomization that only names a fleet is built.
    pub fn read(
        self,
        wanted: Wanted,
        selection: &Selection,
        is_trusting: bool,
        builds_plain_ones: bool,
        diagnostics: &mut Diagnostics,
    ) -> Gathered {
        let is_built = |survey: &&Survey| builds_plain_ones || survey.needs_kustomize();
        let to_build: Vec<_> = self.surveys.iter().map(|survey| survey.as_ref().filter(is_built)).collect();
        let mut builder = Builder { selection, is_trusting, kustomize: None, seen: HashSet::new(), builds: Vec::new() };
        for top in &self.named {
            builder.add(top, String::new(), diagnostics);
        }
        for survey in to_build.iter().flatten() {
            builder.add_folder(survey, self.several, diagnostics);
        }
        let surveyed = self.surveys.iter().flatten().flat_map(|survey| &survey.all);
        let kustomizations: Vec<_> = surveyed.chain(&self.named).cloned().collect();
        let tops = to_build.iter().flatten().flat_map(|survey| survey.to_build()).chain(&self.named);
        let built = tops.flat_map(|top| top.files_below().map(|(file, _)| identity(file)).chain([identity(&top.file)]));
        let patches = kustomizations.iter().flat_map(|one| one.patch_files());
        let mut input = Input::beside(built.chain(patches).collect(), self.surveyor.into_parsed());
        for ((path, survey), built) in self.paths.iter().zip(&self.surveys).zip(&to_build) {
            let has_builds = built.is_some_and(|survey| survey.to_build().next().is_some());
            if self.several != Several::WholeTree && built.is_some_and(Survey::has_own_to_build) {
                continue;
            }
            let named: Vec<_> = survey.iter().flat_map(Survey::named_files).collect();
            // Beside a build, the manifests of a folder are what it is made of.
            let in_folder = if has_builds { Wanted::FleetsAmongOthers } else { wanted };
            input.add(path, in_folder, self.paths.len() > 1, !named.is_empty(), diagnostics);
            for file in named {
                input.add(file, Wanted::FleetsAmongOthers, false, true, diagnostics);
            }
        }
        let unlisted = self.surveys.iter().flatten().flat_map(|survey| survey.unlisted(&input.fleets)).collect();
        Gathered { input, builds: builder.builds, kustomizations, unlisted }
    }
}

impl Gathered {
    /// The fleets and teams that were read from files.
    pub fn sources(&self, selection: &Selection, diagnostics: &mut Diagnostics) -> Sources {
        let sources = Sources::read(&self.input.fleets, selection, diagnostics);
        if sources.has_environments() {
            let choices = self.input.others.iter().filter(|other| documents::is_environment_config_map(other));
            diagnostics.extend(choices.map(documents::environment_config_map));
        }
        sources
    }

    pub fn report_builds(&mut self, diagnostics: &mut Diagnostics) {
        for (_, build) in &mut self.builds {
            diagnostics.absorb(std::mem::take(&mut build.findings));
        }
    }

    pub fn has_built_environments(&self) -> bool {
        self.builds.iter().any(|(_, build)| build.has_environments() || build.output.is_err())
    }
}

struct Builder<'a> {
    selection: &'a Selection,
    is_trusting: bool,
    /// It is looked for when it is first needed.
    kustomize: Option<Option<Kustomize>>,
    seen: HashSet<PathBuf>,
    builds: Vec<(String, Build)>,
}

impl Builder<'_> {
    fn add(&mut self, top: &Rc<Kustomization>, folder: String, diagnostics: &mut Diagnostics) {
        let kustomize = self.kustomize.get_or_insert_with(|| diagnostics.ok(Kustomize::find(top, self.is_trusting)));
        if let Some(kustomize) = kustomize.as_mut()
            && self.seen.insert(identity(&top.file))
        {
            self.builds.push((folder, Build::of(top, kustomize, self.selection)));
        }
    }

    /// In a tree, `--env` chooses among the overlays.
    fn add_folder(&mut self, survey: &Survey, several: Several, diagnostics: &mut Diagnostics) {
        let within = |top: &Kustomization| {
            let folder = identity(top.folder());
            folder
                .strip_prefix(identity(&survey.folder))
                .map_or_else(|_| files::name(top.folder()), |within| within.display().to_string())
        };
        let (first, tops) = (self.builds.len(), survey.to_build().collect::<Vec<_>>());
        let chosen = self.selection.environment.as_deref().filter(|_| !survey.has_own_to_build());
        if several == Several::Refused && tops.len() > 1 && chosen.is_none() {
            return diagnostics.push(several_builds(&survey.folder, tops.iter().map(|top| within(top))));
        }
        for top in &tops {
            self.add(top, within(top), diagnostics);
        }
        if self.builds.len() <= first {
            return;
        }
        let Some(chosen) = chosen else { return };
        let mut added = self.builds.split_off(first);
        added.retain(|(_, build)| !build.is_for_another_environment(chosen));
        if added.is_empty() {
            let message = format!("no kustomization here builds the environment `{chosen}`");
            let help = "name one of their folders, or the fleet's own";
            diagnostics.push(kind::INVALID_ENVIRONMENT.at(&Origin::named(files::place(&survey.folder)), message, help));
        } else if several == Several::Refused && added.len() > 1 {
            diagnostics.push(several_builds(&survey.folder, added.iter().map(|(folder, _)| folder.clone())));
        }
        self.builds.extend(added);
    }
}

fn several_builds(folder: &Path, within: impl Iterator<Item = String>) -> Diagnostic {
    let folders: Vec<_> = within.take(10).map(|within| files::name(&folder.join(within))).collect();
    let help = format!("name one: {}", one_of(folders.iter().map(String::as_str)));
    kind::OVERLAY.at(&Origin::named(files::place(folder)), "several kustomizations here build runners", help)
}
