use crate::arc::{CONTROLLER_IMAGE, HOOK_TEMPLATE_VARIABLE, LISTENER_CONTAINER};
use crate::resolve::{Container, Pod, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A setting names a file that is neither in the image nor on a volume: the vault's certificate, which the
    /// controller and the listener both read, or a script, certificate or job template of the runner's.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {env: {ACTIONS_RUNNER_HOOK_JOB_STARTED: /hooks/started.sh}}}}
    /// ```
    "unmounted-file", Error, Set
}

const VARIABLES: [&str; 4] = [
    HOOK_TEMPLATE_VARIABLE,
    "ACTIONS_RUNNER_HOOK_JOB_COMPLETED",
    "ACTIONS_RUNNER_HOOK_JOB_STARTED",
    "NODE_EXTRA_CA_CERTS",
];
/// The image has its own certificates here.
const SYSTEM_STORES: [&str; 2] = ["/etc/ssl/", "/usr/lib/ssl/"];

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    check_vault(platform, set, report);
    // Another image may hold the file, and another command or a hook may write it.
    let is_plain = |runner: &&Container| {
        runner.has_githubs_image() && runner.start_script().is_some() && !runner.fields().lifecycle().has("postStart")
    };
    let Some(container) = set.container().filter(is_plain) else { return };
    for path in VARIABLES.map(|name| container.variable(name).value()) {
        let text = path.text();
        let is_own =
            text.starts_with('/') && !text.contains('$') && !SYSTEM_STORES.iter().any(|store| text.starts_with(store));
        if is_own && container.mount_at(text).is_none() {
            let help = "mount a ConfigMap there with `volumes` and `volumeMounts`, or build it into your own image";
            report.at(&path.origin, "GitHub's image has no such file, and no volume is mounted there", help);
        }
    }
}

fn check_vault(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let path = &set.fields().vault()["azureKeyVault"]["certificatePath"];
    if path.is_null() || !platform.controller_image.starts_with(CONTROLLER_IMAGE) {
        return;
    }
    let mounts = |container: &Container| container.mount_at(path.text()).is_some();
    if !set.listener.container(LISTENER_CONTAINER).is_some_and(mounts) {
        let help = "mount it with `listener.volumes` and `listener.containers.listener.volumeMounts`";
        report.at(&path.origin, "the listener reads this file, and has no volume there", help);
    }
    if platform.controller.is_some_and(|pod: &Pod| !pod.containers.iter().any(mounts)) {
        let help = "mount it with `controller.volumes` and `controller.containers.manager.volumeMounts`";
        report.at(&path.origin, "the controller reads this file, and has no volume there", help);
    }
}
