use clap::Args;

use super::connection::Connection;
use super::{Output, console, load};
use crate::cluster::{Executor, restart};
use crate::diagnostic::{Diagnostics, Reported};
use crate::{arc, inspect};

/// Replace listeners and idle runners, and no busy one: what a rotated Secret takes
///
/// Without --yes it only prints what it would replace.
#[derive(Args)]
#[command(override_usage = "runner-fleet restart [OPTIONS] <PATH> [TEAM_PATH]... [RUNNER]...")]
#[command(
    after_help = "Examples:\n  runner-fleet restart fleet.yaml --yes\n  runner-fleet restart fleet.yaml web-small --yes"
)]
pub(super) struct Restart {
    /// A file, a folder, or -; any paths of team files; and runners, named as for `explain` [default: all]
    #[arg(required = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    environment: load::Environment,
    /// Do it
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Restart {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let (paths, named) = load::split_paths(&self.arguments);
        let fleets = load::rendered(&paths, &self.environment, diagnostics)?.fleets;
        let runners: Vec<_> = match named {
            [] => fleets.iter().flat_map(|fleet| &fleet.runners).collect(),
            named => diagnostics.require(named.iter().map(|name| Ok(inspect::find(&fleets, name)?.1)).collect())?,
        };
        let sets = runners.iter().map(|runner| arc::SET.id(&runner.namespace, &runner.name)).collect();
        let cluster = &self.connection.open(diagnostics)?;
        let ending =
            restart::run(&Executor { cluster, deadline: None, report: &console::say }, &fleets, &sets, self.yes);
        cluster.require(ending, diagnostics).map(Output::from)
    }
}
