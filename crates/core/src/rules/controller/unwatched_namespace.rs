use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A set is outside the one namespace that the controller watches. Nothing would ever act on it.
    ///
    /// ```yaml
    /// controller: {flags: {watchSingleNamespace: ci}}
    /// ```
    "unwatched-namespace", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    if let Some(watched) = platform.watched_namespace.as_str().filter(|watched| *watched != set.namespace) {
        let origin = set.fields().namespace().origin.or(&platform.watched_namespace.origin);
        let message = format!("runners are in {}, and the controller watches only {watched}", set.namespace);
        report.at(
            origin,
            message,
            format!("write `namespace: {watched}` in `defaults`, or remove `watchSingleNamespace`"),
        );
    }
}
