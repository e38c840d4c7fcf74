use crate::arc::legacy;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner has an image of legacy ARC. Those keep the runner in `/runnertmp`, and have no `/home/runner/run.sh`.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {image: "summerwind/actions-runner:ubuntu-22.04"}}}
    /// ```
    "legacy-image", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(container) = set.container() else { return };
    let is_legacy = legacy::is_runner_image(container.fields().image().text());
    // Another command may know where the runner is.
    if is_legacy && container.start_script().is_some_and(|script| script.starts_with("/home/runner/")) {
        let help = "remove it, or build your image from `ghcr.io/actions/actions-runner`";
        report.at(&container.fields().image().origin, "this image of legacy ARC cannot start in a scale set", help);
    }
}
