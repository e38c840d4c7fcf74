use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::apply::{self, Goal, Options};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};

use super::connection::{Timeout, recorded, show};
use super::target::{self, Target, run_id};
use crate::cli::{Output, console, load};

/// Delete a fleet from a cluster, in an order that does not hang
///
/// Without --yes it only prints the steps. It never deletes CRDs, namespaces or what another fleet needs, and exits
/// with 1 if it could not finish; a second run carries on.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  runner-fleet teardown fleet.yaml\n  runner-fleet teardown fleet.yaml --yes --timeout 30m"
)]
pub struct Teardown {
    /// Fleets and their teams, or a file of rendered manifests: files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: load::Reading,
    /// Do it
    #[arg(long)]
    yes: bool,
    /// Also delete what Argo CD or Flux has marked, and what has the fleet's label and is in neither file nor inventory
    #[arg(long)]
    adopt: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    target: Target,
}

impl Teardown {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let mut desired = target::selected(&self.paths, &self.reading, diagnostics)?;
        desired.inventory = self.target.inventory;
        let cluster = match self.target.connection.open(Some(&self.timeout)) {
            Err(errors) if !self.yes => {
                for error in errors {
                    console::say(&format!("note: {}, so these steps follow from the file alone", error.message.text()));
                }
                let steps = apply::steps_of_teardown(&desired);
                return Ok(format!("{steps}Nothing was changed: add --yes to do this.\n").into());
            }
            cluster => recorded(cluster, diagnostics)?,
        };
        let options = Options { is_confirmed: self.yes, adopts: self.adopt, ..Options::new(Goal::Teardown) };
        let ending = apply::run(&cluster, &desired, &options, &run_id(), &show);
        recorded(ending.map_err(|error| error.diagnostics(cluster.address())), diagnostics).map(Output::from)
    }
}
