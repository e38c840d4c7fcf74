use clap::Args;
use runner_fleet_core::{rules, schema};

use super::Output;

/// Print the JSON Schema of a RunnerFleet, for editors
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet schema > runnerfleet.schema.json")]
pub(super) struct Schema;

impl Schema {
    pub(super) fn run(self) -> Output {
        format!("{:#}\n", schema::json_schema(rules::configurable())).into()
    }
}
