use std::path::PathBuf;

use clap::Args;

use super::{Output, load};
use crate::diagnostic::{Diagnostics, Reported};
use crate::inspect;

/// Say what ARC will do when NEW is applied over OLD
///
/// Exits with 1, and gives the safe steps, if that would destroy or strand a scale set at GitHub.
#[derive(Args)]
#[command(after_help = "Examples:
  git show HEAD:fleet.yaml | runner-fleet plan - fleet.yaml
  helm get manifest web -n arc-runners | runner-fleet plan - fleet.yaml")]
pub(super) struct Plan {
    /// What is applied now: fleets or manifests, Helm's too, in a file, a folder or -
    old: PathBuf,
    /// What is about to be
    new: PathBuf,
}

impl Plan {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let (old, new) = (load::manifests(&self.old, diagnostics), load::manifests(&self.new, diagnostics));
        let plan = inspect::plan(&old?, &new?);
        Ok(Output { text: plan.text, passed: plan.is_safe })
    }
}
