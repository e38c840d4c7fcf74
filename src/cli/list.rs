use clap::Args;

use super::load::Fleets;
use super::{Format, Output};
use crate::diagnostic::{Diagnostics, Reported};
use crate::inspect::Listing;

/// Print a table of the runners, with the CPU, memory and GPUs that they take at full scale
#[derive(Args)]
#[command(
    after_help = "Examples:\n  runner-fleet list fleet.yaml\n  runner-fleet list fleet/ --env production --format json"
)]
pub(super) struct List {
    #[command(flatten)]
    fleets: Fleets,
    /// JSON adds the amounts for one runner and at idle
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl List {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let fleets = self.fleets.render(diagnostics)?.fleets;
        let listing = Listing::of(&fleets);
        Ok(Output::from(match self.format {
            Format::Text => listing.table(),
            Format::Json => format!("{:#}\n", listing.json()),
        }))
    }
}
