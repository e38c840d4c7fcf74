use std::collections::BTreeSet;

use clap::Args;
use runner_fleet_cluster::restart;
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::{arc, inspect};

use super::connection::{Connection, Timeout, show};
use super::target;
use crate::cli::{Output, console, load};

/// Replace listeners and idle runners, and no busy one: what a rotated Secret takes
///
/// Without --yes it only prints what it would replace. With it, it waits until each set has a working listener again.
#[derive(Args)]
#[command(override_usage = "runner-fleet restart [OPTIONS] <PATH> [TEAM_PATH]... [RUNNER]...")]
#[command(
    after_help = "Examples:\n  runner-fleet restart fleet.yaml --yes\n  runner-fleet restart fleet.yaml web-small --yes"
)]
pub struct Restart {
    /// A file, a folder, or -; any paths of team files; and runners, named as for `explain` [default: all]
    #[arg(required = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    reading: load::Reading,
    /// Do it
    #[arg(long)]
    yes: bool,
    /// Do not check first that the sets have their Secrets, and that their pods would be admitted
    #[arg(long)]
    skip_preflight: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    connection: Connection,
}

impl Restart {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let (paths, named) = load::split_paths(&self.arguments);
        let desired = target::selected(&paths, &self.reading, diagnostics)?;
        let set_of = |name: &String| {
            inspect::find(&desired.fleets, name).map(|(_, runner)| arc::SET.id(&runner.namespace, &runner.name))
        };
        let mut sets: BTreeSet<_> = diagnostics.require(named.iter().map(set_of).collect())?;
        // A word that is both a team's folder and a runner means the runner: the other reading would restart all.
        for word in self.arguments.iter().take(paths.len()).skip(1) {
            if let Ok(set) = set_of(word) {
                console::say(&format!("note: `{word}` is taken for the runner; for the folder, write `./{word}`"));
                sets.insert(set);
            }
        }
        if sets.is_empty() {
            sets.extend(desired.sets().map(|set| set.id.clone()));
        }
        let options = restart::Options { is_confirmed: self.yes, skips_preflight: self.skip_preflight };
        let ending = self
            .connection
            .with(Some(&self.timeout), diagnostics, |cluster| restart::run(cluster, &desired, &sets, options, &show));
        ending.map(Output::from)
    }
}
