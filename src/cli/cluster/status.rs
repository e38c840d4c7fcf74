use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::status;
use runner_fleet_core::diagnostic::{Diagnostics, Reported};

use super::connection::Connection;
use super::target;
use crate::cli::{Format, Output, load};

/// Show each set with its listener and runners, and why a job would stay queued
///
/// It only reads, and never a Secret's values. Exits with 1 if it could not see the sets; `doctor` is the command that fails on a
/// finding.
#[derive(Args)]
#[command(after_help = "Examples:\n  runner-fleet status\n  runner-fleet status fleet.yaml --format json")]
pub struct Status {
    /// A fleet and its teams, or manifests: show only their sets, which takes rights in their namespaces alone
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: load::Reading,
    /// A table and the findings, or the same as data
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

impl Status {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let desired = target::selected_if_named(&self.paths, &self.reading, diagnostics)?;
        let status = self.connection.with(None, diagnostics, |cluster| status::read(cluster, desired.as_ref()))?;
        Ok(Output::from(match self.format {
            Format::Text => status.text(),
            Format::Json => format!("{:#}\n", status.json()),
        }))
    }
}
