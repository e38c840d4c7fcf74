use crate::arc::RUNNER_USER;
use crate::resolve::{CERTIFICATE_VOLUME, Container, Pod, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::Tls;
use crate::yaml::Node;

rule! {
    /// With `githubServerTLS` the listener trusts the server, and the runner does not. GitHub's image takes a
    /// certificate up with `sudo update-ca-certificates`, which reads only `/usr/local/share/ca-certificates/*.crt`.
    /// Where `sudo` is not possible, the runner itself reads `/etc/ssl/certs`, and git needs `GIT_SSL_CAINFO`.
    ///
    /// ```yaml
    /// defaults:
    ///   githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}, runnerMountPath: /certs}
    /// ```
    "untrusted-server", Warn, Set
}

const UPDATED: &str = "/usr/local/share/ca-certificates";
const READ_DIRECTLY: &str = "/etc/ssl/certs";

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let tls = set.fields().server_tls();
    // Another image may hold the certificate.
    let Some(container) = set.container().filter(|runner| runner.has_githubs_image() && tls.is_present()) else {
        return;
    };
    let by_hand = |path: &str| {
        container
            .mounts()
            .any(|mount| mount.path().text().starts_with(path) && mount.volume().text() != CERTIFICATE_VOLUME)
    };
    let folder = Tls(tls).runner_mount_path();
    if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| container.variable(name).is_set())
        || by_hand(UPDATED)
        || by_hand("/etc/ssl")
        || folder.text().starts_with(READ_DIRECTLY)
        || container.start_script().is_none()
    {
        return;
    }
    let key = Tls(tls).certificate_from().config_map_key_ref().key();
    let message = "the runner will not trust the GitHub server";
    if let Some(obstacle) = obstacle_to_sudo(&set.pod, container) {
        let help = format!("write `runnerMountPath: {READ_DIRECTLY}`, and give git the file as `GIT_SSL_CAINFO`");
        let cause = obstacle.origin.or(&set.fields().pod_security().origin);
        report.at(cause, format!("{message}: this stops `sudo update-ca-certificates`"), help);
    } else if !folder.text().starts_with(UPDATED) {
        report.at(folder.origin.or(&tls.origin), message, format!("write `runnerMountPath: {UPDATED}`"));
    } else if !key.text().ends_with(".crt") {
        report.at(&key.origin, message, "give the certificate a key that ends in `.crt`");
    }
}

fn obstacle_to_sudo<'a>(pod: &'a Pod, container: &'a Container) -> Option<&'a Node> {
    let (context, user) = (container.fields().security(), pod.user_of(container));
    let lists = |list: &Node, name: &str| list.items().contains(&name.into());
    let (dropped, added) = (context.capabilities().dropped(), context.capabilities().added());
    let needs_sudo = user.as_int() != Some(0);
    let obstacles = [
        (context.read_only_root(), context.read_only_root().is_true()),
        (context.allow_privilege_escalation(), needs_sudo && context.allow_privilege_escalation().is_false()),
        (dropped, needs_sudo && lists(dropped, "ALL") && !lists(added, "SETUID")),
        (user, needs_sudo && user.as_int().is_some_and(|user| user != i64::from(RUNNER_USER))),
    ];
    obstacles.into_iter().find(|(_, is_obstacle)| *is_obstacle).map(|(node, _)| node)
}
