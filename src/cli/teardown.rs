use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::connection::Connection;
use super::{Output, console, load};
use crate::cluster::Executor;
use crate::cluster::teardown::{self, Ending};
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
    /// A file, a folder, or - for standard input
    path: PathBuf,
    /// Do it
    #[arg(long)]
    yes: bool,
    /// How long to wait for running jobs and the controller: 90s, 10m, 1h
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    connection: Connection,
}

fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map(Duration::from_secs).ok();
    let with_unit = || text.parse::<k8s_openapi::jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(with_unit).ok_or_else(|| "write it like 90s, 10m or 1h".to_owned())
}

impl Teardown {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let rendered = &load::rendered(&[self.path], diagnostics)?;
        if !self.yes {
            return Ok(format!("{}Nothing was changed: add --yes to do this.\n", teardown::steps(rendered)).into());
        }
        let cluster = &self.connection.open(diagnostics)?;
        let deadline = Instant::now().checked_add(self.timeout);
        let ending = teardown::run(&Executor { cluster, deadline, report: &console::say }, rendered);
        let Ending { is_finished, text } = diagnostics.require(ending.map_err(|error| cluster.diagnostic(&error)))?;
        Ok(Output {
            text: if is_finished { text } else { text + "Run this again to carry on.\n" },
            passed: is_finished,
        })
    }
}
