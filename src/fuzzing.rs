//! For the fuzzers: what otherwise only a command reaches.

use crate::diagnostic::Diagnostics;
use crate::inspect::workflows::{Runners, Tally};
use crate::{Outcome, input};

/// What `check --workflows` finds in `workflow`, given the manifests of some sets.
pub fn check_workflow(sets: &str, workflow: &[u8]) -> Outcome {
    let (mut runners, mut diagnostics) = (Runners::default(), Diagnostics::default());
    input::documents_in("sets", sets.as_bytes(), &mut diagnostics).iter().flatten().for_each(|set| runners.add(set));
    let mut tally = Tally::default();
    for workflow in input::documents_in("workflow", workflow, &mut diagnostics).unwrap_or_default() {
        runners.check(&workflow, &mut tally);
    }
    diagnostics.extend(runners.findings(&tally));
    Outcome::new(String::new(), &diagnostics)
}
