use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// GitHub's runner image runs as root. Its `run.sh` then exits at once, unless `RUNNER_ALLOW_RUNASROOT` is set.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {securityContext: {runAsUser: 0}}}}
    /// ```
    "root-without-allow", Warn, Set
}

const VARIABLE: &str = "RUNNER_ALLOW_RUNASROOT";

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(container) = set.container() else { return };
    let user = set.pod.user_of(container);
    // Another image, a script or a whole Secret may set it.
    let is_plain =
        container.has_githubs_image() && container.start_script().is_some() && container.fields().env_from().is_empty();
    if user.as_int() == Some(0) && is_plain && !container.variable(VARIABLE).is_set() {
        let help = format!("write `containers.runner.env.{VARIABLE}: \"1\"`, or run as the image's user, 1001");
        report.at(&user.origin, format!("as root, the runner exits unless it has {VARIABLE}"), help);
    }
}
