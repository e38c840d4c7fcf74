use crate::api::CHILD_KINDS;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A label for the listener pod, or in `resourceMeta`, has a key that the set has too. The controller copies the
    /// set's labels over those of its children, so the set's value wins.
    ///
    /// ```yaml
    /// labels: {team: platform}
    /// defaults:
    ///   listener: {pod: {labels: {team: ops}}}
    /// ```
    "label-not-applied", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let meta = runner.fields().resource_meta();
    let children =
        CHILD_KINDS.iter().filter(|(kind, _)| !kind.ends_with("Secret")).map(|(kind, _)| &meta[kind]["labels"]);
    for (name, value) in
        children.chain([&runner.fields().listener().pod().0["labels"]]).flat_map(|labels| labels.entries())
    {
        let on_set = meta["autoscalingRunnerSet"]["labels"].get(name).or(runner.labels.get(name));
        if on_set.is_some_and(|on_set| on_set != value) {
            report.at(
                &value.origin,
                format!("the controller overwrites `{name}` with the set's value"),
                "use a key that the set does not have",
            );
        }
    }
}
