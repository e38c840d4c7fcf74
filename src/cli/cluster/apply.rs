use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::apply::{self, Goal, Options};
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::Node;
use runner_fleet_local::input::{Input, Wanted};

use super::connection::{Timeout, show};
use super::target::{Target, run_id};
use crate::cli::{Output, load};

/// Bring a cluster to a fleet: install, change, upgrade and prune, without losing a running job
///
/// It prints the live plan, and changes nothing without --yes. It exits with 1 if it could not finish, and says so
/// if service is then stopped for a set; a second run carries on.
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet apply fleet.yaml --yes --wait
  kubectl kustomize crds | runner-fleet apply fleet.yaml --crds - --yes --timeout 6h
  runner-fleet apply manifests/ --inventory arc-runners/ci-inventory --yes")]
pub struct Apply {
    /// Fleets and their teams, or rendered manifests: files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: load::Reading,
    /// Do it
    #[arg(long)]
    yes: bool,
    /// The manifests of ARC's CRDs, for a first install or a minor upgrade
    #[arg(long, value_name = "PATH")]
    crds: Option<PathBuf>,
    /// Take over another tool's objects and others' edits, and prune what has the fleet's label and is in no inventory
    #[arg(long)]
    adopt: bool,
    /// Go on though the environment is another than the recorded one, or none of the recorded sets is kept
    #[arg(long)]
    allow_replace: bool,
    /// Do not check first that the changed sets have their Secrets, and that their pods would be admitted
    #[arg(long)]
    skip_preflight: bool,
    /// Succeed only when each changed set is registered, its listener runs, and it has its minimum of ready runners
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    target: Target,
}

impl Apply {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let mut desired = self.target.desired(&self.paths, &self.reading, diagnostics)?;
        if desired.inventory.is_none() && desired.fleets.len() != 1 {
            let message = "manifests, or several fleets, have no inventory by default";
            let help = "name one: `--inventory arc-runners/ci-inventory`";
            return Err(diagnostics.fail(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, help)));
        }
        desired.add(self.crds.iter().flat_map(|path| crds_at(path, diagnostics)).map(|crd| crd.without_nulls()));
        diagnostics.all_clear()?;
        let options = Options {
            is_confirmed: self.yes,
            adopts: self.adopt,
            allows_replace: self.allow_replace,
            skips_preflight: self.skip_preflight,
            waits: self.wait,
            ..Options::new(Goal::Apply)
        };
        let ending = self.target.connection.with(Some(&self.timeout), diagnostics, |cluster| {
            apply::run(cluster, &desired, &options, &run_id(), &show)
        });
        ending.map(Output::from)
    }
}

fn crds_at(path: &PathBuf, diagnostics: &mut Diagnostics) -> Vec<Node> {
    let input = Input::read(std::slice::from_ref(path), Wanted::FleetsOrManifests, diagnostics);
    let crds: Vec<_> = input.others.iter().filter(|document| Kind::of(document) == Kind::CRD).cloned().collect();
    let has = |kind| crds.iter().any(|crd| ObjectId::of(crd) == arc::crd_of(kind));
    if let Some(kind) = arc::KINDS.into_iter().find(|kind| !has(*kind))
        && !diagnostics.has_errors()
    {
        diagnostics.push(load::missing_crd(kind, path, &input));
    }
    crds
}
