use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A runner has a `schedule`, and the fleet has no `agent` to follow it.
    ///
    /// ```yaml
    /// defaults:
    ///   schedule: {timeZone: UTC, windows: {office: {days: [mon-fri], minRunners: 2}}}
    /// ```
    "schedule-without-agent", Fixed, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if runner.schedule.is_some() && fleet.agent.is_none() {
        let help = "add `agent: {image: ...}` to `spec`, with your build of runner-fleet's image";
        report.at(
            &runner.fields().schedule().origin,
            "nothing follows this schedule, since the fleet has no agent",
            help,
        );
    }
}
