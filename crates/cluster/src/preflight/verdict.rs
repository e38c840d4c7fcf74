//! A flaw is an error where it would break what works, and otherwise a warning.

use std::collections::{BTreeMap, BTreeSet};

use runner_fleet_core::diagnostic::{Diagnostic, Message};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::view::SetSpec;

use super::{Flaw, Part, Report};
use crate::wording::{refusal, some_of};

/// What a change replaces of a working set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stake {
    Listener,
    /// The listener and the idle runners, or the whole set.
    Everything,
}

#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<Diagnostic>,
    /// The warnings, which include what could not be checked.
    pub warnings: Vec<Message>,
    /// The Secrets that an object of the fleet has yet to make.
    pub awaited: BTreeSet<ObjectId>,
    /// Whether a working set would be replaced by one that needs one of those.
    pub must_wait: bool,
    /// The sets that cannot become ready.
    pub hopeless: BTreeSet<ObjectId>,
}

impl Verdict {
    pub(super) fn of(report: Report<'_>) -> Self {
        let mut verdict = Self {
            must_wait: report.awaited.iter().any(|(candidate, _)| candidate.replaces.is_some()),
            awaited: report.awaited.into_iter().map(|(_, secret)| secret).collect(),
            ..Self::default()
        };
        let mut grouped: BTreeMap<(Flaw, bool), BTreeSet<&ObjectId>> = BTreeMap::new();
        for (candidate, flaw) in report.flaws {
            let is_error = match (flaw.part, candidate.replaces) {
                (Part::Doubtful, _) | (_, None) => false,
                (Part::Runners, Some((_, stake))) => stake == Stake::Everything,
                (Part::Listener, Some(_)) => !flaw.is_old,
            };
            let needs_runners = SetSpec::of(candidate.tree).min_runners().as_int().is_some_and(|least| least > 0);
            if flaw.part == Part::Listener || flaw.part == Part::Runners && needs_runners {
                verdict.hopeless.insert(candidate.id.clone());
            }
            grouped.entry((flaw, is_error)).or_default().insert(candidate.id);
        }
        for ((Flaw { part, message, .. }, is_error), sets) in grouped {
            let sets = some_of(sets).unwrap_or_default();
            if is_error {
                let cause =
                    format!("preflight: {sets} would take the place of what works, and cannot: {}", message.text());
                verdict.errors.push(refusal(cause, format!("{}; or add `--skip-preflight`", message.help())));
            } else {
                let outlook = if part == Part::Doubtful { "may not" } else { "cannot" };
                verdict.warnings.push(message.after(format!("preflight: {sets} {outlook} work: ")));
            }
        }
        verdict.warnings.extend(report.unchecked.iter().map(|why| Message::note(format!("not checked: {why}"))));
        verdict
    }
}
