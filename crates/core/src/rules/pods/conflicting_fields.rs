use crate::diagnostic::one_of;
use crate::resolve::{Container, Pod};
use crate::rules::{Platform, Report, rule};
use crate::schema::HANDLERS;
use crate::view::{Hooks, Toleration, Variable, Volume};
use crate::yaml::Node;

rule! {
    /// Fields that Kubernetes takes only one of, or only together: two sources for a volume or variable, a probe with
    /// no handler or two, privilege without escalation. The CRD accepts them, and every pod is then refused.
    ///
    /// ```yaml
    /// defaults:
    ///   volumes: {cache: {emptyDir: {}, hostPath: {path: /cache}}}
    /// ```
    "conflicting-fields", Fixed, Pod
}

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    for volume in pod.volumes.values().map(Volume) {
        at_most_one(volume.0, volume.0.keys().filter(|key| *key != "name"), report);
        let claim = volume.ephemeral().template().spec();
        if volume.ephemeral().is_present()
            && (claim.access_modes().is_empty() || !claim.resources().requests().has("storage"))
        {
            let help = "write `accessModes: [ReadWriteOnce]` and `resources: {requests: {storage: 1Gi}}`";
            report.at(claim.0.origin.or(&volume.0.origin), "a volume claim needs an access mode and a size", help);
        }
    }
    for toleration in pod.spec().tolerations().items().iter().map(Toleration) {
        let exists = toleration.operator().text() == "Exists";
        if exists && !toleration.value().text().is_empty() {
            report.at(
                &toleration.0.origin,
                "a toleration with `operator: Exists` cannot have a value",
                "remove one of the two",
            );
        } else if !exists && toleration.key().text().is_empty() {
            report.at(
                &toleration.0.origin,
                "a toleration without a key needs `operator: Exists`",
                "add one of the two",
            );
        }
    }
    for init in pod.init_containers.iter().filter(|init| !init.is_sidecar()) {
        for field in PROBES.into_iter().chain(["lifecycle"]).filter(|field| init.has(field)) {
            let message = format!("only a sidecar among the init containers may have `{field}`");
            report.at(&init[field].origin, message, "add `restartPolicy: Always`, or remove this");
        }
    }
    for container in pod.all_containers() {
        check_container(container, report);
    }
}

fn check_container(container: &Container, report: &mut Report<'_>) {
    for variable in container.fields().env().values().map(Variable).filter(|variable| variable.source().is_present()) {
        let value = variable.value().stated().map(|_| "value");
        at_most_one(variable.0, variable.source().keys().chain(value), report);
    }
    let hooks = Hooks(container.fields().lifecycle());
    let actions = PROBES.map(|probe| &container[probe]).into_iter().chain([hooks.post_start(), hooks.pre_stop()]);
    for action in actions.filter(|action| action.is_present()) {
        let mut handlers = HANDLERS.into_iter().filter(|handler| action.has(handler)).peekable();
        if handlers.peek().is_none() {
            report.at(&action.origin, "this has no handler", "add `exec`, `httpGet` or `tcpSocket`");
        }
        at_most_one(action, handlers, report);
    }
    let escalation = container.fields().security().allow_privilege_escalation();
    if container.fields().is_privileged() && escalation.is_false() {
        let help = "remove it; in `containerDefaults.securityContext` it would skip privileged containers";
        report.at(&escalation.origin, "a privileged container cannot have `allowPrivilegeEscalation: false`", help);
    }
}

fn at_most_one<'a>(owner: &Node, fields: impl Iterator<Item = &'a str>, report: &mut Report<'_>) {
    let fields: Vec<_> = fields.collect();
    if fields.len() > 1 {
        report.at(&owner.origin, format!("this may have {}, but only one", one_of(fields)), "remove the others");
    }
}
