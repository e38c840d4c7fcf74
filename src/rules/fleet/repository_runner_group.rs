use crate::arc::DEFAULT_GROUP;
use crate::resolve::{Fleet, Runner, ScopeKind};
use crate::rules::{Report, rule};

rule! {
    /// A repository's runner has a `runnerGroup` other than `Default`. Only organizations and enterprises have groups,
    /// so the controller cannot find it. A group from `defaults` is dropped for repositories instead.
    ///
    /// ```yaml
    /// repositories:
    ///   acme/web: {runnerGroup: shared}
    /// ```
    "repository-runner-group", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let group = &runner.tree["runnerGroup"];
    if runner.scope.kind == ScopeKind::Repository
        && !group.text().is_empty()
        && !group.text().eq_ignore_ascii_case(DEFAULT_GROUP)
    {
        report.at(
            &group.origin,
            "a repository has no runner groups",
            "remove it, or set it on the organization or in `defaults`",
        );
    }
}
