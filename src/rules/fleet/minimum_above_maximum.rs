use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// `minRunners`, or that of a schedule's window, is above `maxRunners`. The listener refuses to start.
    ///
    /// ```yaml
    /// defaults: {minRunners: 5, maxRunners: 2}
    /// ```
    "minimum-above-maximum", Fixed, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(max) = runner.settings.max_runners else { return };
    for holder in [&runner.tree].into_iter().chain(runner.tree["schedule"]["windows"].values()) {
        if let Some(min) = holder["minRunners"].as_int().filter(|min| *min > max.into()) {
            let help = format!("lower it, or raise the maximum at {}", runner.tree["maxRunners"].origin.path());
            report.at(
                &holder["minRunners"].origin,
                format!("`minRunners` is {min}, above `maxRunners`, which is {max}"),
                help,
            );
        }
    }
}
