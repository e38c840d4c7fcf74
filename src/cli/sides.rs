//! The two sides of a plan. Each is files, or a build for each of its kustomizations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Reported, Severity, kind};
use runner_fleet_core::inspect::plan::Side;
use runner_fleet_core::pipeline::{Rendered, Sources};
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{api, render};
use runner_fleet_local::input::{Input, Wanted};
use runner_fleet_local::kustomize::Build;

use super::gather::{Gathered, Gathering, Several};
use super::load::{self, Reading};

pub(super) struct Sides {
    pub old: Given,
    pub new: Given,
}

pub(super) struct Given {
    pub sources: Sources,
    others: Vec<Node>,
    /// By folder. Each has its fleets.
    builds: BTreeMap<String, (Build, Vec<Fleet>)>,
    has_files: bool,
    is_unread: bool,
    pub has_built_environments: bool,
}

/// What one plan is about.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    /// The files, in one of their open environments if they have those.
    Files(Option<&'a str>),
    Built(&'a str),
    Absent,
}

pub(super) struct Pair<'a> {
    pub name: Option<&'a str>,
    pub old: Part<'a>,
    pub new: Part<'a>,
}

impl Sides {
    /// `teams` are read for a side whose fleets declare teams and come without any.
    pub fn read(
        old: &[PathBuf],
        new: &[PathBuf],
        teams: &[PathBuf],
        reading: &Reading,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let (of_old, of_new) = (Gathering::of(old, Several::Each), Gathering::of(new, Several::Each));
        // An overlay that has just ceased to be plain must meet its earlier self.
        let builds_all =
            (of_old.needs_kustomize() || of_new.needs_kustomize()) && (of_old.has_several() || of_new.has_several());
        let read = |gathering: Gathering<'_>, diagnostics: &mut Diagnostics| {
            gathering.read(
                Wanted::FleetsOrManifests,
                &reading.selection(),
                reading.enable_exec,
                builds_all,
                diagnostics,
            )
        };
        let (mut in_files, mut in_builds) = (Diagnostics::default(), Diagnostics::default());
        let mut gathered = read(of_old, &mut in_files);
        gathered.report_builds(&mut in_builds);
        let old = Given::of(gathered, old, teams, reading, &mut in_files);
        diagnostics.extend(in_files.into_iter().map(forgiven));
        diagnostics.extend(in_builds.into_iter().map(|found| forgiven_if(true, found)));
        let mut gathered = read(of_new, diagnostics);
        gathered.report_builds(diagnostics);
        Self { old, new: Given::of(gathered, new, teams, reading, diagnostics) }
    }

    /// Two single things meet whatever their names, and files meet each build. Otherwise builds meet by their folders.
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        let (old, new) = (&self.old, &self.new);
        let folders: BTreeSet<_> = old.builds.keys().chain(new.builds.keys()).map(String::as_str).collect();
        let is_single = old.count() == 1 && new.count() == 1;
        let mut pairs = Vec::new();
        for &folder in folders.iter().take(if is_single { 1 } else { usize::MAX }) {
            let name = (!is_single).then_some(if folder.is_empty() { "." } else { folder });
            pairs.push(Pair {
                name,
                old: old.part_for(folder, new, is_single),
                new: new.part_for(folder, old, is_single),
            });
        }
        let has_loose_files = |given: &Given| given.has_files && !given.builds.is_empty();
        if folders.is_empty() || has_loose_files(old) || has_loose_files(new) {
            let open: BTreeSet<_> =
                old.sources.open_environments().union(&new.sources.open_environments()).copied().collect();
            let covered = open.iter().copied().map(Some).chain(open.is_empty().then_some(None));
            pairs.extend(covered.map(|name| Pair { name, old: Part::Files(name), new: Part::Files(name) }));
        }
        pairs
    }
}

impl Given {
    fn of(
        mut gathered: Gathered,
        paths: &[PathBuf],
        teams: &[PathBuf],
        reading: &Reading,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let fleets = &mut gathered.input.fleets;
        if fleets.iter().any(|fleet| fleet["spec"].has("teams")) && !fleets.iter().any(api::is_team) {
            fleets.extend(Input::read(teams, Wanted::Fleets, diagnostics).fleets);
        }
        let others =
            if gathered.builds.is_empty() { load::manifests(&gathered.input, paths, diagnostics) } else { Vec::new() };
        let (sources, has_built_environments) =
            (gathered.sources(&reading.selection(), diagnostics), gathered.has_built_environments());
        let with_fleets = |(folder, build): (String, Build)| {
            let fleets = build.fleets();
            (folder, (build, fleets))
        };
        Self {
            sources,
            others,
            has_files: gathered.builds.is_empty() || !gathered.input.fleets.is_empty(),
            builds: gathered.builds.into_iter().map(with_fleets).collect(),
            is_unread: diagnostics.sorted().iter().any(|found| found.rule == kind::SYNTAX.name),
            has_built_environments,
        }
    }

    fn count(&self) -> usize {
        self.builds.len() + usize::from(self.has_files)
    }

    fn part_for<'a>(&'a self, folder: &'a str, other: &'a Self, is_single: bool) -> Part<'a> {
        match self.builds.keys().next() {
            Some(only) if is_single => Part::Built(only),
            Some(_) if self.builds.contains_key(folder) => Part::Built(folder),
            Some(_) => Part::Absent,
            None => {
                let mut fleets = other.builds.get(folder).into_iter().flat_map(|(_, fleets)| fleets);
                Part::Files(fleets.find_map(|fleet| fleet.environment.as_deref()))
            }
        }
    }

    pub fn teams(&self) -> impl Iterator<Item = &str> {
        let built =
            self.builds.values().flat_map(|(_, fleets)| fleets).flat_map(|fleet| fleet.written().teams().keys());
        self.sources.teams().chain(built)
    }

    pub fn side(&self, part: Part<'_>, diagnostics: &mut Diagnostics) -> Result<Side, Reported> {
        match part {
            Part::Files(covered) => Ok(self.with_others(&self.sources.run(covered, diagnostics)?)),
            Part::Built(folder) => {
                let Some((build, fleets)) = self.builds.get(folder) else { return Ok(Side::default()) };
                let mut side = Side::of(fleets);
                side.extend(
                    build.output.as_ref().map_err(|reported| *reported)?.iter().map(|(manifest, _)| manifest.clone()),
                );
                Ok(side)
            }
            Part::Absent => Ok(Side::default()),
        }
    }

    /// The same for fleets that may have errors, as far as they can be rendered; `None` if they cannot.
    pub fn side_despite_errors(&self, part: Part<'_>, diagnostics: &mut Diagnostics) -> Option<Side> {
        let Part::Files(covered) = part else { return self.side(part, diagnostics).ok() };
        let mut found = Diagnostics::default();
        let side = self.sources.check(covered, &mut found).ok().map(|fleets| {
            let fleets = fleets.into();
            self.with_others(&Rendered { objects: render::objects(&fleets, &mut found), fleets })
        });
        diagnostics.extend(found.into_iter().map(forgiven));
        side.filter(|_| !self.is_unread)
    }

    fn with_others(&self, rendered: &Rendered) -> Side {
        let mut side = load::side_of(rendered);
        let rendered = std::mem::take(&mut side.objects);
        side.extend(self.others.iter().cloned());
        side.objects.extend(rendered);
        side
    }
}

/// An error in OLD's fleet must not block the change that mends it. One in reaching the files, or in manifests, does.
fn forgiven(found: Diagnostic) -> Diagnostic {
    let text = found.origin.source().and_then(|source| source.text()).unwrap_or_default();
    let is_fleets = [api::KIND, api::TEAM_KIND].iter().any(|kind| text.contains(kind));
    let is_choice = found.rule == kind::INVALID_ENVIRONMENT.name && !text.is_empty();
    forgiven_if((is_fleets || is_choice) && found.rule != kind::TEAM_FILE.name, found)
}

fn forgiven_if(is_fleets: bool, mut found: Diagnostic) -> Diagnostic {
    let about_reaching = [kind::IO, kind::LIMIT, kind::NO_KUSTOMIZE, kind::UNTRUSTED_BUILD];
    if found.severity != Severity::Error || !is_fleets || about_reaching.iter().any(|kind| kind.name == found.rule) {
        return found;
    }
    found
        .message
        .add_help("\nthis is an error in OLD, so what is applied may differ from it; `plan --live` asks the cluster");
    Diagnostic { severity: Severity::Warning, ..found }
}
