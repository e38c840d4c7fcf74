use crate::arc;
use crate::resolve::{GITHUB, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner's image is a version that GitHub no longer gives jobs to. ARC turns self-updating off, and GitHub
    /// allows 30 days after a newer release, so every pinned runner expires. Only `check` reports this, by its
    /// `--date`. Past the releases that this tool knows of, it allows 90 days for each.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {image: "ghcr.io/actions/actions-runner:2.311.0"}}}
    /// ```
    "expired-runner-image", Warn, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    // GitHub Enterprise Server has its own minimum.
    if !set.url.starts_with(&format!("{GITHUB}/")) {
        return;
    }
    let Some(container) = set.container() else { return };
    let expiry = container.image().and_then(arc::runner_expiry);
    if let Some(expiry) = expiry.filter(|expiry| platform.today.is_some_and(|today| today > expiry.day)) {
        let help = "write the newest version, and have a bot keep it so: a pinned runner expires 30 days after the \
            next release";
        let expired = if expiry.is_estimate { "has probably expired" } else { "expired" };
        report.at(
            &container.fields().image().origin,
            format!("GitHub refuses a runner this old: it {expired} by {}", expiry.day),
            help,
        );
    }
}
