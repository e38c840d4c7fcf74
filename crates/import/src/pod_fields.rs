//! Turns Kubernetes pod templates into the fields in which a fleet describes a pod.

use std::collections::HashMap;

use runner_fleet_core::diagnostic::Reported;
use runner_fleet_core::resolve::RUNNER;
use runner_fleet_core::schema::{self, Policy, Schema};
use runner_fleet_core::view::PodTemplate;
use runner_fleet_core::yaml::{Node, node};

use super::intake::Intake;

/// The runner's container in a list of containers. ARC cannot use a pod without one.
pub(super) fn runner_container<'a>(intake: &mut Intake<'_>, containers: &'a Node) -> Result<&'a Node, Reported> {
    containers.named(RUNNER).filter(|_| containers.is_list()).ok_or_else(|| {
        let message = "no container is called `runner`, so ARC could not use this set";
        intake.refuse(&containers.origin, message, "give that name to the container that runs the runner")
    })
}

/// A set's two pod templates as one layer: the runner's pod, and under `listener` the listener's, if it has one.
pub(super) fn of_set(intake: &mut Intake<'_>, runner: &Node, listener: &Node) -> Node {
    let mut pods = of_template(intake, PodTemplate(runner));
    if listener.is_present() {
        let mut listener = listener.clone();
        for field in ["serviceAccountName", "serviceAccount"] {
            let account = listener.remove(&["spec", field]);
            if account.is_present() {
                let message = "the controller ignores a listener's account";
                intake.left_out(&account.origin, message, "it makes one for each listener");
            }
        }
        pods.set(&["listener"], of_template(intake, PodTemplate(&listener)));
    }
    let shape = &Schema::get().settings;
    let mut pods = intake.read(shape, &pods);
    schema::require_fields(shape, &mut pods, &runner["spec"].origin, intake.diagnostics);
    pods
}

/// A pod template in a layer's fields.
pub(super) fn of_template(intake: &mut Intake<'_>, template: PodTemplate<'_>) -> Node {
    let mut layer = keyed(&without_repeated_env(intake, template.spec().0));
    layer.set(&["pod"], layer["pod"].overlaid(&intake.metadata(template.metadata(), true)));
    layer
}

/// Kubernetes lets a variable be listed twice, and the last one counts.
pub(super) fn without_repeated_env(intake: &mut Intake<'_>, spec: &Node) -> Node {
    let mut spec = spec.clone();
    for field in ["containers", "initContainers"] {
        spec.change(&[field, "*", "env"], &mut |env| {
            let name = |variable: &Node| variable["name"].text().to_owned();
            let last: HashMap<_, _> = env.items().iter().map(name).zip(0..).collect();
            let mut kept = Vec::new();
            for (variable, position) in env.items().iter().zip(0..) {
                if last.get(&name(variable)) == Some(&position) {
                    kept.push(variable.clone());
                } else {
                    let message = format!("`{}` is set again further down", name(variable));
                    intake.left_out(&variable.origin, message, "the fleet keeps the last, as Kubernetes does");
                }
            }
            if env.is_list() {
                *env = Node::list(kept).at(&env.origin);
            }
        });
    }
    spec
}

/// A PodSpec in a layer's fields, without its account, and with one spelling for what Kubernetes reads alike.
pub(super) fn keyed(spec: &Node) -> Node {
    let mut pod = compact(&["pod"], spec);
    pod.remove(&["serviceAccountName"]);
    let [containers, init_containers] = ["containers", "initContainers"].map(|field| match pod.remove(&[field]) {
        list if list.is_list() => list.items().iter().map(compact_container).collect(),
        malformed => malformed,
    });
    let volumes = pod.remove(&["volumes"]);
    node!({"containers": containers, "initContainers": init_containers, "volumes": volumes, "pod": (pod.or_absent())})
}

fn compact_container(container: &Node) -> Node {
    let mut container = container.clone();
    if let Some(resources) = container.get_mut("resources") {
        *resources = compact(&["containers", RUNNER, "resources"], resources);
    }
    if let Some(env) = container.get_mut("env").filter(|env| env.is_list()) {
        let with_value = |variable: &Node| match variable.without_nulls() {
            bare if bare.keys().eq(["name"]) => bare.overlaid(&node!({"value": ""})).at(&variable.origin),
            variable => variable,
        };
        *env = env.items().iter().map(with_value).collect::<Node>().at(&env.origin);
    }
    compact(&["containers", RUNNER], &container)
}

/// A map without its empty fields, and without repeats in the lists that a fleet adds up at `place`.
fn compact(place: &[&str], map: &Node) -> Node {
    if !map.is_map() {
        return map.clone();
    }
    let shape = Schema::get().settings.dig(place);
    map.mapped(|key, value| {
        let adds_up = value.is_list() && shape.at(key).policy() == Policy::Add;
        if adds_up { value.without_repeats() } else { value.without_nulls() }.or_absent()
    })
}
