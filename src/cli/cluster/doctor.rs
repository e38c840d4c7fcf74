use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::deployed;
use runner_fleet_cluster::doctor::{self, Repairs};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};

use super::connection::{Connection, Timeout};
use super::target;
use crate::cli::{Output, console, load};

/// Find what is wrong with ARC in a cluster, with the cause and cure of each finding
///
/// Exits with 1 if a fault is left. Changes nothing without --fix.
#[derive(Args)]
#[command(after_help = "Examples:\n  runner-fleet doctor\n  runner-fleet doctor fleet.yaml --context ci --fix")]
pub struct Doctor {
    /// A fleet and its teams: read only their namespaces, and compare its version with the cluster's
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: load::Reading,
    /// Make the safe repairs
    #[arg(long)]
    fix: bool,
    /// Also strip ARC's finalizers where no controller is left to; scale sets may then remain at GitHub
    #[arg(long, requires = "fix")]
    force: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    connection: Connection,
}

impl Doctor {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let desired = target::selected_if_named(&self.paths, &self.reading, diagnostics)?;
        let repairs = match (self.fix, self.force) {
            (false, _) => Repairs::None,
            (true, false) => Repairs::Safe,
            (true, true) => Repairs::Forced,
        };
        let findings = self.connection.with(self.fix.then_some(&self.timeout), diagnostics, |cluster| {
            if deployed::has_legacy(cluster)? {
                console::say(
                    "note: the cluster also has legacy ARC, whose runners are not examined; `runner-fleet import --live` makes a fleet of them"
                );
            }
            doctor::run(cluster, desired.as_ref(), repairs)
        })?;
        let text: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
        Ok(Output {
            text: format!("{text}{}\n", console::plural(findings.len(), "finding")),
            passed: !findings.iter().any(|finding| finding.is_fault),
        })
    }
}
