use std::collections::HashMap;

use crate::resolve::Runner;
use crate::rules::{Report, rule};

rule! {
    /// Two sets have one name in one namespace, so one would overwrite the other.
    ///
    /// ```yaml
    /// repositories:
    ///   other/web: {runners: {small: {}}}
    /// ```
    "name-clash", Fixed, Runners
}

fn check(runners: &[&Runner], report: &mut Report<'_>) {
    let mut seen = HashMap::with_capacity(runners.len());
    for runner in runners {
        if let Some(first) = seen.insert((&runner.namespace, &runner.name), runner) {
            let message = format!(
                "`{}` and `{}` are both the set {}/{}",
                first.title(),
                runner.title(),
                runner.namespace,
                runner.name
            );
            report.at(
                &runner.origin,
                message,
                format!("give one a `name` or `namespace` of its own; the other is at {}", first.origin),
            );
        }
    }
}
