use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A kubernetes-mode set's name has 36 to 39 characters or, from ARC 0.15, over 41. A job pod is named after the
    /// first 54 characters of its runner pod's name, which then hold only part of what makes that unique.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, name: a-name-that-is-just-a-little-too-long}
    /// ```
    "job-pod-name", Error, Set
}

const JOB_POD_PREFIX: usize = 54;
const RANDOM: usize = 5;

/// How many of the random characters in a runner pod's name its job pod keeps; `None` outside the kubernetes modes.
pub(super) fn random_kept(platform: &Platform<'_>, set: &Set) -> Option<usize> {
    let kept = JOB_POD_PREFIX.saturating_sub(set.name.len() + platform.version.runner_name_infix());
    set.mode().is_kubernetes().then_some(kept.min(RANDOM))
}

pub(super) fn help(platform: &Platform<'_>) -> String {
    let longest = JOB_POD_PREFIX - RANDOM - platform.version.runner_name_infix();
    format!("shorten `name` to {longest} characters; `runner-fleet plan` shows the safe steps for a live set")
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    if matches!(random_kept(platform, set), Some(1..RANDOM)) {
        report.at(
            &set.fields().name().origin,
            format!("the job pods of `{}` may get the same name", set.name),
            help(platform),
        );
    }
}
