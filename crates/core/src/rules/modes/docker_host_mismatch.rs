use crate::resolve::{Daemon, Set};
use crate::rules::{Platform, Report, rule};
use crate::yaml::Node;

rule! {
    /// The runner looks for Docker where the `dind` container does not listen. It waits two minutes, and then takes jobs
    /// that have no Docker.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: dind
    ///   containers: {runner: {env: {DOCKER_HOST: "unix:///run/docker/docker.sock"}}}
    /// ```
    "docker-host-mismatch", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some((client, daemon)) = set.container().zip(set.daemon()) else { return };
    let (wanted, words) = (client.variable("DOCKER_HOST").value(), daemon.fields().words().collect::<Vec<_>>());
    // A script may start the daemon in any way.
    if words.first() != Some(&"dockerd") || wanted.text().contains('$') {
        return;
    }
    let after_flag = words.windows(2).filter(|pair| matches!(pair[0], "-H" | "--host")).map(|pair| pair[1]);
    let in_flag = words.iter().filter_map(|word| word.strip_prefix("--host=").or(word.strip_prefix("-H=")));
    let in_file = set.fields().dind().daemon()["hosts"].items().iter().map(Node::text);
    let hosts: Vec<_> = in_flag.chain(after_flag).chain(in_file).collect();
    let serves = |host: &&str| match (wanted.text().split_once("://"), host.split_once("://")) {
        _ if host.contains('$') => true,
        (Some(("unix", path)), Some(("unix", own))) => {
            client.on_volume(path).is_some_and(|file| Some(file) == daemon.on_volume(own))
        }
        (Some(("tcp", address)), Some(("tcp", own))) => address.rsplit(':').next() == own.rsplit(':').next(),
        _ => false,
    };
    if Daemon::is_in_pod(wanted) && !hosts.is_empty() && !hosts.iter().any(serves) {
        let help = format!(
            "the daemon listens at {}; remove `DOCKER_HOST`, or change both and mount the socket's folder in both",
            hosts.join(", ")
        );
        report.at(
            wanted.origin.or(&daemon.fields().args().origin),
            "no Docker daemon listens where the runner looks",
            help,
        );
    }
}
