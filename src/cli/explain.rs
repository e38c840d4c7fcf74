use std::path::PathBuf;

use clap::Args;

use super::{Output, load};
use crate::diagnostic::{Diagnostics, Reported};
use crate::input::Wanted;
use crate::{inspect, pipeline};

/// Print each final value of a runner, and the layer that set it
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet explain fleet.yaml web-build
  runner-fleet explain fleet.yaml acme/web/build containers.runner.resources")]
pub(super) struct Explain {
    /// A file, a folder, or - for standard input
    path: PathBuf,
    /// The object's name, the runner's key or scope/key, or its runs-on name
    runner: String,
    /// Only this field, written as in `unset`
    field: Option<String>,
}

impl Explain {
    /// Answers for a fleet that breaks a rule too, since that is when one asks where a value came from.
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let fleets = pipeline::check(
            &load::input(&[self.path], Wanted::Fleets, diagnostics).fleets,
            &Default::default(),
            diagnostics,
        )?;
        if fleets.is_empty() {
            diagnostics.all_clear()?;
        }
        diagnostics.require(inspect::explain(&fleets, &self.runner, self.field.as_deref())).map(Output::from)
    }
}
