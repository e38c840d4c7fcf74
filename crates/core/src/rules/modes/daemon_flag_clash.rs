use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};
use crate::yaml::Node;

rule! {
    /// An option is both a key of daemon.json and a flag of the `dind` container. dockerd refuses to start.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: dind
    ///   dind: {daemon: {hosts: ["tcp://0.0.0.0:2375"]}}
    /// ```
    "daemon-flag-clash", Fixed, Set
}

/// Flags whose key in daemon.json is not their own name.
const KEYS: [(&str, &str); 15] = [
    ("-D", "debug"),
    ("-G", "group"),
    ("-H", "hosts"),
    ("-l", "log-level"),
    ("-s", "storage-driver"),
    ("--default-address-pool", "default-address-pools"),
    ("--default-network-opt", "default-network-opts"),
    ("--default-ulimit", "default-ulimits"),
    ("--exec-opt", "exec-opts"),
    ("--host", "hosts"),
    ("--insecure-registry", "insecure-registries"),
    ("--label", "labels"),
    ("--log-opt", "log-opts"),
    ("--registry-mirror", "registry-mirrors"),
    ("--storage-opt", "storage-opts"),
];

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(daemon) = set.daemon() else { return };
    let dind = set.fields().dind();
    for argument in daemon.fields().words() {
        let flag = argument.split('=').next().unwrap_or_default();
        let Some(key) = KEYS.iter().find(|(name, _)| *name == flag).map(|(_, key)| *key).or(flag.strip_prefix("--"))
        else {
            continue;
        };
        let from_mtu = if matches!(key, "mtu" | "default-network-opts") { dind.mtu() } else { Node::ABSENT };
        let setting = dind.daemon().get(key).unwrap_or(from_mtu);
        if setting.is_present() {
            let help = if key == "group" {
                "write `dind.groupID` instead"
            } else {
                "remove this, or write `containers.dind.args` without the flag"
            };
            report.at(&setting.origin, format!("`{key}` in daemon.json clashes with dockerd's flag `{flag}`"), help);
        }
    }
}
