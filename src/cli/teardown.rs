use clap::Args;

use super::connection::{Connection, Timeout};
use super::{Output, console, load};
use crate::cluster::{Ending, Executor, teardown};
use crate::diagnostic::{Diagnostics, Reported};

/// Delete a fleet from a cluster, in an order that does not hang
///
/// Without --yes it only prints the steps. It never deletes CRDs, namespaces or what another fleet needs, and exits
/// with 1 if it could not finish; a second run carries on.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  runner-fleet teardown fleet.yaml\n  runner-fleet teardown fleet.yaml --yes --timeout 30m"
)]
pub(super) struct Teardown {
    #[command(flatten)]
    fleets: load::Fleets,
    /// Do it
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    connection: Connection,
}

impl Teardown {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let rendered = &self.fleets.render(diagnostics)?;
        if !self.yes {
            return Ok(format!("{}Nothing was changed: add --yes to do this.\n", teardown::steps(rendered)).into());
        }
        let cluster = &self.connection.open(diagnostics)?;
        let deadline = self.timeout.deadline();
        let ending = teardown::run(&Executor { cluster, deadline, report: &console::say }, rendered);
        let Ending { is_finished, text } = cluster.require(ending, diagnostics)?;
        Ok(Output {
            text: if is_finished { text } else { text + "Run this again to carry on.\n" },
            passed: is_finished,
        })
    }
}
