use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// A scope lists no runner, or every runner of the fleet is switched off.
    ///
    /// ```yaml
    /// organizations: {acme: {}}
    /// ```
    "no-runners", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for scope in &fleet.empty_scopes {
        report.at(scope, "this scope has no runners", "add `runners: {small: {}}` here or in `defaults`");
    }
    if fleet.runners.is_empty()
        && fleet.lists_runners
        && fleet.empty_scopes.is_empty()
        && !fleet.spec.controller.install
    {
        report.at(&fleet.written().0.origin, "the fleet has no runner and no controller", "enable a runner");
    }
}
