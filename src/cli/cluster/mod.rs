//! The commands that talk to a cluster.

mod agent;
mod apply;
pub(super) mod connection;
mod doctor;
mod restart;
mod status;
pub(super) mod target;
mod teardown;

use clap::Subcommand;
use runner_fleet_core::diagnostic::{Diagnostics, Reported};

use super::Output;

#[derive(Subcommand)]
pub(super) enum Command {
    Apply(apply::Apply),
    Status(status::Status),
    Restart(restart::Restart),
    Doctor(doctor::Doctor),
    Teardown(teardown::Teardown),
    Agent(agent::Agent),
}

impl Command {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        match self {
            Self::Apply(command) => command.run(diagnostics),
            Self::Status(command) => command.run(diagnostics),
            Self::Restart(command) => command.run(diagnostics),
            Self::Doctor(command) => command.run(diagnostics),
            Self::Teardown(command) => command.run(diagnostics),
            Self::Agent(command) => command.run(diagnostics),
        }
    }
}
