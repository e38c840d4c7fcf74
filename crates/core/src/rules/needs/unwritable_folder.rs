use std::path::Path;

use crate::arc::RUNNER_HOME;
use crate::resolve::{Container, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::Volume;

rule! {
    /// The runner is to write in a folder that may be root's: a claim without `fsGroup`, a `hostPath` that the node makes,
    /// or a tool cache outside its home and its volumes. Whether it is depends on the storage, or on what a job does first.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {env: {RUNNER_TOOL_CACHE: /opt/hostedtoolcache}}}}
    /// ```
    "unwritable-folder", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let is_plain = |runner: &&Container| runner.start_script().is_some() && set.pod.user_of(runner).as_int() != Some(0);
    let Some(container) = set.container().filter(is_plain) else { return };
    for mount in container.mounts().filter(|mount| !mount.read_only().is_true()) {
        let (volume, path) = (Volume(&set.pod.volumes[mount.volume().text()]), mount.path().text());
        // An init container may hand the volume over.
        let mut of_inits = set.pod.init_containers.iter().filter(|init| !init.is_sidecar()).flat_map(Container::mounts);
        let help = match volume.host_path()["type"].text() {
            _ if of_inits.any(|other| other.volume() == mount.volume()) => continue,
            "DirectoryOrCreate" => "have an init container that runs as root give it to user 1001",
            _ if volume.is_claim_to_write() && set.pod.spec().security().fs_group().is_null() => {
                "write `pod.securityContext.fsGroup: 1001`, or have an init container give it to that user"
            }
            _ => continue,
        };
        report.at(&mount.0.origin, format!("the runner may not be allowed to write in {path}"), help);
    }
    for folder in ["RUNNER_TOOL_CACHE", "AGENT_TOOLSDIRECTORY"].map(|name| container.variable(name).value()) {
        let is_open = [RUNNER_HOME, "/tmp", "/var/tmp"].iter().any(|open| Path::new(folder.text()).starts_with(open));
        if container.has_githubs_image()
            && folder.text().starts_with('/')
            && !is_open
            && container.mount_at(folder.text()).is_none()
        {
            let help = format!("mount a volume there, or choose a folder in {RUNNER_HOME}");
            report.at(&folder.origin, "in GitHub's image only root may make this folder", help);
        }
    }
}
