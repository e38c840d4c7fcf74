use std::collections::HashMap;

use crate::resolve::Runner;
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
    let mut seen = HashMap::with_capacity(runners.len());
    for runner in runners {
        let identity = runner.scale_set();
        if let Some(first) = seen.insert(identity, runner) {
            let message = format!(
                "`{}` and `{}` both have `runs-on: {}` in one scope and group",
                first.title(),
                runner.title(),
                runner.runs_on
            );
            report.at(&runner.origin, message, format!("give one another `runsOn`; the other is at {}", first.origin));
        }
    }
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    let mut seen = HashMap::new();
    for (set, _) in &manifests.sets {
        if let Some(first) = seen.insert(set.scale_set(), set) {
            let message = format!(
                "`{}` and `{}` both have `runs-on: {}` in one scope and group",
                first.name, set.name, set.runs_on
            );
            report.at(&set.origin, message, format!("give one another `runsOn`; the other is at {}", first.origin));
        }
    }
}
