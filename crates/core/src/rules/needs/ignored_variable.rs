use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A variable has no effect with GitHub's image. Jobs run as they would without it.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {env: {RUNNER_GRACEFUL_STOP_TIMEOUT: "3500"}}}}
    /// ```
    "ignored-variable", Warn, Set
}

const CACHE_SERVER: (&str, &str) = (
    "the runner overwrites it for each action, so caches go to GitHub",
    "use the image that your cache server provides",
);
const VARIABLES: [(&str, (&str, &str)); 3] = [
    ("ACTIONS_CACHE_URL", CACHE_SERVER),
    ("ACTIONS_RESULTS_URL", CACHE_SERVER),
    (
        "RUNNER_GRACEFUL_STOP_TIMEOUT",
        (
            "only legacy ARC's image read it",
            "remove it: the pod waits for its job for `pod.terminationGracePeriodSeconds`",
        ),
    ),
];

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    // Another command may patch the runner first.
    let Some(container) =
        set.container().filter(|runner| runner.has_githubs_image() && runner.start_script().is_some())
    else {
        return;
    };
    for (name, (why, help)) in VARIABLES.into_iter().filter(|(name, _)| container.variable(name).is_set()) {
        report.at(&container.variable(name).0.origin, format!("`{name}` has no effect: {why}"), help);
    }
}
