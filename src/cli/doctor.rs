use std::path::PathBuf;

use clap::Args;

use super::connection::Connection;
use super::{Output, console, load};
use crate::cluster::Executor;
use crate::cluster::doctor::{self, Repairs};
use crate::diagnostic::{Diagnostics, Reported};

/// Find what is wrong with ARC in a cluster, with the cause and cure of each finding
///
/// Exits with 1 if a finding other than at-maximum is left. Changes nothing without --fix.
#[derive(Args)]
#[command(after_help = "Examples:\n  runner-fleet doctor\n  runner-fleet doctor fleet.yaml --context ci --fix")]
pub(super) struct Doctor {
    /// A fleet and its teams: read only their namespaces, and compare its version with the cluster's
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    environment: load::Environment,
    /// Make the safe repairs
    #[arg(long)]
    fix: bool,
    /// Also strip ARC's finalizers where no controller is left to; scale sets may then remain at GitHub
    #[arg(long, requires = "fix")]
    force: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Doctor {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let fleets = load::rendered(&self.paths, &self.environment, diagnostics)?.fleets;
        let repairs = match (self.fix, self.force) {
            (false, _) => Repairs::None,
            (true, false) => Repairs::Safe,
            (true, true) => Repairs::Forced,
        };
        let cluster = self.connection.open(diagnostics)?;
        let report = &|repair: &str| console::say(&format!("fixed: {repair}"));
        let findings = doctor::run(&Executor { cluster: &cluster, deadline: None, report }, &fleets, repairs);
        let findings = cluster.require(findings, diagnostics)?;
        let text: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
        Ok(Output {
            text: format!("{text}{}\n", console::plural(findings.len(), "finding")),
            passed: !findings.iter().any(|finding| finding.is_fault),
        })
    }
}
