use clap::error::ErrorKind;
use clap::{Args, CommandFactory};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::inspect;
use runner_fleet_local::input::Wanted;

use super::load::{self, Reading};
use super::{Cli, Output};

/// Print each final value of a runner, and the layer and variables that set it
#[derive(Args)]
#[command(override_usage = "runner-fleet explain [OPTIONS] <PATH> [TEAM_PATH]... <RUNNER> [FIELD]")]
#[command(after_help = "Examples:
  runner-fleet explain fleet.yaml web-build
  runner-fleet explain fleet.yaml teams/ acme/web/build containers.runner.resources --env staging")]
pub(super) struct Explain {
    /// A file, a folder, or -; any paths of team files; the runner's object name, key, scope/key or runs-on name; and,
    /// to see only that, a field written as in `unset`
    #[arg(required = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Explain {
    /// Answers for a fleet that breaks a rule too, since that is when one asks where a value came from.
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        // The last one is never a path, though a runner may share its name with a team's folder.
        let (paths, _) = load::split_paths(&self.arguments[..self.arguments.len() - 1]);
        let (runner, field) = match &self.arguments[paths.len()..] {
            [runner] if !paths.is_empty() => (runner, None),
            [runner, field] => (runner, Some(field.as_str())),
            _ => Cli::command()
                .error(ErrorKind::WrongNumberOfValues, "after the paths, give a runner and at most one field")
                .exit(),
        };
        let fleets = self.reading.load(&paths, Wanted::Fleets, diagnostics).fleets(diagnostics)?;
        if fleets.is_empty() {
            diagnostics.all_clear()?;
        }
        diagnostics.require(inspect::explain(&fleets, runner, field)).map(Output::from)
    }
}
