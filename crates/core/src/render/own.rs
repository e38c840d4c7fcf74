//! The user's own `objects`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::object::{Body, Draft, Object};
use super::order::Stage;
use crate::api::key as ours;
use crate::diagnostic::{Diagnostics, kind};
use crate::kubernetes::{Kind, ObjectId, pod_template_of};
use crate::resolve::{Fleet, Runner};
use crate::yaml::{Node, Value};

pub(super) fn objects(fleet: &Fleet, diagnostics: &mut Diagnostics) -> Vec<Object> {
    let mut made: BTreeMap<ObjectId, (Object, &Node, &Runner)> = BTreeMap::new();
    for runner in &fleet.runners {
        for (id, written) in runner.objects() {
            match made.entry(id.clone()) {
                Entry::Vacant(vacant) => drop(vacant.insert((object(fleet, &id, written), written, runner))),
                Entry::Occupied(first) => {
                    let (first, first_written, first_runner) = first.get();
                    if *first_written != written && first.manifest() != object(fleet, &id, written).manifest() {
                        let help = format!(
                            "it differs between `{}` and `{}`: make it the same, or put `<< runner.name >>` in its \
                                name",
                            first_runner.title(),
                            runner.title()
                        );
                        diagnostics.push(kind::OBJECT_CLASH.at(
                            &written.origin,
                            format!("{id} is made twice, and differently"),
                            help,
                        ));
                    }
                }
            }
        }
    }
    made.into_values().map(|(object, ..)| object).collect()
}

fn object(fleet: &Fleet, id: &ObjectId, written: &Node) -> Object {
    let mut body = with_text_labels(written);
    for field in ["data", "stringData"] {
        body.set(&[field], as_texts(&written[field]));
    }
    if let Some(path) = pod_template_of(id) {
        body.change(path, &mut |template| label_pod(fleet, template));
    }
    if id.is(Kind::CRON_JOB) {
        body.change(&["spec", "jobTemplate"], &mut |template| pass_on(fleet, template));
    }
    let metadata = body.remove(&["metadata"]);
    // A Namespace is treated as one of `createNamespaces` is, whose place it takes.
    let is_own = !id.is(Kind::NAMESPACE);
    let stage = if is_own { Stage::Shared } else { Stage::Namespaces };
    let draft = Draft::new(fleet, stage, &id.namespace, &id.name).declared_by(&metadata).caused_by(&written.origin);
    // A claim may stay Pending until a pod uses it, and Argo CD would wait for it before it made the sets.
    let draft = draft.in_wave_of(if id.is(Kind::VOLUME_CLAIM) { Stage::Sets } else { stage });
    let object = if is_own { draft.pruned_last() } else { draft }.finish(Kind::of(written), body);
    let mut manifest = object.manifest();
    manifest.set(&["metadata"], metadata.overlaid(&manifest["metadata"]));
    manifest.set(&["metadata", "annotations", ours::SYNC_WAVE], &metadata["annotations"][ours::SYNC_WAVE]);
    Object { body: Body::Made(manifest), is_own, ..object }
}

fn label_pod(fleet: &Fleet, template: &mut Node) {
    pass_on(fleet, template);
    template.change(&["spec", "volumes", "*", "ephemeral", "volumeClaimTemplate"], &mut |claim| pass_on(fleet, claim));
}

/// The template's own labels win, since a selector may go by them.
fn pass_on(fleet: &Fleet, template: &mut Node) {
    for field in ["labels", "annotations"] {
        template.set(&["metadata", field], fleet.written().0[field].overlaid(&template["metadata"][field]));
    }
}

/// Kubernetes takes only text in these, whatever type a variable has.
fn with_text_labels(node: &Node) -> Node {
    let entry = |key: &str, value: &Node| match key {
        "labels" | "matchLabels" | "annotations" if value.is_map() => as_texts(value),
        "env" if value.is_list() => value.items().iter().map(as_texts).collect(),
        _ => with_text_labels(value),
    };
    match &node.value {
        Value::Map(_) => node.mapped(entry),
        Value::List(items) => items.iter().map(with_text_labels).collect(),
        _ => node.clone(),
    }
}

fn as_texts(map: &Node) -> Node {
    let text = |value: &Node| value.to_text().map_or_else(|| value.clone(), |text| Value::Text(text).into());
    if map.is_map() { map.mapped(|_, value| text(value)) } else { map.clone() }
}
