use crate::arc::DEFAULT_GROUP;
use crate::resolve::{Scope, ScopeKind, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A repository's runner has a `runnerGroup` other than `Default`. Only organizations and enterprises have groups,
    /// so the controller cannot find it. A group from `defaults` is dropped for repositories instead.
    ///
    /// ```yaml
    /// repositories:
    ///   acme/web: {runnerGroup: shared}
    /// ```
    "repository-runner-group", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let group = set.fields().group();
    if !group.text().is_empty()
        && !group.text().eq_ignore_ascii_case(DEFAULT_GROUP)
        && Scope::parse(&set.url).is_some_and(|scope| scope.kind == ScopeKind::Repository)
    {
        report.at(
            &group.origin,
            "a repository has no runner groups",
            "remove it, or set it on the organization or in `defaults`",
        );
    }
}
