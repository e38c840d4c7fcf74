use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Output};

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(runner-fleet completions bash)")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Output {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "runner-fleet", &mut script);
        String::from_utf8_lossy(&script).into_owned().into()
    }
}
