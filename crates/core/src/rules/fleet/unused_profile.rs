use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// Nothing extends a profile, so what it says applies to no runner.
    ///
    /// ```yaml
    /// profiles:
    ///   large: {maxRunners: 2}
    /// ```
    "unused-profile", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for (name, profile) in fleet
        .written()
        .profiles()
        .entries()
        .filter(|(name, _)| !fleet.used_profiles.contains(*name) && !fleet.mentioned.contains(*name))
    {
        report.at(
            &profile.origin,
            format!("nothing extends the profile `{name}`"),
            format!("write `extends: [{name}]` on a runner, or remove it"),
        );
    }
}
