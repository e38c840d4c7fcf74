use std::path::Path;

use crate::arc::{HOOKS_VARIABLE, RUNNER_HOME};
use crate::resolve::{Container, Pod, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::{Mount, Volume};

rule! {
    /// The runner cannot use its own folder, `/home/runner`. It writes there as it starts, so a read-only file system
    /// stops it; and a volume that nothing fills hides its programs.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {securityContext: {readOnlyRootFilesystem: true}}}}
    /// ```
    "runner-home", Error, Set
}

const COPY: &str = "have an init container copy /home/runner into an `emptyDir`, and mount that there";

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some((container, script)) = set.container().and_then(|runner| Some((runner, runner.start_script()?))) else {
        return;
    };
    let Some(home) = Path::new(script).parent().and_then(Path::to_str).filter(|home| home.starts_with('/')) else {
        return;
    };
    let read_only = container.fields().security().read_only_root();
    if container.has_githubs_image() && home != RUNNER_HOME && container.mount_at(script).is_none() {
        let help = format!("write `command: [{RUNNER_HOME}/run.sh]`");
        return report.at(&container.fields().command().origin, "GitHub's image has no such script", help);
    }
    // In another image, a script of this name need not be the runner's.
    if home != RUNNER_HOME {
        return;
    }
    if read_only.is_true() && container.mount_at(home).is_none() {
        report.at(&read_only.origin, format!("the runner writes into {home}, and so cannot start"), COPY);
    }
    for mount in [home, &format!("{home}/_work")].into_iter().filter_map(|folder| container.mount_at(folder)) {
        if mount.read_only().is_true() {
            report.at(&mount.read_only().origin, "the runner has to write here", "remove `readOnly`");
        }
    }
    let (program, node) = (format!("{home}/bin/Runner.Listener"), format!("{home}/externals"));
    for path in [script, &program, &node, container.variable(HOOKS_VARIABLE).value().text()] {
        if let Some(mount) = container.mount_at(path).filter(|mount| stays_empty(&set.pod, container, *mount)) {
            let help = format!("mount it deeper, such as at {home}/_work; or {COPY}");
            report.at(&mount.0.origin, "this volume starts empty, and hides the runner's own files", help);
        }
    }
}

fn stays_empty(pod: &Pod, user: &Container, mount: Mount<'_>) -> bool {
    let volume = Volume(&pod.volumes[mount.volume().text()]);
    let others = pod.all_containers().filter(|other| other.name() != user.name());
    let is_filled = others.flat_map(Container::mounts).any(|other| other.volume() == mount.volume());
    let claim = volume.ephemeral().template().spec();
    let is_new_claim = volume.ephemeral().is_present() && claim.source().is_null() && claim.source_ref().is_null();
    (volume.empty_dir().is_present() || is_new_claim) && !is_filled
}
