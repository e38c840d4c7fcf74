//! Finds and reads what the paths on a command line hold. What cannot be read is an error, never "nothing".

mod documents;
pub mod files;
mod overlays;
pub mod patches;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use documents::{
    RESOURCE_LIST, documents_in, environment_config_map, flatten, fleets_in, no_fleet, parse, strays_in_team_file,
};
use files::{Links, YAML, files_in, identity, is_kustomization, mentions, name};
pub use overlays::{Kustomization, affix, patched_fleets, unlisted_teams};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kubernetes::Kind;
use crate::yaml::{self, MAX_INPUT_BYTES, Node};
use crate::{api, arc};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Each path must hold one. A folder may hold anything, so only what mentions a fleet is parsed.
    Fleets,
    /// The same, but of several files those that have nothing to do with a fleet are passed over.
    FleetsAmongOthers,
    /// As [`Self::Fleets`], but a file with a rendered set will do too.
    FleetsOrSets,
    /// Fleets, or what they or the charts render. A file that is missed would be taken for objects that do not exist.
    FleetsOrManifests,
}

#[derive(Default)]
pub struct Input {
    /// What the pipeline takes: fleets, teams, and the ConfigMap that chooses an environment.
    pub fleets: Vec<Node>,
    /// The documents beside them.
    pub others: Vec<Node>,
    /// Those in folders.
    pub kustomizations: Vec<Kustomization>,
    /// Files that mention a fleet, and that were passed over because a kustomization lists them as patches.
    pub patches: Vec<PathBuf>,
    /// Files in folders that were passed over, since only Helm can make manifests of them.
    pub templates: Vec<PathBuf>,
    /// Files in folders that were not parsed, since they mention nothing that is wanted.
    pub unrelated: usize,
    seen: HashSet<PathBuf>,
    bytes: usize,
}

impl Input {
    pub fn read(paths: &[PathBuf], wanted: Wanted, diagnostics: &mut Diagnostics) -> Self {
        let mut input = Self::default();
        let passes_over = wanted == Wanted::FleetsAmongOthers && paths.len() > 1;
        for path in paths {
            let (errors, others) = (diagnostics.errors(), input.others.len());
            let has_fleet = if path.is_dir() {
                input.add_folder(path, wanted, diagnostics)
            } else {
                let bytes = diagnostics.ok(files::read(path));
                let bytes = bytes.filter(|bytes| !passes_over || input.is_wanted(path, bytes));
                bytes.is_some_and(|bytes| input.add_file(path, &bytes, diagnostics))
            };
            let has_set = || input.others.iter().skip(others).any(|manifest| Kind::of(manifest) == arc::SET);
            let is_lacking = wanted == Wanted::Fleets || wanted == Wanted::FleetsOrSets && !has_set();
            if is_lacking && !has_fleet && diagnostics.errors() == errors {
                let place = if path.is_dir() { path.display().to_string() } else { name(path) };
                diagnostics.push(input.lack_of_fleet(&place, others));
            }
        }
        input
    }

    /// `first` is the position among `others` of the first document at `place`.
    pub fn lack_of_fleet(&self, place: &str, first: usize) -> Diagnostic {
        let mut error = no_fleet(place, self.others.get(first..).unwrap_or_default());
        if let Some(path) = self.kustomizations.iter().flat_map(Kustomization::used).find(|path| path.starts_with(".."))
        {
            error.help = format!(
                "a kustomization here uses `{path}`, which is not followed: give the fleet's own folder, and `--env` \
                for an environment"
            );
        }
        error
    }

    /// Says whether the file has a fleet, or was read before.
    fn add_file(&mut self, path: &Path, bytes: &[u8], diagnostics: &mut Diagnostics) -> bool {
        if !self.seen.insert(identity(path)) {
            return true;
        }
        let was_within_limit = self.bytes <= MAX_INPUT_BYTES;
        self.bytes += bytes.len();
        if self.bytes > MAX_INPUT_BYTES {
            diagnostics.extend(was_within_limit.then(|| yaml::too_large(&name(path))));
            return true;
        }
        let documents = documents_in(&name(path), bytes, diagnostics).unwrap_or_default();
        if path != Path::new("-") {
            diagnostics.extend(strays_in_team_file(&Vec::from_iter(&documents)));
        }
        let (fleets, others): (Vec<_>, Vec<_>) =
            documents.into_iter().filter(|document| api::step_of(document).is_none()).partition(api::is_fleet_or_team);
        let has_fleet = !fleets.is_empty();
        self.fleets.extend(fleets);
        self.others.extend(others);
        has_fleet
    }

    fn add_folder(&mut self, folder: &Path, wanted: Wanted, diagnostics: &mut Diagnostics) -> bool {
        let links = if wanted == Wanted::FleetsOrManifests { Links::Follow } else { Links::FollowIfThere };
        let (kustomizations, files): (Vec<_>, Vec<_>) =
            files_in(folder, YAML, links, diagnostics).into_iter().partition(|file| is_kustomization(file));
        let patches: HashSet<_> =
            kustomizations.iter().flat_map(|file| self.add_kustomization(file, diagnostics)).collect();
        let mut has_fleet = false;
        for file in files {
            let Some(bytes) = diagnostics.ok(files::read(&file)) else { continue };
            let mentions_fleet = mentions(&bytes, &[api::KIND, api::TEAM_KIND, api::API_VERSION]);
            let may_be_manifest = || mentions(&bytes, &["apiVersion"]) || yaml::decode("", &bytes).is_err();
            if patches.contains(&identity(&file)) {
                self.patches.extend(mentions_fleet.then_some(file));
            } else if !mentions_fleet && is_helm_template(&file, &bytes) {
                self.templates.push(file);
            } else if mentions_fleet
                || chooses_environment(&bytes)
                || wanted == Wanted::FleetsOrManifests && may_be_manifest()
            {
                has_fleet |= self.add_file(&file, &bytes, diagnostics);
            } else {
                self.unrelated += 1;
            }
        }
        has_fleet
    }

    /// Gives the files that it lists as patches.
    fn add_kustomization(&mut self, file: &Path, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let found = kustomizations_in(file, &diagnostics.ok(files::read(file)).unwrap_or_default());
        let patches = found.iter().flat_map(Kustomization::patch_files).collect();
        self.kustomizations.extend(found);
        patches
    }

    /// Whether a file that was named by itself is to be read. pre-commit names all that have changed.
    fn is_wanted(&mut self, path: &Path, bytes: &[u8]) -> bool {
        if path == Path::new("-") {
            return true;
        }
        let beside = ["kustomization.yaml", "kustomization.yml"].map(|name| path.with_file_name(name));
        let beside: Vec<_> =
            beside.iter().flat_map(|file| kustomizations_in(file, &files::read(file).unwrap_or_default())).collect();
        let is_patch = beside.iter().flat_map(Kustomization::patch_files).any(|patch| patch == identity(path));
        let mentions_fleet = mentions(bytes, &[api::KIND, api::TEAM_KIND, api::API_VERSION]);
        if is_kustomization(path) || is_patch && mentions_fleet {
            self.kustomizations.extend(beside);
            return false;
        }
        let is_prose =
            path.extension().is_some_and(|own| ["md", "txt", "rst", "adoc"].iter().any(|prose| own == *prose));
        let is_yaml = path.extension().is_some_and(|own| YAML.iter().any(|yaml| own == *yaml));
        !is_prose && (mentions_fleet || chooses_environment(bytes) || is_yaml && yaml::decode("", bytes).is_err())
    }
}

/// One of a chart, or a file with Go's actions that is not YAML for them. A manifest of ours with a fault is neither.
fn is_helm_template(file: &Path, bytes: &[u8]) -> bool {
    let is_unreadable = || {
        let mut diagnostics = Diagnostics::default();
        documents_in("", bytes, &mut diagnostics);
        diagnostics.has_errors() && !mentions(bytes, &[api::key::FLEET])
    };
    mentions(bytes, &["{{"])
        && (files::is_chart_template(file)
            || mentions(bytes, &["{{-", ".Values", ".Release", ".Chart"]) && is_unreadable())
}

/// One that is not YAML is kustomize's to refuse.
fn kustomizations_in(file: &Path, bytes: &[u8]) -> Vec<Kustomization> {
    let documents = documents_in(&name(file), bytes, &mut Diagnostics::default()).unwrap_or_default();
    documents.into_iter().map(|document| Kustomization::new(file, document)).collect()
}

/// A file that does not parse is not taken for the ConfigMap: a fleet that needs it then says that none is chosen.
fn chooses_environment(bytes: &[u8]) -> bool {
    let documents = || documents_in("", bytes, &mut Diagnostics::default()).unwrap_or_default();
    mentions(bytes, &["environment"]) && documents().iter().any(|document| is_environment_config_map(document))
}

pub fn is_environment_config_map(document: &Node) -> bool {
    Kind::of(document) == Kind::CONFIG_MAP && document["metadata"]["name"].text() == api::key::TOOL
}
