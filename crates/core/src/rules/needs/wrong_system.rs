use crate::kubernetes::{LINUX_ONLY, OS_LABEL};
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A runner for Windows has GitHub's image, which is for Linux, or a field of a security context that only Linux has.
    /// The node ignores such a field, so that it restricts nothing, or fails the container.
    ///
    /// ```yaml
    /// defaults:
    ///   os: windows
    ///   containers: {runner: {image: "example.com/windows:1", securityContext: {runAsUser: 1001}}}
    /// ```
    "wrong-system", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (pod, selected) = (&set.pod, &set.pod.spec().node_selector()[OS_LABEL]);
    if set.fields().os().text() != "windows" && selected.text() != "windows" && !pod.is_for_windows() {
        return;
    }
    for container in pod.all_containers().filter(|container| container.has_githubs_image()) {
        let cause = container.fields().image().origin.or(&selected.origin);
        report.at(
            cause,
            "GitHub's image does not run on Windows",
            "write `os: windows`, and give the runner an image of your own",
        );
    }
    let contexts =
        pod.all_containers().map(|container| container.fields().security().0).chain([pod.spec().security().0]);
    // With `pod.os` Kubernetes refuses these itself, which `invalid-pod` reports.
    if !pod.is_for_windows() {
        for (field, value) in contexts.flat_map(|context| context.entries()) {
            let is_harmless = !value.is_true() && matches!(field.as_str(), "privileged" | "readOnlyRootFilesystem");
            if LINUX_ONLY.contains(&field.as_str()) && !value.is_empty() && !is_harmless {
                report.at(
                    &value.origin,
                    format!("Windows has no `{field}`"),
                    "remove it, or `unset` it for this runner",
                );
            }
        }
    }
}
