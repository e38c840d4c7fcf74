use crate::api::ContainerMode;
use crate::arc::WORK_DIRECTORY;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};
use crate::view::Volume;

rule! {
    /// Runners that run at once share Docker's data root, or their work folder. The second daemon fails on the lock or
    /// corrupts the store, and two jobs overwrite each other's checkout.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: dind
    ///   volumes: {layers: {persistentVolumeClaim: {claimName: layers}}}
    ///   containers: {dind: {volumeMounts: {/var/lib/docker: layers}}}
    /// ```
    "shared-folder", Error, Set
}

const CACHE: &str = "use an `emptyDir`, and cache images in a mirror: `dind.daemon.registry-mirrors`";
const WORK: &str = "use an `emptyDir` or an `ephemeral` volume";

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    if set.fields().max_runners().as_int().is_some_and(|most| most <= 1) {
        return;
    }

    let folders = [
        (set.daemon(), docker_root(set), "Docker's data", CACHE),
        (set.container(), WORK_DIRECTORY, "one work folder", WORK),
    ];
    for (container, folder, what, cure) in folders {
        let Some(mount) = container.and_then(|container| container.mount_at(folder)) else { continue };
        let volume = Volume(&set.pod.volumes[mount.volume().text()]);
        let is_kept_apart = !set.pod.spec().affinity().against_pods().required().is_empty();
        let is_shared = volume.claim().is_present()
            || volume.nfs().is_present()
            || volume.host_path().is_present() && !is_kept_apart;
        if is_shared && mount.sub_path_expression().is_null() {
            let help = format!("{cure}; or part it with `subPathExpr`, or write `maxRunners: 1`");
            report.at(
                mount.0.origin.or(&volume.0.origin),
                format!("runners that run at once would share {what}"),
                help,
            );
        }
    }
}

fn docker_root(set: &Set) -> &str {
    let arguments = set.daemon().into_iter().flat_map(|daemon| daemon.fields().args().items());
    let flag = arguments.filter_map(|word| word.text().strip_prefix("--data-root=")).next_back();
    flag.or(set.fields().dind().daemon()["data-root"].as_str()).unwrap_or(match set.mode() {
        ContainerMode::DindRootless => "/home/runner/.local/share/docker",
        _ => "/var/lib/docker",
    })
}
