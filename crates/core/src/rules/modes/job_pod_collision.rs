use super::job_pod_name::{help, random_kept};
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// Before ARC 0.15, a kubernetes-mode set's name has 40 characters or more. All its job pods get one name, so only
    /// one job can run at a time and the others fail.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, name: a-name-that-leaves-no-room-for-any-suffix}
    /// ```
    "job-pod-collision", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    if random_kept(platform, set) == Some(0) {
        report.at(
            &set.fields().name().origin,
            format!("the job pods of `{}` all get the same name", set.name),
            help(platform),
        );
    }
}
