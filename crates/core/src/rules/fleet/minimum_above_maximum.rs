use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// `minRunners`, or that of a schedule's window, is above `maxRunners`. The listener refuses to start.
    ///
    /// ```yaml
    /// defaults: {minRunners: 5, maxRunners: 2}
    /// ```
    "minimum-above-maximum", Fixed, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(max) = set.fields().max_runners().as_int() else { return };
    let scheduled = set.fields().schedule()["windows"].values().map(|window| &window["minRunners"]);
    for minimum in scheduled.chain([set.fields().min_runners()]) {
        if let Some(min) = minimum.as_int().filter(|min| *min > max) {
            let help = format!("lower it, or raise the maximum at {}", set.fields().max_runners().origin.path());
            report.at(&minimum.origin, format!("`minRunners` is {min}, above `maxRunners`, which is {max}"), help);
        }
    }
}
