use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use jiff::civil::Date;
use runner_fleet_core::arc::{self, ScaleSetIdentity, Version};
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Severity, kind, print};
use runner_fleet_core::inspect::workflows::{Runners, Tally};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::pipeline::{Rendered, Selection};
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{documents, render, rules};
use runner_fleet_local::files::{self, Links};
use runner_fleet_local::input::{Input, Wanted};
use runner_fleet_local::output_dir::Freshness;

use super::console::{self, plural, say};
#[cfg(feature = "crds")]
use super::crd_schemas::CrdSchemas;
use super::gather::{Gathered, Gathering, Several};
use super::{Output, judge, load};

/// Report every problem of one or more fleets, and print no manifests
///
/// Unless an environment is chosen, it covers each in turn. Of several files, it passes over those that are no fleet's.
/// In a folder, it builds each kustomization that no other includes. Rendered manifests get the rules on sets and pods.
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet check fleet.yaml
  runner-fleet check --strict --format github fleets/
  runner-fleet check fleet.yaml --workflows .github/workflows --crds crds/")]
pub(super) struct Check {
    #[command(flatten)]
    fleets: load::Fleets,
    /// Text goes to standard error, the others to standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[arg(long, hide = true, num_args = 0, default_missing_value = "", value_parser = refuse_notes)]
    notes: Option<bool>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Also report each job in these workflows that no runner serves, or that its runner cannot run
    #[arg(long, value_name = "DIR")]
    workflows: Option<PathBuf>,
    /// Also validate the output against the CRDs here, unknown fields included
    #[cfg(feature = "crds")]
    #[arg(long, value_name = "DIR")]
    crds: Option<PathBuf>,
    /// Also require that each folder below this one which `render --output-dir` wrote for these fleets is up to date
    #[arg(long, value_name = "DIR")]
    output_dirs: Option<PathBuf>,
    /// The day by which to judge whether a runner's version has expired [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<Date>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// For code scanning
    Sarif,
}

fn refuse_notes(_: &str) -> Result<bool, &'static str> {
    Err("leave it out: every format has the notes")
}

impl Check {
    pub(super) fn run(self) -> Output {
        let diagnostics = &mut Diagnostics::default();
        self.check(diagnostics);
        let text = match self.format {
            Format::Text => {
                console::report(diagnostics);
                String::new()
            }
            Format::Json => print::json(diagnostics),
            Format::Sarif => {
                let first = self.fleets.paths.first().map(|path| files::place(path)).unwrap_or_default();
                print::sarif(diagnostics, &first, files::name_in_repository)
            }
            Format::Github => print::github(diagnostics, files::name_in_repository),
        };
        let fails_strict = self.strict && diagnostics.count(Severity::Warning) > 0;
        Output { text, passed: !diagnostics.has_errors() && !fails_strict }
    }

    fn check(&self, diagnostics: &mut Diagnostics) {
        let (paths, reading) = (&self.fleets.paths, &self.fleets.reading);
        let today = self.date.unwrap_or_else(super::today);
        let selection = Selection { today: Some(today), ..reading.selection() };
        let gathering = Gathering::of(paths, Several::WholeTree);
        let mut found = gathering.read(Wanted::FleetsAmongOthers, &selection, reading.enable_exec, false, diagnostics);
        diagnostics.extend(std::mem::take(&mut found.unlisted));
        let mut outputs = Outputs {
            runners: self.workflows.as_ref().map(|_| Runners::default()),
            #[cfg(feature = "crds")]
            schemas: self.crds.as_deref().map(|folder| schemas_in(folder, diagnostics)),
            folders: self.output_dirs.as_deref().map(|root| Freshness::new(root, diagnostics)),
            versions: Vec::new(),
        };
        let mut is_any_sound = false;
        if found.input.fleets.is_empty() && found.builds.is_empty() && !diagnostics.has_errors() {
            let manifests = self.rendered(&found.input, diagnostics);
            diagnostics.absorb(judge::manifests(&manifests.iter().collect::<Vec<_>>(), &[], &[], Some(today)));
            outputs.add(&[], manifests.iter().map(|manifest| (manifest.clone(), &manifest.origin)), diagnostics);
            is_any_sound = !manifests.is_empty();
        }
        if !found.input.fleets.is_empty() || found.builds.is_empty() {
            check_files(&found, &selection, &mut outputs, diagnostics);
        }
        found.report_builds(diagnostics);
        check_builds(&found, today, &mut outputs, diagnostics);
        diagnostics.extend(outputs.folders.iter().flat_map(Freshness::findings));
        check_crd_pins(&found, &outputs.versions, diagnostics);
        // Every job would lack its runner while a fleet does not render.
        if let Some((folder, runners)) = self.workflows.as_deref().zip(outputs.runners.as_ref())
            && (is_any_sound || !outputs.versions.is_empty())
        {
            check_workflows(folder, runners, diagnostics);
        }
    }

    /// The manifests at the paths, which hold no fleet. With no set among them, there is nothing that could pass.
    fn rendered(&self, found: &Input, diagnostics: &mut Diagnostics) -> Vec<Node> {
        let paths = &self.fleets.paths;
        // Folders, and files among several, have been searched only for fleets.
        let is_unread = |path: &&PathBuf| {
            path.is_dir()
                || paths.len() > 1 && files::has_extension(path, files::YAML) && !files::is_kustomization(path)
        };
        let unread: Vec<_> = paths.iter().filter(is_unread).cloned().collect();
        let mut in_unread = Diagnostics::default();
        let mut manifests = Input::read(&unread, Wanted::FleetsOrManifests, &mut in_unread).others;
        manifests.extend(found.others.iter().cloned());
        if !manifests.iter().any(|manifest| Kind::of(manifest) == arc::SET || arc::is_controller(manifest)) {
            let places: Vec<_> = paths.iter().map(|path| files::place(path)).collect();
            diagnostics.push(documents::no_fleet(&places.join(", "), &found.others));
            return Vec::new();
        }
        diagnostics.absorb(in_unread);
        load::whole(manifests.into_iter(), diagnostics)
    }
}

/// What `--workflows`, `--crds`, `--output-dirs` and the pins of CRDs need to know of all that was rendered.
struct Outputs {
    runners: Option<Runners>,
    #[cfg(feature = "crds")]
    schemas: Option<CrdSchemas>,
    folders: Option<Freshness>,
    /// The `arcVersion` of each fleet, for each environment and each build.
    versions: Vec<Vec<Node>>,
}

impl Outputs {
    /// Each manifest comes with its cause. A set's is made on demand, so they are taken only if a flag looks at them.
    #[cfg_attr(not(feature = "crds"), expect(unused_variables, reason = "only CRDs give findings here"))]
    fn add<'a>(
        &mut self,
        fleets: &[Fleet],
        manifests: impl Iterator<Item = (Node, &'a Origin)>,
        diagnostics: &mut Diagnostics,
    ) {
        if !fleets.is_empty() {
            self.versions.push(fleets.iter().map(|fleet| fleet.written().arc_version().clone()).collect());
        }
        if let Some(runners) = &mut self.runners {
            for fleet in fleets {
                runners.add_terms(fleet);
            }
        }
        let are_needed = self.runners.is_some();
        #[cfg(feature = "crds")]
        let are_needed = are_needed || self.schemas.is_some();
        if !are_needed {
            return;
        }
        for (manifest, cause) in manifests {
            #[cfg(feature = "crds")]
            if let Some(schemas) = &self.schemas {
                schemas.check(&manifest, cause, diagnostics);
            }
            if let Some(runners) = &mut self.runners {
                runners.add(&manifest);
            }
        }
    }
}

fn check_files(found: &Gathered, selection: &Selection, outputs: &mut Outputs, diagnostics: &mut Diagnostics) {
    let sources = found.sources(selection, diagnostics);
    if !found.has_built_environments() {
        let _reported = sources.require_choice_applies(diagnostics);
    }
    diagnostics.extend(sources.passed_over_environments());
    let mut scale_sets = rules::ScaleSetsSoFar::default();
    sources.check_each(diagnostics, |rendered, diagnostics| {
        rules::advise(&rendered.fleets, diagnostics);
        if let Some(folders) = &mut outputs.folders {
            folders.compare(rendered);
        }
        for fleet in rendered.fleets.iter() {
            scale_sets.add(fleet, diagnostics);
        }
        outputs.add(
            &rendered.fleets,
            rendered.objects.iter().map(|object| (object.manifest(), &object.origin)),
            diagnostics,
        );
    });
}

fn check_builds(found: &Gathered, today: Date, outputs: &mut Outputs, diagnostics: &mut Diagnostics) {
    let mut scale_sets = rules::BuildsSoFar::default();
    for (_, build) in found.builds.iter().filter(|(_, build)| build.output.is_ok()) {
        let fleets = build.fleets();
        rules::advise(&fleets, diagnostics);
        diagnostics.absorb(judge::build(build, &fleets, Some(today)));
        let sets = build.manifests().filter(|manifest| Kind::of(manifest) == arc::SET);
        scale_sets.add(&build.kustomization.origin(), sets.map(ScaleSetIdentity::of), &fleets, diagnostics);
        outputs.add(&fleets, build.manifests().map(|manifest| (manifest.clone(), &manifest.origin)), diagnostics);
        if let Some(folders) = &mut outputs.folders {
            let objects = build.objects(&fleets).collect();
            folders.compare(&Rendered { fleets: fleets.into(), objects });
        }
    }
}

#[cfg(feature = "crds")]
fn schemas_in(folder: &Path, diagnostics: &mut Diagnostics) -> CrdSchemas {
    let input = Input::read(&[folder.to_owned()], Wanted::FleetsOrManifests, diagnostics);
    let schemas = CrdSchemas::of(&input.others, diagnostics);
    if !schemas.has(arc::SET) && !diagnostics.has_errors() {
        diagnostics.push(load::missing_crd(arc::SET, folder, &input));
    }
    schemas
}

fn check_workflows(folder: &Path, runners: &Runners, diagnostics: &mut Diagnostics) {
    // A repository's root will do, though its workflows are in a hidden folder.
    let inner = Some(folder.join(".github/workflows")).filter(|inner| inner.is_dir());
    let (mut tally, errors) = (Tally::default(), diagnostics.errors());
    let mut has_workflow = false;
    for file in files::files_in(inner.as_deref().unwrap_or(folder), &["yaml", "yml"], Links::Follow, diagnostics) {
        let bytes = diagnostics.ok(files::read(&file)).unwrap_or_default();
        for workflow in documents::documents_in(&files::name(&file), &bytes, diagnostics).unwrap_or_default() {
            has_workflow |= workflow["jobs"].is_map();
            runners.check(&workflow, &mut tally);
        }
    }
    diagnostics.extend(runners.findings(&tally));
    if !has_workflow && diagnostics.errors() == errors {
        let origin = Origin::named(folder.display().to_string());
        diagnostics.push(kind::INVALID_ARGUMENT.at(
            &origin,
            "there is no workflow here",
            "name a folder such as .github/workflows",
        ));
    }
    say(&format!(
        "workflows: judged {}; {} could not be judged, since `runs-on` is an expression",
        plural(tally.judged, "job"),
        tally.unjudged
    ));
}

/// `versions` are the fleets' in each environment. A pin has to suit one of those, whose it may be.
fn check_crd_pins(found: &Gathered, versions: &[Vec<Node>], diagnostics: &mut Diagnostics) {
    for kustomization in &found.kustomizations {
        let mismatch = render::pinned_crd_versions(&kustomization.document).find_map(|(url, pinned)| {
            let differs = |stated: &&Node| Version::parse(stated.text()) != Some(pinned);
            let others: Option<Vec<_>> = versions.iter().map(|versions| versions.iter().find(differs)).collect();
            Some((url, pinned, *others?.first()?))
        });
        if let Some((url, pinned, stated)) = mismatch {
            let message = format!("the CRDs are pinned to {pinned}, and `arcVersion` is {}", stated.text());
            let help = format!("rewrite this file with `runner-fleet crds`; the version is at {}", stated.origin);
            diagnostics.push(kind::CRD_VERSION.at(&url.origin, message, help));
        }
    }
}
