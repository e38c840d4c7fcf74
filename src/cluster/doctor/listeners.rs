//! What the controller made for a set, and did not update or remove.

use std::collections::HashMap;

use serde_json::{Map, json};

use super::{Context, Finding, Repairs};
use crate::arc::{self, Feature, Version, key};
use crate::cluster::executor::Step;
use crate::cluster::live::Live;
use crate::kubernetes::Kind;
use crate::yaml::Node;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let living = |kind| context.snapshot.of(kind).filter(|object| !object.is_terminating());
    // The controller acts on a set's newest child of each kind.
    let mut newest = HashMap::new();
    for child in living(arc::LISTENER).chain(living(arc::EPHEMERAL_SET)) {
        let best = newest.entry((child.set(), &child.id.kind)).or_insert(child);
        if created(child) > created(best) {
            *best = child;
        }
    }
    let has_newer =
        |child: &Live| newest.get(&(child.set(), &child.id.kind)).is_some_and(|best| created(best) > created(child));
    let mut findings: Vec<_> =
        living(arc::LISTENER).filter_map(|listener| of_listener(context, listener, has_newer(listener))).collect();
    findings.extend(
        living(arc::EPHEMERAL_SET)
            .filter(|ephemeral| !has_newer(ephemeral))
            .filter_map(|ephemeral| old_labels(context, ephemeral)),
    );
    findings
        .extend(living(Kind::ROLE).chain(living(Kind::BINDING)).filter_map(|rights| orphaned_rights(context, rights)));
    findings
}

/// In UTC and of fixed width, so that text order is time order.
fn created(object: &Live) -> &str {
    object["metadata"]["creationTimestamp"].text()
}

fn listener_image(template: &Node) -> Option<&str> {
    template["spec"]["containers"].items().iter().find(|container| container["name"].text() == "listener")?["image"]
        .as_str()
}

fn of_listener(context: &Context<'_>, listener: &Live, has_newer: bool) -> Option<Finding> {
    let deleting = |name, cause: String, cure| {
        Some(
            Finding::new(name, Some(&listener.id), cause, cure)
                .repaired_by(Repairs::Safe, Step::Delete(listener.clone())),
        )
    };
    let set_id = listener.set()?;
    if context.snapshot.lacks(&set_id) {
        return deleting(
            "orphaned-listener",
            format!("{set_id} is gone, and nothing owns a listener"),
            "`--fix` deletes it",
        );
    }
    let set = context.snapshot.get(&set_id).filter(|set| !set.is_terminating())?;
    if has_newer {
        let cause =
            format!("{set_id} has a newer listener; this one was left behind by a change of group, URL or ARC version");
        return deleting("orphaned-listener", cause, "`--fix` deletes it");
    }
    let controller = context.controller(&set_id.namespace)?;
    let running = listener_image(&listener["spec"]["template"]).unwrap_or(listener["spec"]["image"].text());
    let pinned = listener_image(&set["spec"]["listenerTemplate"]);
    let cause = format!("it runs {running}, and the controller {}", controller.pod().image());
    if running != pinned.unwrap_or(controller.pod().listener_image()) {
        return deleting(
            "stale-listener",
            cause,
            "`--fix` deletes it, and the controller makes a new one; running jobs are not touched",
        );
    }
    let is_old =
        Version::of_image(running).zip(controller.version()).is_some_and(|(own, controller)| own != controller);
    is_old.then(|| {
        Finding::new(
            "stale-listener",
            Some(&listener.id),
            cause,
            "a new one would get the same image: apply its fleet, and the controller's, with one `arcVersion`",
        )
    })
}

fn old_labels(context: &Context<'_>, ephemeral: &Live) -> Option<Finding> {
    let set = context.snapshot.get(&ephemeral.set()?).filter(|set| !set.is_terminating())?;
    let excluded: Vec<_> = context
        .controllers
        .iter()
        .flat_map(|controller| controller.pod().flag("exclude-label-propagation-prefix"))
        .collect();
    let copies_all =
        Version::parse(set.label(key::VERSION)).is_some_and(|version| version.has(Feature::LabelPropagation));
    let is_copied = |name: &str| {
        let is_rewritten = name.starts_with(key::PREFIX) || [key::COMPONENT, key::PART_OF].contains(&name);
        (copies_all || name == key::VERSION) && !is_rewritten && !excluded.iter().any(|prefix| name.starts_with(prefix))
    };
    let stale = set["metadata"]["labels"]
        .entries()
        .filter(|(name, value)| is_copied(name) && ephemeral["metadata"]["labels"][name] != **value);
    let stale: Map<_, _> = stale.map(|(name, value)| (name.to_string(), value.text().into())).collect();
    let names = Some(stale.keys().cloned().collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())?;
    let cause = format!("its set has other values for {names}; a change of labels alone rolls nothing");
    let finding =
        Finding::new("stale-labels", Some(&ephemeral.id), cause, "`--fix` copies the labels, and new runners get them");
    Some(
        finding.repaired_by(Repairs::Safe, Step::patch_metadata(ephemeral, json!({"labels": stale}), "labels updated")),
    )
}

/// A listener's Role and RoleBinding are in another namespace than the listener, so it cannot own them.
fn orphaned_rights(context: &Context<'_>, rights: &Live) -> Option<Finding> {
    let (namespace, name) =
        (rights.label("auto-scaling-listener-namespace"), rights.label("auto-scaling-listener-name"));
    let listener = arc::LISTENER.id(namespace, name);
    (!name.is_empty() && context.snapshot.lacks(&listener)).then(|| {
        let finding =
            Finding::new("orphaned-listener", Some(&rights.id), format!("{listener} is gone"), "`--fix` deletes it");
        finding.repaired_by(Repairs::Safe, Step::Delete(rights.clone()))
    })
}
