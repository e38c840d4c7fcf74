use std::collections::HashSet;

use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// No runner uses a declared Secret, so it is emitted nowhere.
    ///
    /// ```yaml
    /// secrets:
    ///   other: {stringData: {github_token: "${TOKEN}"}}
    /// ```
    "unused-secret", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let used: HashSet<_> = fleet.runners.iter().filter_map(|runner| runner.secret()).collect();
    for (name, secret) in fleet
        .written()
        .secrets()
        .entries()
        .filter(|(name, _)| !used.contains(name.as_str()) && !fleet.mentioned.contains(*name))
    {
        report.at(
            &secret.origin,
            format!("no runner uses the Secret `{name}`"),
            format!("write `githubConfigSecret: {name}`, or remove it"),
        );
    }
}
