use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// `minRunners` is above `maxRunners`. The listener refuses to start.
    ///
    /// ```yaml
    /// defaults: {minRunners: 5, maxRunners: 2}
    /// ```
    "minimum-above-maximum", Fixed, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if let Some((min, max)) =
        runner.settings.min_runners.zip(runner.settings.max_runners).filter(|(min, max)| min > max)
    {
        let help = format!("lower it, or raise the maximum at {}", runner.tree["maxRunners"].origin.path());
        report.at(
            &runner.tree["minRunners"].origin,
            format!("`minRunners` is {min}, above `maxRunners`, which is {max}"),
            help,
        );
    }
}
