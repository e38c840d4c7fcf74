use clap::Args;

use super::Output;
use crate::{api, rules};

/// Print the JSON Schema of a RunnerFleet, for editors
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet schema > runnerfleet.schema.json")]
pub(super) struct Schema;

impl Schema {
    pub(super) fn run(self) -> Output {
        format!("{:#}\n", api::json_schema(rules::configurable())).into()
    }
}
