//! What a pod's spec allows beyond the defaults, and what it gives up of them.

use std::collections::HashMap;

use super::right::Right;
use crate::arc::{JOB_CONTAINER, LISTENER_CONTAINER};
use crate::kubernetes::Kind;
use crate::references;
use crate::view::{ContainerFields, PodFields, Volume};
use crate::yaml::Node;

const PROFILES: [&str; 2] = ["seccompProfile", "appArmorProfile"];

/// A field of a security context that a container takes from its pod.
fn inherited<'a>(pod: PodFields<'a>, container: ContainerFields<'a>, field: &str) -> &'a Node {
    container.security().0.get(field).unwrap_or(&pod.security().0[field])
}

pub(super) fn privileges(pod: &Node) -> Vec<Right> {
    let pod = PodFields(pod);
    let mut privileges: Vec<_> = pod.host_namespaces().map(|(field, _)| Right::HostNamespace { field }).collect();
    let paths = pod.volumes().items().iter().filter_map(|volume| Volume(volume).path_on_node().as_str());
    privileges.extend(paths.map(|path| Right::HostPath { path: path.to_owned() }));
    let secrets = references::of_pod(pod.0, "").filter(|id| id.is(Kind::SECRET));
    privileges.extend(secrets.map(|id| Right::Secret { name: id.name.into() }));
    for container in pod.all_containers() {
        let (name, context) = (container.name().text(), container.security());
        let flags = ["privileged", "allowPrivilegeEscalation"].into_iter().filter(|flag| context.0[flag].is_true());
        let capabilities = context.capabilities().added().items().iter().map(Node::text);
        let root = (inherited(pod, container, "runAsUser").as_int() == Some(0)).then_some("runAsUser: 0");
        let unconfined =
            PROFILES.iter().filter(|field| inherited(pod, container, field)["type"].text() == "Unconfined");
        let powers = flags.chain(capabilities).chain(root).map(str::to_owned);
        let powers = powers.chain(unconfined.map(|field| format!("{field}: Unconfined")));
        privileges.extend(powers.map(|setting| Right::Privilege { container: name.to_owned(), setting }));
    }
    privileges
}

/// Each in one word, such as `dind:privileged` or `hostPath:/var`.
pub fn privileges_on_node(pod: &Node) -> Vec<String> {
    let word = |right| match right {
        Right::HostNamespace { field } => Some(field.to_owned()),
        Right::HostPath { path } => Some(format!("hostPath:{path}")),
        Right::Privilege { container, setting } => Some(format!("{container}:{}", setting.replace(": ", "="))),
        _ => None,
    };
    privileges(pod).into_iter().filter_map(word).collect()
}

pub(super) fn lost_restrictions(before: &Node, after: &Node) -> Vec<Right> {
    let (before, after) = (PodFields(before), PodFields(after));
    let kept = of_pod(after);
    let lost = of_pod(before).into_iter().filter(|restriction| !kept.contains(restriction));
    let mut lost: Vec<_> = lost.map(|setting| Right::LostRestriction { container: None, setting }).collect();
    let successors: HashMap<_, _> =
        after.all_containers().map(|container| (container.name().text(), container)).collect();
    for container in before.all_containers() {
        let name = container.name().text();
        // ARC and its hooks make these whether a template names them or not.
        let implied = [JOB_CONTAINER, LISTENER_CONTAINER].contains(&name).then_some(ContainerFields(Node::ABSENT));
        let Some(successor) = successors.get(name).copied().or(implied) else { continue };
        let kept = of_container(after, successor);
        let is_kept = |restriction: &String| {
            kept.contains(restriction) || restriction.starts_with("drop: ") && kept.contains(&dropped("ALL"))
        };
        let given_up = of_container(before, container).into_iter().filter(|restriction| !is_kept(restriction));
        lost.extend(given_up.map(|setting| Right::LostRestriction { container: Some(name.to_owned()), setting }));
    }
    lost
}

fn of_pod(pod: PodFields<'_>) -> Vec<String> {
    let off = ["automountServiceAccountToken", "hostUsers"].into_iter().filter(|field| pod.0[field].is_false());
    let sandbox = pod.runtime_class().as_str().map(|name| format!("runtimeClassName: {name}"));
    off.map(|field| format!("{field}: false")).chain(sandbox).collect()
}

fn of_container(pod: PodFields<'_>, container: ContainerFields<'_>) -> Vec<String> {
    let context = container.security();
    let is_confined = |field| matches!(inherited(pod, container, field)["type"].text(), "RuntimeDefault" | "Localhost");
    let flags = [
        ("runAsNonRoot", inherited(pod, container, "runAsNonRoot").is_true()),
        ("readOnlyRootFilesystem", context.read_only_root().is_true()),
        ("allowPrivilegeEscalation: false", context.allow_privilege_escalation().is_false()),
    ];
    let held =
        flags.into_iter().chain(PROFILES.map(|field| (field, is_confined(field)))).filter(|(_, is_held)| *is_held);
    let capabilities = context.capabilities().dropped().items().iter().map(|capability| dropped(capability.text()));
    held.map(|(name, _)| name.to_owned()).chain(capabilities).collect()
}

fn dropped(capability: &str) -> String {
    format!("drop: [{capability}]")
}
