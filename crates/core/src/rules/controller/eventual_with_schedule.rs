use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// Each change of a minimum replaces the listener. With `updateStrategy: eventual` the new one comes only when the
    /// set has no runner, so a schedule would stop the set's service.
    ///
    /// ```yaml
    /// controller: {install: true, flags: {updateStrategy: eventual}}
    /// agent: {image: registry.example.com/runner-fleet:0.2.0}
    /// defaults:
    ///   schedule: {timeZone: UTC, windows: {office: {days: [mon-fri], minRunners: 2}}}
    /// ```
    "eventual-with-schedule", Fixed, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let strategy = fleet.written().controller().flags().update_strategy();
    if strategy.text() == "eventual" && runner.schedule.is_some() {
        let message =
            "with `updateStrategy: eventual`, a set would lose its listener whenever its schedule changes its minimum";
        report.at(&strategy.origin, message, "remove it, or remove the `schedule`");
    }
}
