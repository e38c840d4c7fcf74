use crate::diagnostic::suggest;
use crate::resolve::{Pod, PodRole};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container mounts a volume that its pod lacks. The CRD accepts that, and every pod is then refused.
    ///
    /// ```yaml
    /// defaults:
    ///   containers:
    ///     runner: {volumeMounts: {/cache: cache}}
    /// ```
    "mount-without-volume", Fixed, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let added_later: &[&str] = match pod.role {
        PodRole::Listener => &["listener-config"],
        PodRole::Job => &["work", "externals", "github"],
        PodRole::Runner | PodRole::Controller | PodRole::Agent | PodRole::Own => &[],
    };
    let mounts = pod
        .all_containers()
        .flat_map(|container| container.fields().mounts().values().chain(container.fields().volume_devices().items()));
    for mount in mounts {
        let name = mount["name"].text();
        if !pod.volumes.has(name) && !added_later.contains(&name) {
            let help = suggest(
                name,
                pod.volumes.keys(),
                &format!("declare it beside `containers`: `volumes: {{{name}: {{emptyDir: {{}}}}}}`"),
            );
            report.at(&mount.origin, format!("the {} pod has no volume `{name}`", pod.role.as_str()), help);
        }
    }
}
