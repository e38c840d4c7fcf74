use crate::resolve::{Pod, PodRole};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A policy: every container of every pod has requests and limits for CPU and memory. That includes dind and its
    /// init container, the listener, job pods, the controller and those in `objects`.
    ///
    /// ```yaml
    /// checks: {missing-resources: error}
    /// ```
    "missing-resources", Ignore, Pod
}

const WANTED: [(&str, &str); 4] =
    [("requests", "cpu"), ("requests", "memory"), ("limits", "cpu"), ("limits", "memory")];

fn check(platform: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let defaults = match pod.role {
        PodRole::Runner => "defaults",
        PodRole::Listener => "defaults.listener",
        PodRole::Job => "defaults.job",
        PodRole::Controller => "controller",
        PodRole::Own => "",
        // Its container has all of them.
        PodRole::Agent => return,
    };
    let for_all = if defaults.is_empty() {
        String::new()
    } else {
        format!(", or for all in `{defaults}.containerDefaults.resources`")
    };
    for container in pod.all_containers() {
        let missing = WANTED.iter().filter(|(kind, resource)| !container.fields().resources().0[kind].has(resource));
        let missing: Vec<_> = missing.map(|(kind, resource)| format!("{kind}.{resource}")).collect();
        if !missing.is_empty() {
            // A container that only the preset mentions is the same mistake in every runner: report it once.
            let origin = container.origin.or(&platform.stated_levels[RULE.name].origin);
            let message = format!(
                "the container `{}` of the {} pod lacks {}",
                container.name(),
                pod.role.as_str(),
                missing.join(", ")
            );
            report.at(origin, message, format!("set them in its `resources`{for_all}"));
        }
    }
}
