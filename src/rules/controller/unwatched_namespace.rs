use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A set is outside the one namespace that the controller watches. Nothing would ever act on it.
    ///
    /// ```yaml
    /// controller: {flags: {watchSingleNamespace: ci}}
    /// ```
    "unwatched-namespace", Error, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if let Some(watched) = fleet.watched_namespace().filter(|watched| *watched != runner.namespace) {
        let origin =
            runner.tree["namespace"].origin.or(&fleet.written()["controller"]["flags"]["watchSingleNamespace"].origin);
        let message = format!("runners are in {}, and the controller watches only {watched}", runner.namespace);
        report.at(
            origin,
            message,
            format!("write `namespace: {watched}` in `defaults`, or remove `watchSingleNamespace`"),
        );
    }
}
