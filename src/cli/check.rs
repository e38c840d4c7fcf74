use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use jiff::civil::Date;
use jiff::{Timestamp, tz};

use super::console::{self, plural, say};
use super::{Output, load};
use crate::arc::{self, Version};
use crate::diagnostic::{Diagnostics, Origin, Severity, kind, print};
use crate::input::files::{self, Links};
use crate::input::{self, Input, Wanted};
#[cfg(feature = "crds")]
use crate::inspect::CrdSchemas;
use crate::inspect::workflows::{Runners, Tally};
use crate::kubernetes::Kind;
use crate::pipeline::{Rendered, Selection, Sources};
use crate::yaml::Node;
use crate::{api, references, render, rules};

/// Report every problem of one or more fleets, and print no manifests
///
/// Unless an environment is chosen, it covers each in turn. Of several files, it passes over those that are no fleet's.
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
    /// Give notes in JSON too; the other formats always have them
    #[arg(long)]
    notes: bool,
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

impl Check {
    pub(super) fn run(self) -> Output {
        let diagnostics = &mut Diagnostics::default();
        self.check(diagnostics);
        let text = match self.format {
            Format::Text => {
                console::report(diagnostics);
                String::new()
            }
            Format::Json => print::json(diagnostics, self.notes),
            Format::Sarif => print::sarif(diagnostics, files::name_in_repository),
            Format::Github => print::github(diagnostics, files::name_in_repository),
        };
        let fails_strict = self.strict && diagnostics.count(Severity::Warning) > 0;
        Output { text, passed: !diagnostics.has_errors() && !fails_strict }
    }

    fn check(&self, diagnostics: &mut Diagnostics) {
        let found = Input::read(&self.fleets.paths, Wanted::FleetsAmongOthers, diagnostics);
        diagnostics.extend(input::patched_fleets(&found.kustomizations, "check -"));
        diagnostics.extend(input::unlisted_teams(&found.kustomizations, &found.fleets));
        let built = self.built(&found, diagnostics);
        #[cfg(feature = "crds")]
        let schemas = self.crds.as_deref().map(|folder| schemas_in(folder, diagnostics));
        let today = self.date.unwrap_or_else(|| Timestamp::now().to_zoned(tz::TimeZone::UTC).date());
        let sources = Sources::read(
            &found.fleets,
            &Selection { today: Some(today), ..self.fleets.environment.selection() },
            diagnostics,
        );
        let _reported = sources.require_choice_applies(diagnostics);

        diagnostics.extend(sources.passed_over_environments());

        let (mut runners, mut scale_sets) = (Runners::default(), rules::ScaleSetsSoFar::default());
        // A set's manifest is made on demand, and only these flags look at it.
        let needs_manifests = self.workflows.is_some();
        #[cfg(feature = "crds")]
        let needs_manifests = needs_manifests || schemas.is_some();
        #[cfg_attr(not(feature = "crds"), expect(unused_variables, reason = "only CRDs give findings here"))]
        let judge = |manifest: &Node, cause: &Origin, runners: &mut Runners, diagnostics: &mut Diagnostics| {
            #[cfg(feature = "crds")]
            for schemas in schemas.iter() {
                schemas.check(manifest, cause, diagnostics);
            }
            if Kind::of(manifest) == arc::SET && self.workflows.is_some() {
                runners.add(manifest);
            }
        };
        for manifest in built.iter() {
            judge(manifest, &manifest.origin, &mut runners, diagnostics);
        }
        let versions = sources.check_each(diagnostics, |rendered, diagnostics| {
            rules::advise(&rendered.fleets, diagnostics);
            for fleet in rendered.fleets.iter() {
                scale_sets.add(fleet, diagnostics);
                runners.add_terms(fleet);
            }
            if needs_manifests {
                rendered
                    .objects
                    .iter()
                    .for_each(|object| judge(&object.manifest(), &object.origin, &mut runners, diagnostics));
            }
            check_affixes(&found, rendered, diagnostics);
            Vec::from_iter(rendered.fleets.iter().map(|fleet| fleet.written()["arcVersion"].clone()))
        });
        check_crd_pins(&found, &versions, diagnostics);
        // Every job would lack its runner while a fleet does not render.
        if let Some(folder) = self.workflows.as_deref()
            && !versions.is_empty()
        {
            check_workflows(folder, &runners, diagnostics);
        }
    }

    /// What kustomize built and piped here; the function has judged its fleet. With neither that nor a fleet, it fails.
    fn built<'a>(&self, found: &'a Input, diagnostics: &mut Diagnostics) -> &'a [Node] {
        if found.fleets.iter().any(api::has_our_api_group) || diagnostics.has_errors() {
            return &[];
        }
        if self.fleets.paths == [Path::new("-")] && found.others.iter().any(render::has_our_label) {
            return &found.others;
        }
        let place = |path: &PathBuf| if path.is_dir() { path.display().to_string() } else { files::name(path) };
        diagnostics.push(found.lack_of_fleet(&Vec::from_iter(self.fleets.paths.iter().map(place)).join(", "), 0));
        &[]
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
        for workflow in input::documents_in(&files::name(&file), &bytes, diagnostics).unwrap_or_default() {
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

/// kustomize renames an object, but not where a job template, which is text, names it.
fn check_affixes(found: &Input, rendered: &Rendered, diagnostics: &mut Diagnostics) {
    let Some(affix) = input::affix(&found.kustomizations) else { return };
    let made: HashSet<_> = rendered.objects.iter().map(|object| &object.id).collect();
    for runner in rendered.fleets.iter().flat_map(|fleet| &fleet.runners) {
        let Some(template) = runner.job.as_ref().map(|job| job.template()) else { continue };
        for id in references::of_pod(&template["spec"], &runner.namespace).filter(|id| made.contains(id)) {
            let help = "remove this and name things in the fleet; or make that object elsewhere, under its final name";
            diagnostics.push(kind::OVERLAY.at(
                &affix.origin,
                format!("this renames {id}, but not in the job template that names it"),
                help,
            ));
        }
    }
}

/// `versions` are the fleets' in each environment. A pin has to suit one of those, whose it may be.
fn check_crd_pins(found: &Input, versions: &[Vec<Node>], diagnostics: &mut Diagnostics) {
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
