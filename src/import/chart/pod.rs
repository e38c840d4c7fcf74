//! The pod templates that the runner chart renders.

use std::collections::HashMap;

use super::added::default_runner;
use super::values::Values;
use crate::api::{ContainerMode, credential};
use crate::diagnostic::{Diagnostics, Reported};
use crate::import::{diff, short_form};
use crate::resolve::{DIND, RUNNER};
use crate::schema::{self, Policy, Schema, Shape};
use crate::yaml::{self, Node, Style, node};

fn named<'a>(list: &'a Node, name: &str) -> Option<&'a Node> {
    list.items().iter().find(|item| item["name"].text() == name)
}

/// The items of `own`, and those of `added` whose name none of them has.
fn completed(own: &Node, added: &Node) -> Node {
    let added = added.items().iter().filter(|item| named(own, item["name"].text()).is_none());
    own.items().iter().chain(added).collect::<Node>().at(&own.origin)
}

/// The runner's PodSpec. `added` is what the chart adds to it.
pub(super) fn runner_spec(
    values: &mut Values<'_>,
    written: &Node,
    mode: ContainerMode,
    added: &Node,
    claim: &Node,
) -> Result<Node, Reported> {
    let added_runner = named(&added["containers"], RUNNER).unwrap_or(Node::ABSENT);
    let default = node!([(default_runner())]);
    let listed = written.get("containers").unwrap_or(&default);
    let Some(mut runner) = named(listed, RUNNER).cloned() else {
        return Err(values.refuse(
            &listed.origin,
            "no container is called `runner`, so ARC could not use this release",
            "rename it in the values",
        ));
    };
    for field in ["env", "volumeMounts"] {
        let items = completed(&runner[field], &added_runner[field]);
        if runner[field].is_null() || runner[field].is_list() {
            runner.set(&[field], items);
        }
    }
    let dropped = if mode.is_dind() { named(listed, DIND) } else { None };
    if let Some(dropped) = dropped {
        report_dropped_daemon(values, dropped, added);
    }
    let is_other = |container: &&Node| container["name"].text() != RUNNER && Some(*container) != dropped;
    let containers =
        [&runner].into_iter().chain(added["containers"].items().iter().chain(listed.items()).filter(is_other));

    let own_work = named(&written["volumes"], "work");
    if own_work.is_some() && !claim.is_null() {
        values.left_out(
            &claim.origin,
            "the chart ignores this claim, since the template has a volume `work`",
            "the fleet keeps that volume",
        );
    }
    let claim = node!({}).overlaid(claim).at(&claim.origin);
    let claimed = node!({"name": "work", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}});
    let added_volumes = added["volumes"].items().iter().filter_map(|volume| match volume["name"].text() {
        "work" if own_work.is_some() => None,
        "work" if mode == ContainerMode::Kubernetes => Some(&claimed),
        _ => Some(volume),
    });
    let both = |field: &str, added: Vec<&Node>| match &written[field] {
        own if own.is_list() || own.is_empty() => {
            added.into_iter().chain(own.items()).collect::<Node>().at(&own.origin)
        }
        malformed => malformed.clone(),
    };
    let assembled = node!({
        "containers": (containers.collect::<Node>()),
        "initContainers": (both("initContainers", added["initContainers"].items().iter().collect())),
        "volumes": (both("volumes", added_volumes.collect())),
    });
    Ok(node!({"restartPolicy": "Never"}).overlaid(written).overlaid(&assembled))
}

fn report_dropped_daemon(values: &mut Values<'_>, dropped: &Node, added: &Node) {
    let shape = &Schema::get().settings;
    let read = |container: &Node| {
        schema::read(shape, &node!({"containers": [container]}), &mut Diagnostics::default()).unwrap_or_default()
    };
    let built_in = named(&added["initContainers"], DIND).or(named(&added["containers"], DIND)).unwrap_or(Node::ABSENT);
    let mut meant = read(dropped).without_nulls();
    meant.remove(&["containers", DIND, "restartPolicy"]);
    let lines = short_form::shorten(shape, &diff::diff(shape, &read(built_in), &meant).0);
    let lines = yaml::to_yaml(&credential::masked("", &lines), Style::Compact);
    let help = format!(
        "the fleet has what Helm deployed. To get what this says, add to the runner (an MTU is `dind: \
            {{mtu: N}}`):\n{}",
        lines.trim_end()
    );
    values.left_out(&dropped.origin, "in dind mode the chart drops a container called `dind`, so this never ran", help);
}

/// Kubernetes lets a variable be listed twice, and the last one counts.
pub(super) fn without_repeated_env(values: &mut Values<'_>, spec: &Node) -> Node {
    let mut spec = spec.clone();
    for field in ["containers", "initContainers"] {
        let mut containers = spec[field].items().to_vec();
        for container in containers.iter_mut().filter(|container| container["env"].is_list()) {
            let env = container["env"].clone();
            let last: HashMap<_, _> =
                env.items().iter().enumerate().map(|(at, variable)| (variable["name"].text(), at)).collect();
            let (kept, repeated): (Vec<_>, Vec<_>) = env
                .items()
                .iter()
                .enumerate()
                .partition(|(at, variable)| last.get(variable["name"].text()) == Some(at));
            for (_, variable) in repeated {
                values.left_out(
                    &variable.origin,
                    format!("`{}` is set again further down", variable["name"].text()),
                    "the fleet keeps the last, as Kubernetes does",
                );
            }
            container.set(&["env"], kept.into_iter().map(|(_, variable)| variable).collect::<Node>().at(&env.origin));
        }
        if !containers.is_empty() {
            spec.set(&[field], Node::list(containers).at(&spec[field].origin));
        }
    }
    spec
}

/// A PodSpec in a layer's fields, without its account, and with one spelling for what Kubernetes reads alike.
pub fn keyed(spec: &Node) -> Node {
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
    let shape = place.iter().try_fold(&Schema::get().settings, |shape, key| shape.child(key));
    let field = |key: &str, value: &Node| match shape.and_then(|shape| shape.child(key)).map(Shape::policy) {
        Some(Policy::Add) if value.is_list() => value.without_repeats(),
        _ => value.without_nulls(),
    };
    Node::map(map.entries().map(|(key, value)| (key.clone(), field(key, value).or_absent()))).at(&map.origin)
}
