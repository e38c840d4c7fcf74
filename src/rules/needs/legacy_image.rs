use crate::kubernetes::Image;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The runner has an image of legacy ARC. Those keep the runner in `/runnertmp`, and have no `/home/runner/run.sh`.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {image: "summerwind/actions-runner:ubuntu-22.04"}}}
    /// ```
    "legacy-image", Warn, Runner
}

const OWNERS: [&str; 2] = ["summerwind", "actions-runner-controller"];

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(container) = runner.container() else { return };
    let mut path = Image::new(container.fields().image().text()).name.rsplit('/');
    let is_legacy = path.next().is_some_and(|name| name.starts_with("actions-runner"))
        && path.next().is_some_and(|owner| OWNERS.contains(&owner));
    // Another command may know where the runner is.
    if is_legacy && container.start_script().is_some_and(|script| script.starts_with("/home/runner/")) {
        let help = "remove it, or build your image from `ghcr.io/actions/actions-runner`";
        report.at(&container.fields().image().origin, "this image of legacy ARC cannot start in a scale set", help);
    }
}
