use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// The fleet lists no runner, not even one that is switched off, and has no controller and no team. A file that was
    /// cut off looks like this, and a tool that prunes would delete all that it made before.
    ///
    /// ```yaml
    /// repositories: {acme/web: {runners: null}}
    /// ```
    "empty-fleet", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if !fleet.lists_runners && !fleet.spec.controller.install && fleet.written().teams().is_empty() {
        let help = "is the file cut off? Add `repositories: {owner/repo: {runners: {small: {}}}}`. To remove the last \
            runner, write `enabled: false` on it";
        report.at(&fleet.written().0.origin, "the fleet has no runner and no controller", help);
    }
}
