use clap::Args;
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::inspect::Listing;

use super::load::{Fleets, require_team};
use super::{Format, Output};

/// Print a table of the runners, with what they take at full scale, and their groups, images, accounts and privileges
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
    /// Show the minimums that are due at this time, such as 2027-01-04T09:00:00+01:00 [default: the highest]
    #[arg(long, value_name = "TIME", value_parser = super::time)]
    at: Option<jiff::Timestamp>,
    /// Only the runners of this team
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
}

impl List {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let fleets = self.fleets.render(diagnostics)?.fleets;
        let team = self.team.as_deref();
        require_team(team, fleets.iter().flat_map(|fleet| fleet.written().teams().keys()), diagnostics)?;
        let listing = Listing::of(&fleets, team, self.at);
        Ok(Output::from(match self.format {
            Format::Text => listing.table(),
            Format::Json => format!("{:#}\n", listing.json()),
        }))
    }
}
