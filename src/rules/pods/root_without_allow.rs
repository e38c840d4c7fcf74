use crate::resolve::{Fleet, RUNNER, Runner};
use crate::rules::{Report, rule};

rule! {
    /// GitHub's runner image runs as root. Its `run.sh` then exits at once, unless `RUNNER_ALLOW_RUNASROOT` is set.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {securityContext: {runAsUser: 0}}}}
    /// ```
    "root-without-allow", Warn, Runner
}

const VARIABLE: &str = "RUNNER_ALLOW_RUNASROOT";

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(container) = runner.pod.container(RUNNER) else { return };
    let user =
        container["securityContext"].get("runAsUser").unwrap_or(&runner.pod.fields["securityContext"]["runAsUser"]);
    // Another image, a script or a whole Secret may set it.
    let is_plain = container.image().is_some_and(|image| image.contains("actions/actions-runner"))
        && container["command"].items().first().is_some_and(|program| program.text().ends_with("run.sh"))
        && container["envFrom"].is_empty();
    let variable = &container["env"][VARIABLE];
    if user.as_int() == Some(0) && is_plain && variable["value"].text().is_empty() && !variable.has("valueFrom") {
        let help = format!("write `containers.runner.env.{VARIABLE}: \"1\"`, or run as the image's user, 1001");
        report.at(&user.origin, format!("as root, the runner exits unless it has {VARIABLE}"), help);
    }
}
