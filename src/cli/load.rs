//! What the paths on a command line give.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use clap::Args;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind, suggest};
use runner_fleet_core::inspect::plan::Side;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::pipeline::{Rendered, Selection, Sources};
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{api, arc, documents, render};
use runner_fleet_local::files::{self, name};
use runner_fleet_local::input::{Input, Wanted};

use super::console::say;
use super::gather::{Gathered, Gathering, Several};

/// How a command reads its paths.
#[derive(Args)]
pub(super) struct Reading {
    /// The environment, for a fleet that has them [default: spec.environment]
    #[arg(long = "env", value_name = "NAME", env = "ARGOCD_ENV_RUNNER_FLEET_ENVIRONMENT", hide_env = true)]
    environment: Option<String>,
    /// Let a kustomization fetch remote bases, and run other programs than runner-fleet
    #[arg(long)]
    pub enable_exec: bool,
}

impl Reading {
    pub fn selection(&self) -> Selection {
        Selection { environment: self.environment.clone(), today: None }
    }

    /// For a command about one cluster.
    pub fn load(&self, paths: &[PathBuf], wanted: Wanted, diagnostics: &mut Diagnostics) -> Loaded {
        let selection = self.selection();
        let mut gathered =
            Gathering::of(paths, Several::Refused).read(wanted, &selection, self.enable_exec, false, diagnostics);
        gathered.report_builds(diagnostics);
        let is_empty = gathered.input.fleets.is_empty() && gathered.builds.is_empty();
        if wanted == Wanted::Fleets && is_empty && !diagnostics.has_errors() {
            diagnostics.extend(paths.first().map(|path| documents::no_fleet(&files::place(path), &[])));
        }
        let sources = gathered.sources(&selection, diagnostics);
        Loaded { gathered, sources }
    }
}

/// The arguments of a command that reads fleets.
#[derive(Args)]
pub(super) struct Fleets {
    /// Fleets and their teams: files, folders, kustomizations' folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

impl Fleets {
    pub fn render(&self, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
        self.reading.load(&self.paths, Wanted::Fleets, diagnostics).render(diagnostics)
    }
}

/// Fleets from files and from builds, taken together.
pub(super) struct Loaded {
    pub gathered: Gathered,
    sources: Sources,
}

impl Loaded {
    fn require_choice_applies(&self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        if self.gathered.has_built_environments() { Ok(()) } else { self.sources.require_choice_applies(diagnostics) }
    }

    /// They are sound only if there is no error.
    pub fn fleets(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Fleet>, Reported> {
        self.require_choice_applies(diagnostics)?;
        let mut fleets = self.sources.check(None, diagnostics)?;
        fleets.extend(self.gathered.builds.iter().flat_map(|(_, build)| build.fleets()));
        Ok(fleets)
    }

    /// The objects of a build are those that kustomize printed.
    pub fn render(&self, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
        self.require_choice_applies(diagnostics)?;
        let mut rendered = self.sources.run(None, diagnostics)?;
        if self.gathered.builds.is_empty() {
            return Ok(rendered);
        }
        // The fleets of files come first, so that their objects' makers stay right.
        let fleets: Rc<[Fleet]> = self.fleets(diagnostics)?.into();
        rendered.objects.extend(self.gathered.builds.iter().flat_map(|(_, build)| build.objects(&fleets)));
        let objects = render::merged(rendered.objects, diagnostics);
        diagnostics.all_clear().map(|()| Rendered { fleets, objects })
    }
}

/// Of `arguments` that start with a path, the paths and the rest. A further one counts as a path if it holds a team.
pub(super) fn split_paths(arguments: &[String]) -> (Vec<PathBuf>, &[String]) {
    let holds_team = |argument: &&String| {
        let input = || Input::read(&[argument.into()], Wanted::Fleets, &mut Diagnostics::default());
        *argument != "-" && input().fleets.iter().any(api::is_team)
    };
    let (paths, rest) =
        arguments.split_at(arguments.len().min(1) + arguments.iter().skip(1).take_while(holds_team).count());
    (paths.iter().map(PathBuf::from).collect(), rest)
}

/// The manifests that count beside the fleets of `input`, which was read from `paths`. With no fleet, they must be ARC's.
pub(super) fn manifests(input: &Input, paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Vec<Node> {
    for file in &input.templates {
        say(&format!("note: {} is a template of Helm's, and is passed over", name(file)));
    }
    let place = paths.first().map(|path| name(path)).unwrap_or_default();
    if input.fleets.is_empty() && !input.others.iter().any(is_arcs) && !diagnostics.has_errors() {
        if !input.others.is_empty() || input.unrelated > 0 {
            let message = "there is no RunnerFleet here, and no manifest of ARC's";
            let help = "give a fleet or rendered manifests, not Helm values";
            diagnostics.push(kind::NO_FLEET.at(&Origin::named(place), message, help));
        } else {
            say(&format!("note: {place} is empty, so it stands for a cluster with no runners"));
        }
    }
    // Beside a fleet, our own objects are its last output and may be stale.
    whole(
        input.others.iter().filter(|manifest| input.fleets.is_empty() || !api::has_our_label(manifest)).cloned(),
        diagnostics,
    )
}

pub(super) fn side_of(rendered: &Rendered) -> Side {
    let objects =
        rendered.objects.iter().map(|object| (object.id.clone(), object.manifest().without_nulls())).collect();
    Side { objects, ..Side::of(&rendered.fleets) }
}

fn is_arcs(manifest: &Node) -> bool {
    [arc::SET.name, Kind::DEPLOYMENT.name].contains(&manifest.kind().text())
}

/// Each object once. A set or controller that is cut off, or is there in two forms, is an error.
pub(super) fn whole(documents: impl Iterator<Item = Node>, diagnostics: &mut Diagnostics) -> Vec<Node> {
    let mut manifests: BTreeMap<_, Node> = BTreeMap::new();
    for manifest in documents {
        let id = ObjectId::of(&manifest);
        if is_arcs(&manifest) && (id.name.is_empty() || !manifest["spec"].is_map()) {
            let message = format!("this {} has no name or no `spec`", id.kind);
            diagnostics.push(kind::MISSING_FIELD.at(
                &manifest.origin,
                message,
                "give whole manifests; is the file cut off?",
            ));
        } else if let Some(other) = manifests.get(&id).filter(|other| is_arcs(other) && **other != manifest) {
            let help = format!("give the manifests of one cluster; the other is at {}", other.origin);
            diagnostics.push(kind::OBJECT_CLASH.at(
                &manifest.origin,
                format!("{id} is here twice, and differently"),
                help,
            ));
        } else if !id.name.is_empty() {
            manifests.insert(id, manifest);
        }
    }
    manifests.into_values().collect()
}

/// Says that `--crds` lacks the CRD of `missing`. What `path` held instead shows why.
#[cfg(any(feature = "cluster", feature = "crds"))]
pub(super) fn missing_crd(
    missing: Kind<'_>,
    path: &std::path::Path,
    input: &Input,
) -> runner_fleet_core::diagnostic::Diagnostic {
    let is_kustomization = |document: &Node| document.kind().text() == "Kustomization";
    let help = if input.has_kustomization || input.others.iter().any(is_kustomization) {
        "give the manifests, not their kustomization: pipe `kubectl kustomize crds` to `--crds -`"
    } else if input.others.is_empty() && path.as_os_str() == "-" {
        "standard input was empty, so the command before the pipe has probably failed: read its error above"
    } else {
        "give all four of ARC's CRDs; `runner-fleet crds` prints a kustomization that builds them"
    };
    kind::INVALID_ARGUMENT.at(&Origin::named(name(path)), format!("the CRD of {} is not here", missing.name), help)
}

/// Refuses a `--team` that is not among the `declared`.
pub(super) fn require_team<'a>(
    team: Option<&str>,
    declared: impl Iterator<Item = &'a str>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let declared: Vec<_> = declared.into_iter().collect();
    let Some(team) = team.filter(|team| !declared.contains(team)) else { return Ok(()) };
    let help = suggest(team, declared, "give a key of `spec.teams`");
    Err(diagnostics.fail(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, format!("there is no team `{team}`"), help)))
}
