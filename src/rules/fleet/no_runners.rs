use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// A scope lists no runner, or the whole fleet makes nothing. A tool that prunes would delete what it made before.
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
    if fleet.runners.is_empty() && fleet.empty_scopes.is_empty() && !fleet.spec.controller.install {
        let help = "add `repositories: {owner/repo: {runners: {small: {}}}}`, or enable a runner";
        report.at(&fleet.written().origin, "the fleet has no runner and no controller", help);
    }
}
