//! What the paths on a command line give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;

use super::console::say;
use crate::diagnostic::{Diagnostics, Origin, Reported, kind, suggest};
use crate::input::files::name;
use crate::input::{Input, Wanted, patched_fleets};
use crate::inspect::plan::Side;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::{self, Rendered, Selection, Sources};
use crate::yaml::Node;
use crate::{api, arc, render};

#[derive(Args)]
pub(super) struct Environment {
    /// The environment, for a fleet that has them [default: the ConfigMap runner-fleet's, else spec.environment]
    #[arg(long = "env", value_name = "NAME", env = "ARGOCD_ENV_RUNNER_FLEET_ENVIRONMENT", hide_env = true)]
    name: Option<String>,
}

impl Environment {
    pub fn selection(&self) -> Selection {
        Selection { environment: self.name.clone(), today: None }
    }
}

/// The arguments of a command that reads fleets.
#[derive(Args)]
pub(super) struct Fleets {
    /// Fleets and their teams: files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub environment: Environment,
}

impl Fleets {
    pub fn render(&self, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
        rendered(&self.paths, &self.environment, diagnostics)
    }
}

pub(super) fn input(paths: &[PathBuf], wanted: Wanted, diagnostics: &mut Diagnostics) -> Input {
    let input = Input::read(paths, wanted, diagnostics);
    input
        .patches
        .iter()
        .for_each(|file| say(&format!("note: {} is a patch, which only kustomize applies", name(file))));
    input
}

/// The fleets at `paths`, checked and rendered together.
pub(super) fn rendered(
    paths: &[PathBuf],
    environment: &Environment,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Reported> {
    pipeline::run(&input(paths, Wanted::Fleets, diagnostics).fleets, &environment.selection(), diagnostics)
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

/// Fleets, or what they or the charts render.
pub(super) struct Manifests {
    pub sources: Sources,
    /// What `sources` was read from.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only the cluster commands ask"))]
    pub documents: Vec<Node>,
    pub others: Vec<Node>,
}

impl Manifests {
    /// `teams` are read only if the fleets at `paths` declare teams and come without any. `piped` is the command
    /// with standard input in the place of `paths`.
    pub fn read(
        paths: &[PathBuf],
        teams: &[PathBuf],
        piped: &str,
        environment: &Environment,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let Input { mut fleets, others, unrelated, kustomizations, templates, .. } =
            Input::read(paths, Wanted::FleetsOrManifests, diagnostics);
        diagnostics.extend(patched_fleets(&kustomizations, piped));
        for file in templates.iter() {
            say(&format!("note: {} is a template of Helm's, and is passed over", name(file)));
        }
        if fleets.iter().any(|fleet| fleet["spec"].has("teams")) && !fleets.iter().any(api::is_team) {
            fleets.extend(input(teams, Wanted::Fleets, diagnostics).fleets);
        }
        let place = paths.first().map(|path| name(path)).unwrap_or_default();
        if fleets.is_empty() && !others.iter().any(is_arcs) && !diagnostics.has_errors() {
            if !others.is_empty() || unrelated > 0 {
                let message = "there is no RunnerFleet here, and no manifest of ARC's";
                diagnostics.push(kind::NO_FLEET.at(
                    &Origin::named(place),
                    message,
                    "give a fleet or rendered manifests, not Helm values",
                ));
            } else {
                say(&format!("note: {place} is empty, so it stands for a cluster with no runners"));
            }
        }
        // Beside a fleet, our own objects are its last output and may be stale.
        let others = whole(
            others.into_iter().filter(|manifest| fleets.is_empty() || !render::has_our_label(manifest)),
            diagnostics,
        );
        Self { sources: Sources::read(&fleets, &environment.selection(), diagnostics), documents: fleets, others }
    }

    /// With each fleet replaced by its objects. `covered` is as for [`Sources::run`].
    pub fn side(&self, covered: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Side, Reported> {
        Ok(self.with_others(&self.sources.run(covered, diagnostics)?))
    }

    /// The same for fleets that may have errors, as far as they can be rendered.
    pub fn side_despite_errors(&self, covered: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Side, Reported> {
        let fleets = self.sources.check(covered, diagnostics)?.into();
        Ok(self.with_others(&Rendered { objects: render::objects(&fleets, diagnostics), fleets }))
    }

    fn with_others(&self, rendered: &Rendered) -> Side {
        let mut side = side_of(rendered);
        let rendered = std::mem::take(&mut side.objects);
        side.extend(self.others.iter().cloned());
        side.objects.extend(rendered);
        side
    }
}

pub(super) fn side_of(rendered: &Rendered) -> Side {
    let objects = rendered.objects.iter().map(|object| (object.id.clone(), object.manifest())).collect();
    Side { objects, ..Side::of(&rendered.fleets) }
}

fn is_arcs(manifest: &Node) -> bool {
    [arc::SET.name, Kind::DEPLOYMENT.name].contains(&manifest["kind"].text())
}

/// Each object once. A set or controller that is cut off, or is there in two forms, is an error.
fn whole(documents: impl Iterator<Item = Node>, diagnostics: &mut Diagnostics) -> Vec<Node> {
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
pub(super) fn missing_crd(missing: Kind<'_>, path: &std::path::Path, input: &Input) -> crate::diagnostic::Diagnostic {
    let is_kustomization = |document: &Node| document["kind"].text() == "Kustomization";
    let help = if !input.kustomizations.is_empty() || input.others.iter().any(is_kustomization) {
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
    let declared = Vec::from_iter(declared);
    let Some(team) = team.filter(|team| !declared.contains(team)) else { return Ok(()) };
    let help = suggest(team, declared, "give a key of `spec.teams`");
    Err(diagnostics.fail(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, format!("there is no team `{team}`"), help)))
}
