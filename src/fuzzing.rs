//! For the fuzzers: what otherwise only a command reaches.

use runner_fleet_core::diagnostic::Diagnostics;
use runner_fleet_core::documents;
use runner_fleet_core::inspect::workflows::{Runners, Tally};

use crate::Outcome;

/// What `check --workflows` finds in `workflow`, given the manifests of some sets.
pub fn check_workflow(sets: &str, workflow: &[u8]) -> Outcome {
    let (mut runners, mut diagnostics) = (Runners::default(), Diagnostics::default());
    for set in documents::documents_in("sets", sets.as_bytes(), &mut diagnostics).iter().flatten() {
        runners.add(set);
    }
    let mut tally = Tally::default();
    for workflow in documents::documents_in("workflow", workflow, &mut diagnostics).unwrap_or_default() {
        runners.check(&workflow, &mut tally);
    }
    diagnostics.extend(runners.findings(&tally));
    Outcome::new(String::new(), &diagnostics)
}
