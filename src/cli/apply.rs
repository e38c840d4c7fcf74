use std::path::PathBuf;

use clap::Args;

use super::connection::{Connection, Timeout};
use super::{Output, console, load};
use crate::arc;
use crate::cluster::apply::{Options, Preview, Release};
use crate::cluster::{Ending, Executor};
use crate::diagnostic::{Diagnostics, Origin, Reported, kind};
use crate::input::{Input, Wanted, files};
use crate::inspect::plan::{self, Plan};
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

/// Bring a cluster to a fleet: install, change, upgrade and prune, without losing a running job
///
/// It prints the live plan, and changes nothing without --yes. It exits with 1 if it could not finish, and has then
/// pruned nothing; a second run carries on.
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet apply fleet.yaml --yes
  kubectl kustomize crds | runner-fleet apply fleet.yaml --crds - --yes --timeout 6h
  runner-fleet apply manifests/ --inventory arc-runners/ci-inventory --yes")]
pub(super) struct Apply {
    /// Fleets and their teams, or rendered manifests: files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    environment: load::Environment,
    /// Do it
    #[arg(long)]
    yes: bool,
    /// The manifests of ARC's CRDs, for a first install or a minor upgrade
    #[arg(long, value_name = "PATH")]
    crds: Option<PathBuf>,
    /// Take over Helm's objects, and take into the inventory what has the fleet's label, to be pruned
    #[arg(long)]
    adopt: bool,
    /// Go on though the environment is another than the recorded one, or none of the recorded sets is kept
    #[arg(long)]
    allow_replace: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    target: Target,
}

/// Where a fleet is applied.
#[derive(Args)]
pub(super) struct Target {
    /// The ConfigMap that lists what was applied [default: <fleet>-inventory, in the fleet's default namespace]
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = config_map)]
    inventory: Option<ObjectId>,
    #[command(flatten)]
    connection: Connection,
}

fn config_map(text: &str) -> Result<ObjectId, &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    let names = text.split_once('/').filter(|(namespace, name)| is_name(namespace) && is_name(name));
    names.map(|(namespace, name)| Kind::CONFIG_MAP.id(namespace, name)).ok_or("write it like arc-runners/ci-inventory")
}

impl From<Ending> for Output {
    fn from(Ending { is_finished, text }: Ending) -> Self {
        Self { text, passed: is_finished }
    }
}

impl Target {
    /// What is beside a fleet is not applied, as `render` does not print it.
    fn release(
        &self,
        paths: &[PathBuf],
        environment: &load::Environment,
        diagnostics: &mut Diagnostics,
    ) -> Result<Release, Reported> {
        let manifests =
            load::Manifests::read(paths, &[], "apply - --inventory NAMESPACE/NAME", environment, diagnostics);
        manifests.sources.require_choice_applies(diagnostics)?;
        let rendered = manifests.sources.run(None, diagnostics)?;
        let side =
            if rendered.fleets.is_empty() { manifests.side(None, diagnostics)? } else { load::side_of(&rendered) };
        let by_default = match &*rendered.fleets {
            [fleet] => Some(Kind::CONFIG_MAP.id(&fleet.default_namespace(), &format!("{}-inventory", fleet.name))),
            _ => None,
        };
        if rendered.fleets.is_empty() && side.objects.is_empty() {
            let help = "did the command before the pipe fail? To remove a fleet, use `runner-fleet teardown`";
            return Err(diagnostics.fail(kind::NO_FLEET.at(&Origin::BUILT_IN, "there is nothing to apply", help)));
        }
        let environment = rendered.fleets.iter().find_map(|fleet| fleet.environment.clone());
        diagnostics.require(Release::new(side, environment, self.inventory.clone().or(by_default)))
    }

    pub(super) fn live_plan(
        &self,
        paths: &[PathBuf],
        environment: &load::Environment,
        diagnostics: &mut Diagnostics,
    ) -> Result<Plan, Reported> {
        let release = self.release(paths, environment, diagnostics)?;
        let cluster = self.connection.open(diagnostics)?;
        let options = Options { only_plans: true, ..Options::default() };
        Ok(cluster.require(Preview::new(&cluster, &release, &options), diagnostics)?.plan)
    }
}

impl Apply {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let release = self.target.release(&self.paths, &self.environment, diagnostics)?;
        if release.inventory.is_none() {
            let message = "manifests, or several fleets, have no inventory by default";
            return Err(diagnostics.fail(kind::INVALID_ARGUMENT.at(
                &Origin::BUILT_IN,
                message,
                "name one: `--inventory arc-runners/ci-inventory`",
            )));
        }
        let crds = self.crds.iter().flat_map(|path| crds_at(path, diagnostics)).collect();
        diagnostics.all_clear()?;
        let options = Options { crds, adopts: self.adopt, allows_replace: self.allow_replace, only_plans: false };
        let cluster = &self.target.connection.open(diagnostics)?;
        let preview = cluster.require(Preview::new(cluster, &release, &options), diagnostics)?;
        diagnostics.require(console::print(&(plan::text(std::slice::from_ref(&preview.plan)) + &preview.notes)))?;
        diagnostics.extend(preview.refusals.iter().cloned());
        diagnostics.all_clear()?;
        if !self.yes {
            return Ok("Nothing was changed: add --yes to do this.\n".to_owned().into());
        }
        let ending = preview.apply(&Executor { cluster, deadline: self.timeout.deadline(), report: &console::say });
        cluster.require(ending, diagnostics).map(Output::from)
    }
}

fn crds_at(path: &PathBuf, diagnostics: &mut Diagnostics) -> Vec<Node> {
    let documents = Input::read(std::slice::from_ref(path), Wanted::FleetsOrManifests, diagnostics).others;
    let crds: Vec<_> = documents.into_iter().filter(|document| Kind::of(document) == Kind::CRD).collect();
    let has = |kind| crds.iter().any(|crd| ObjectId::of(crd) == arc::crd_of(kind));
    if let Some(kind) = arc::KINDS.into_iter().find(|kind| !has(*kind))
        && !diagnostics.has_errors()
    {
        let help =
            "give the manifests, not their kustomization: `kubectl kustomize crds | runner-fleet apply ... --crds -`";
        let origin = Origin::named(files::name(path));
        diagnostics.push(kind::INVALID_ARGUMENT.at(&origin, format!("the CRD of {} is not here", kind.name), help));
    }
    crds
}
