//! Checks on a complete [`Fleet`], and on rendered manifests: one file a rule, and one folder a subject.

mod platform;
mod rendered;
mod rule;
mod run;
mod sites;
mod syntax;

mod admission;

mod access;
mod controller;
mod fleet;
mod manifests;
mod modes;
mod names;
mod needs;
mod pods;

pub use admission::refusals_of_pods;
pub use fleet::WORKFLOW;
pub use names::{BuildsSoFar, ScaleSetsSoFar, reserved_annotation, reserved_label};
use platform::Platform;
pub use rendered::Manifests;
pub use rule::{Level, Rule};
use rule::{Report, rule};
pub use run::check_manifests;

use crate::diagnostic::{Diagnostics, kind, suggest};
use crate::resolve::Fleet;

pub const SUBJECTS: [(&str, &[Rule]); 8] = [
    ("Runners, teams and objects", fleet::RULES),
    ("Names, labels and URLs", names::RULES),
    ("Pods", pods::RULES),
    ("What a runner needs", needs::RULES),
    ("Container modes", modes::RULES),
    ("Accounts and credentials", access::RULES),
    ("The controller and listeners", controller::RULES),
    ("Rendered manifests", manifests::RULES),
];

fn all() -> impl Iterator<Item = &'static Rule> {
    SUBJECTS.into_iter().flat_map(|(_, rules)| rules)
}

/// The rules whose level `checks` can set.
pub fn configurable() -> impl Iterator<Item = &'static str> {
    all().filter(|rule| rule.level != Level::Fixed).map(|rule| rule.name)
}

pub fn check(fleets: &[Fleet], diagnostics: &mut Diagnostics) {
    for (name, level) in fleets.iter().flat_map(|fleet| fleet.written().checks().entries()) {
        let is_fixed = all().any(|rule| rule.name == name) || kind::ALL.iter().any(|(kind, _)| kind.name == name);
        let (message, help) = match configurable().any(|rule| rule == name) {
            true => continue,
            false if is_fixed => {
                (format!("the level of `{name}` is fixed"), "remove this line: no working objects would result".into())
            }
            false => (
                format!("there is no rule `{name}`"),
                suggest(
                    name,
                    configurable(),
                    "findings show their rule's name in brackets; remove the line of a rule that the changelog says is gone",
                ),
            ),
        };
        diagnostics.push(kind::INVALID_CHECK.at(&level.origin, message, help));
    }
    run::on_fleets(fleets, Rule::severity, diagnostics);
}

/// The findings of the rules that are off until a fleet turns them on, and that `check` mentions.
pub fn advise(fleets: &[Fleet], diagnostics: &mut Diagnostics) {
    run::on_fleets(fleets, Rule::note, diagnostics);
}
