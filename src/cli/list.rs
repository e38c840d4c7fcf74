use std::path::PathBuf;

use clap::Args;

use super::{Output, load};
use crate::diagnostic::{Diagnostics, Reported};
use crate::inspect;

/// Print a table of the runners, with the CPU and memory that they take at full scale
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet list fleet.yaml")]
pub(super) struct List {
    /// A file, a folder, or - for standard input
    path: PathBuf,
}

impl List {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        Ok(inspect::list(&load::rendered(&[self.path], diagnostics)?.fleets).into())
    }
}
