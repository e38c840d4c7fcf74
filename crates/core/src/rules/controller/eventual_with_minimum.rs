use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// With `updateStrategy: eventual`, the controller makes a listener only while its set has no runner. A minimum
    /// keeps an idle runner, so a listener that is replaced never comes back. `apply`, `restart` and `doctor --fix`
    /// repair that; other tools do not.
    ///
    /// ```yaml
    /// controller: {install: true, flags: {updateStrategy: eventual}}
    /// defaults: {minRunners: 1}
    /// ```
    "eventual-with-minimum", Error, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let strategy = fleet.written().controller().flags().update_strategy();
    if strategy.text() == "eventual" && runner.settings.min_runners.is_some_and(|least| least > 0) {
        let message = "with `eventual`, a set that has idle runners does not get a replaced listener back";
        report.at(&strategy.origin, message, "remove it, or write `minRunners: 0`");
    }
}
