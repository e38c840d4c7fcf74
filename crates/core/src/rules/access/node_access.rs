use crate::api::ContainerMode;
use crate::resolve::{DIND, RUNNER, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::{PodFields, Volume};

rule! {
    /// Any workflow on this runner can take over its node, by the node's namespaces or files or by a privileged container.
    /// The dind modes' privileged daemon is the price of those modes, and is not reported.
    ///
    /// ```yaml
    /// checks: {node-access: warn}
    /// defaults: {pod: {hostPID: true}}
    /// ```
    "node-access", Advice, Set
}

const HELP: &str = "remove it, or keep this runner to trusted repositories and nodes of its own";
const SYSTEM_FOLDERS: [&str; 8] = ["", "/etc", "/proc", "/root", "/run", "/var", "/var/lib/kubelet", "/var/run"];

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    for pod in [&set.pod].into_iter().chain(&set.job) {
        let shared = PodFields(&pod.fields).host_namespaces().map(|(_, flag)| flag);
        let is_open = |path: &str| SYSTEM_FOLDERS.contains(&path.trim_end_matches('/')) || path.ends_with(".sock");
        let paths = pod
            .volumes
            .values()
            .map(|volume| Volume(volume).path_on_node())
            .filter(|path| path.as_str().is_some_and(is_open));
        // Whoever chooses a mode has chosen the privileges that it needs.
        let others = pod.all_containers().filter(|container| match set.mode() {
            ContainerMode::Dind => container.name() != DIND,
            ContainerMode::DindRootless => ![DIND, RUNNER].contains(&container.name()),
            _ => true,
        });
        let privileges = others.map(|container| container.fields().security().privileged());
        let flags = shared.chain(privileges.filter(|flag| flag.is_true()));
        for way in flags.chain(paths) {
            report.at(&way.origin, "with this, any workflow can take the node", HELP);
        }
    }
}
