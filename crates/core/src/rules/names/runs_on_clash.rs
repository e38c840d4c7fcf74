use std::collections::HashMap;

use crate::resolve::{Runner, Set};
use crate::rules::{Manifests, Report, rule};

rule! {
    /// Two sets have one `runsOn` in one scope and group, whatever the case. Both would adopt one scale set at GitHub,
    /// and deleting either would delete it for both.
    ///
    /// ```yaml
    /// repositories:
    ///   acme/web: {runners: {tiny: {runsOn: Small}}}
    /// ```
    "runs-on-clash", Fixed, Runners and Manifests
}

fn check(runners: &[&Runner], report: &mut Report<'_>) {
    judge(runners.iter().map(|runner| (&runner.set, *runner)), Runner::title, report);
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    judge(manifests.sets.iter().map(|(set, _)| (set, set)), |set| set.name.clone(), report);
}

/// Each set comes with what gives it its `title` in a message.
fn judge<'a, T: 'a>(sets: impl Iterator<Item = (&'a Set, &'a T)>, title: fn(&T) -> String, report: &mut Report<'_>) {
    let mut seen = HashMap::with_capacity(sets.size_hint().0);
    for (set, holder) in sets {
        if let Some((first, first_holder)) = seen.insert(set.scale_set(), (set, holder)) {
            let message = format!(
                "`{}` and `{}` both have `runs-on: {}` in one scope and group",
                title(first_holder),
                title(holder),
                set.runs_on
            );
            report.at(&set.origin, message, format!("give one another `runsOn`; the other is at {}", first.origin));
        }
    }
}
