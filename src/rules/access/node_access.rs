use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// Any workflow on this runner can take over its node or the cluster: by the node's namespaces or files, or by an
    /// account that is `cluster-admin`. The dind modes' privileged daemon is the price of those modes, and is not
    /// reported.
    ///
    /// ```yaml
    /// checks: {node-access: warn}
    /// defaults: {pod: {hostPID: true}}
    /// ```
    "node-access", Advice, Runner
}

const HELP: &str = "remove it, or keep this runner to trusted repositories and nodes of its own";
const SYSTEM_FOLDERS: [&str; 8] = ["", "/etc", "/proc", "/root", "/run", "/var", "/var/lib/kubelet", "/var/run"];

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    for pod in [&runner.pod].into_iter().chain(&runner.job) {
        let shared = ["hostNetwork", "hostPID", "hostIPC"].map(|field| &pod.fields[field]);
        let is_open = |path: &str| SYSTEM_FOLDERS.contains(&path.trim_end_matches('/')) || path.ends_with(".sock");
        let paths = pod
            .volumes
            .values()
            .map(|volume| &volume["hostPath"]["path"])
            .filter(|path| path.as_str().is_some_and(is_open));
        let privileges = pod.all_containers().map(|container| &container["securityContext"]["privileged"]);
        let flags = shared.into_iter().chain(privileges).filter(|flag| flag.is_true() && !flag.origin.is_built_in());
        flags.chain(paths).for_each(|way| report.at(&way.origin, "with this, any workflow can take the node", HELP));
    }
    let roles = runner.declared_accounts.iter().flat_map(|account| account.tree["clusterRoles"].items());
    for role in roles.filter(|role| role.text() == "cluster-admin") {
        report.at(&role.origin, "with this, any workflow can take the namespace, and through a pod the cluster", HELP);
    }
}
