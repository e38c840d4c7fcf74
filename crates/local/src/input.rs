//! Finds and reads what the paths on a command line hold. What cannot be read is an error, never "nothing".

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics};
use runner_fleet_core::documents::{documents_in, is_environment_config_map, no_fleet, strays_in_team_file, unjudged};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::{self, MAX_INPUT_BYTES, Node};
use runner_fleet_core::{api, arc};

use crate::files::{self, Links, YAML, files_in, identity, is_kustomization, mentions, name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Each path must hold one. A folder may hold anything, so only what mentions a fleet is parsed.
    Fleets,
    /// No path need hold one, and of several files those that have nothing to do with a fleet are passed over.
    FleetsAmongOthers,
    /// As [`Self::Fleets`], but a file with a rendered set will do too.
    FleetsOrSets,
    /// Fleets, or what they or the charts render. A file that is missed would be taken for objects that do not exist.
    FleetsOrManifests,
}

#[derive(Default)]
pub struct Input {
    /// The fleets and teams.
    pub fleets: Vec<Node>,
    /// The documents beside them.
    pub others: Vec<Node>,
    pub has_kustomization: bool,
    /// Files in folders that were passed over, since only Helm can make manifests of them.
    pub templates: Vec<PathBuf>,
    /// Files in folders that were not parsed, since they mention nothing that is wanted.
    pub unrelated: usize,
    /// The identity of each file that has been read, or that is kustomize's to read.
    seen: HashSet<PathBuf>,
    parsed: HashMap<PathBuf, Rc<Parsed>>,
    bytes: usize,
}

impl Input {
    /// One that passes over the files `built`, and need not parse those of `parsed`. Both go by identity.
    pub fn beside(built: HashSet<PathBuf>, parsed: HashMap<PathBuf, Rc<Parsed>>) -> Self {
        Self { seen: built, parsed, ..Self::default() }
    }

    pub fn read(paths: &[PathBuf], wanted: Wanted, diagnostics: &mut Diagnostics) -> Self {
        let mut input = Self::default();
        for path in paths {
            input.add(path, wanted, paths.len() > 1, false, diagnostics);
        }
        input
    }

    /// `has_fleet` says that the path is known to lead to one.
    pub fn add(
        &mut self,
        path: &Path,
        wanted: Wanted,
        is_one_of_many: bool,
        mut has_fleet: bool,
        diagnostics: &mut Diagnostics,
    ) {
        let (errors, others) = (diagnostics.errors(), self.others.len());
        if path.is_dir() {
            has_fleet |= self.add_folder(path, wanted, diagnostics);
        } else if let Some(bytes) = diagnostics.ok(files::read(path))
            && !(wanted == Wanted::FleetsAmongOthers && is_one_of_many && is_unrelated(path, &bytes))
        {
            has_fleet |= self.add_file(path, &bytes, diagnostics);
        }
        let found = self.others.get(others..).unwrap_or_default();
        let has_set = || found.iter().any(|manifest| Kind::of(manifest) == arc::SET);
        let is_lacking = wanted == Wanted::Fleets || wanted == Wanted::FleetsOrSets && !has_set();
        if is_lacking && !has_fleet && diagnostics.errors() == errors {
            diagnostics.push(no_fleet(&files::place(path), found));
        }
    }

    /// Says whether the file has a fleet, or was read before.
    fn add_file(&mut self, path: &Path, bytes: &[u8], diagnostics: &mut Diagnostics) -> bool {
        let id = identity(path);
        if !self.seen.insert(id.clone()) {
            return true;
        }
        let was_within_limit = self.bytes <= MAX_INPUT_BYTES;
        self.bytes += bytes.len();
        if self.bytes > MAX_INPUT_BYTES {
            if was_within_limit {
                diagnostics.push(yaml::too_large(&name(path)));
            }
            return true;
        }
        let parsed = self.parsed.remove(&id).unwrap_or_else(|| Rc::new(Parsed::of(path, bytes)));
        diagnostics.extend(parsed.findings.iter().cloned());
        let documents = parsed.documents.iter().filter(|document| api::step_of(document).is_none()).cloned();
        let (fleets, others): (Vec<_>, Vec<_>) = documents.partition(api::is_fleet_or_team);
        let has_fleet = !fleets.is_empty();
        self.fleets.extend(fleets);
        self.others.extend(others);
        has_fleet
    }

    fn add_folder(&mut self, folder: &Path, wanted: Wanted, diagnostics: &mut Diagnostics) -> bool {
        let links = if wanted == Wanted::FleetsOrManifests { Links::Follow } else { Links::FollowIfThere };
        let (kustomizations, files): (Vec<_>, Vec<_>) =
            files_in(folder, YAML, links, diagnostics).into_iter().partition(|file| is_kustomization(file));
        self.has_kustomization |= !kustomizations.is_empty();
        let mut has_fleet = false;
        for file in files {
            let Some(bytes) = diagnostics.ok(files::read(&file)) else { continue };
            let mentions_fleet = mentions(&bytes, &[api::KIND, api::TEAM_KIND, api::API_VERSION]);
            let may_be_manifest = || mentions(&bytes, &["apiVersion"]) || yaml::decode("", &bytes).is_err();
            if !mentions_fleet && is_helm_template(&file, &bytes) {
                self.templates.push(file);
            } else if mentions_fleet
                || has_environment_config_map(&bytes)
                || wanted == Wanted::FleetsOrManifests && may_be_manifest()
            {
                has_fleet |= self.add_file(&file, &bytes, diagnostics);
            } else {
                self.unrelated += 1;
            }
        }
        has_fleet
    }
}

/// A file, read once for all who ask.
#[derive(Default)]
pub struct Parsed {
    pub documents: Vec<Node>,
    pub findings: Vec<Diagnostic>,
    is_broken_fleet: bool,
}

impl Parsed {
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        let mut findings = Diagnostics::default();
        let documents = documents_in(&name(path), bytes, &mut findings);
        let is_broken_fleet = documents.is_none() && mentions(bytes, &[api::KIND, api::TEAM_KIND]);
        let documents = documents.unwrap_or_default();
        if path != Path::new("-") {
            findings.extend(strays_in_team_file(&documents.iter().collect::<Vec<_>>()));
        }
        Self { documents, findings: findings.into_iter().collect(), is_broken_fleet }
    }

    /// Whether it mentions a fleet or a team, and is not YAML.
    pub fn is_broken_fleet(&self) -> bool {
        self.is_broken_fleet
    }

    pub fn has_fleet_or_team(&self) -> bool {
        self.is_broken_fleet || self.documents.iter().any(api::is_fleet_or_team)
    }
}

/// Whether a file that was named among others can be passed over. pre-commit names all that have changed.
fn is_unrelated(path: &Path, bytes: &[u8]) -> bool {
    let has_extension = |wanted: &[&str]| files::has_extension(path, wanted);
    let is_related = mentions(bytes, &[api::KIND, api::TEAM_KIND, api::API_VERSION])
        || has_environment_config_map(bytes)
        || has_extension(YAML) && yaml::decode("", bytes).is_err();
    path != Path::new("-") && (is_kustomization(path) || has_extension(&["md", "txt", "rst", "adoc"]) || !is_related)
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

fn has_environment_config_map(bytes: &[u8]) -> bool {
    mentions(bytes, &["environment"]) && unjudged("", bytes).iter().any(is_environment_config_map)
}
