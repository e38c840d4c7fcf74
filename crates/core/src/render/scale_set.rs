//! The AutoscalingRunnerSet.

use std::rc::Rc;

use super::access::own_manager_name;
use super::guard::listed;
use super::object::{Body, Draft, Object, add_option};
use super::order::Stage;
use crate::api::{CHILD_KINDS, ManagerRole, key as ours};
use crate::arc::{self, Feature, key};
use crate::resolve::{BuiltIn, Fleet, Runner};
use crate::schedule::Minimum;
use crate::view::Metadata;
use crate::yaml::{Node, digest, node};

/// The metadata fields that a change of would not roll the runners by itself.
const EPHEMERAL_METADATA: [&str; 3] =
    ["ephemeralRunnerSetMetadata", "ephemeralRunnerMetadata", "ephemeralRunnerConfigSecretMetadata"];

/// Those of the fleet at `position`.
pub(super) fn objects(fleets: &Rc<[Fleet]>, position: usize) -> impl Iterator<Item = Object> {
    let fleet = &fleets[position];
    fleet.runners.iter().enumerate().map(move |(at, runner)| {
        let fleets = fleets.clone();
        Object {
            id: arc::SET.id(&runner.namespace, &runner.name),
            plain_name: runner.plain_name.as_str().into(),
            stage: Stage::Sets,
            body: Body::OnDemand(Box::new(move || manifest(&fleets[position], &fleets[position].runners[at]))),
            fleet: fleet.name.as_str().into(),
            makers: Vec::new(),
            is_own: false,
            origin: runner.origin.clone(),
        }
    })
}

fn manifest(fleet: &Fleet, runner: &Runner) -> Node {
    let mut draft = Draft::new(fleet, Stage::Sets, &runner.namespace, &runner.plain_name)
        .declared_by(&runner.tree)
        .declared_by(&runner.fields().resource_meta()["autoscalingRunnerSet"]);
    draft.labels = node!({(key::NAME): (&runner.plain_name)}).overlaid(&draft.labels).overlaid(&node!({
        (key::COMPONENT): "autoscaling-runner-set",
        (key::PART_OF): "gha-rs",
        (key::VERSION): (fleet.version.to_string()),
        (key::SET_NAME): (&runner.plain_name),
        (key::SET_NAMESPACE): (&runner.namespace),
    }));
    let mut spec = spec(fleet, runner);
    let stamp = stamp(fleet, &draft.labels, &spec);
    spec.set(&["template", "metadata", "annotations", ours::STAMP], stamp);
    let values =
        node!({"labels": (&draft.labels), "annotations": (draft.annotations.clone().or_absent()), "spec": (&spec)});
    draft.annotations.set(&[key::VALUES_HASH], digest(&values, 63));
    // These come after the hash, which restarts the listener.
    if fleet.is_listed(&runner.namespace) {
        draft.labels.set(&[ours::LISTED], listed::label(runner));
    }
    if let Minimum::Scheduled(schedule) = runner.minimum() {
        draft.annotations.set(&[ours::SCHEDULE], schedule.to_annotation());
    }
    draft.annotations.set(&[ours::ENVIRONMENT], fleet.environment.as_ref());
    draft.annotations.set(&[ours::PAUSED], runner.settings.paused.then_some("true"));
    draft.annotations.set(&[ours::AGENT_NAMESPACE], fleet.agent.as_ref().map(|agent| &agent.namespace));
    match fleet.spec.lifecycle.manager_role {
        ManagerRole::Shared => draft.annotations.set(&[ours::MANAGER_ROLE], BuiltIn::Manager.name(&fleet.name)),
        ManagerRole::PerScaleSet => {
            draft.annotations.set(&[key::CLEANUP_MANAGER_ROLE], own_manager_name(runner));
            draft.annotations.set(&[key::CLEANUP_MANAGER_BINDING], own_manager_name(runner));
        }
        ManagerRole::None => {}
    }
    draft.finish(arc::SET, node!({"spec": spec})).manifest()
}

fn spec(fleet: &Fleet, runner: &Runner) -> Node {
    let (settings, fields) = (&runner.settings, runner.fields());
    let minimum = match runner.minimum() {
        // A host leaves alone what a manifest does not mention, so the agent's value stays.
        Minimum::Scheduled(_) => None,
        Minimum::Fixed(_) if settings.paused => Some(0),
        Minimum::Fixed(_) => settings.min_runners,
    };
    let mut spec = runner.connection().overlaid(&node!({
        "runnerGroup": (settings.runner_group.as_ref().filter(|group| !group.is_empty())),
        "runnerScaleSetName": (&runner.runs_on),
        "runnerScaleSetLabels": (fields.scale_set_labels().clone().or_absent()),
        "minRunners": minimum,
        "maxRunners": (runner.maximum()),
        "listenerMetrics": (fields.listener_metrics().clone().or_absent()),
        "listenerConfig": (fields.listener_config().clone().or_absent()),
        "listenerTemplate": (runner.has_listener_template.then(|| runner.listener.template())),
        "template": (runner.pod.template()),
    }));
    if fleet.version.has(Feature::MetadataFields) {
        for (kind, field) in CHILD_KINDS {
            spec.set(&[field], child_metadata(fleet, runner, kind));
        }
    }
    spec
}

/// What the controller should put on one kind of child, beyond the set's labels that it copies anyway.
fn child_metadata(fleet: &Fleet, runner: &Runner, kind: &str) -> Node {
    let own = Metadata(&runner.fields().resource_meta()[kind]);
    let inherited = if kind.ends_with("Secret") { &runner.labels } else { Node::ABSENT };
    let labels = inherited.overlaid(own.labels()).or_absent();
    let mut annotations = runner.annotations.overlaid(own.annotations()).or_absent();
    match kind {
        // These have no owner, so under label tracking Argo CD would take them for its own and prune them.
        "autoscalingListener" | "listenerRole" | "listenerRoleBinding" => {
            add_option(&mut annotations, ours::COMPARE_OPTIONS, "IgnoreExtraneous");
            add_option(&mut annotations, ours::SYNC_OPTIONS, "Prune=false");
        }
        // Without an annotation, the controller writes to a nil map here and panics.
        "ephemeralRunnerSet" | "ephemeralRunner" if annotations.is_null() && labels.is_present() => {
            annotations.set(&[ours::FLEET], &fleet.name);
        }
        _ => {}
    }
    if labels.is_null() && annotations.is_null() {
        Node::default()
    } else {
        node!({"labels": labels, "annotations": annotations})
    }
}

/// ARC rolls runners only for a new pod template, so the template carries a hash of what else should roll them.
///
/// Its inputs are a promise: another one here would roll every runner of every user.
fn stamp(fleet: &Fleet, labels: &Node, spec: &Node) -> String {
    let stamped = node!({
        "arcVersion": (fleet.version.to_string()),
        "image": (&fleet.controller.image),
        "labels": labels,
        "keyVault": (&spec["vaultConfig"]),
        "metadata": (Node::map(EPHEMERAL_METADATA.map(|field| (field.into(), spec[field].clone())))),
    });
    digest(&stamped, 16)
}
