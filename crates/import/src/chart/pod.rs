//! The pod templates that the runner chart renders.

use runner_fleet_core::api::{ContainerMode, credential};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::resolve::{DIND, RUNNER};
use runner_fleet_core::schema::{self, Schema};
use runner_fleet_core::view::PodFields;
use runner_fleet_core::yaml::{self, Node, Style, node};

use super::added::default_runner;
use super::values::Values;
use crate::{diff, pod_fields, short_form};

/// The items of `own`, and those of `added` whose name none of them has.
fn completed(own: &Node, added: &Node) -> Node {
    let added = added.items().iter().filter(|item| own.named(item["name"].text()).is_none());
    own.items().iter().chain(added).collect::<Node>().at(&own.origin)
}

/// The runner's PodSpec. `added` is what the chart adds to it.
pub(super) fn runner_spec(
    values: &mut Values<'_>,
    written: &Node,
    mode: ContainerMode,
    added: PodFields<'_>,
    claim: &Node,
) -> Result<Node, Reported> {
    let added_runner = added.containers().named(RUNNER).unwrap_or(Node::ABSENT);
    let default = node!([(default_runner())]);
    let listed = written.get("containers").unwrap_or(&default);
    let mut runner = pod_fields::runner_container(&mut values.intake, listed)?.clone();
    for field in ["env", "volumeMounts"] {
        let items = completed(&runner[field], &added_runner[field]);
        if runner[field].is_null() || runner[field].is_list() {
            runner.set(&[field], items);
        }
    }
    let dropped = if mode.is_dind() { listed.named(DIND) } else { None };
    if let Some(dropped) = dropped {
        report_dropped_daemon(values, dropped, added);
    }
    let is_other = |container: &&Node| container["name"].text() != RUNNER && Some(*container) != dropped;
    let containers =
        [&runner].into_iter().chain(added.containers().items().iter().chain(listed.items()).filter(is_other));

    let own_work = PodFields(written).volumes().named("work");
    if own_work.is_some() && claim.is_present() {
        values.intake.left_out(
            &claim.origin,
            "the chart ignores this claim, since the template has a volume `work`",
            "the fleet keeps that volume",
        );
    }
    let claim = node!({}).overlaid(claim).at(&claim.origin);
    let claimed = node!({"name": "work", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}});
    let added_volumes = added.volumes().items().iter().filter_map(|volume| match volume["name"].text() {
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
        "initContainers": (both("initContainers", added.init_containers().items().iter().collect())),
        "volumes": (both("volumes", added_volumes.collect())),
    });
    Ok(node!({"restartPolicy": "Never"}).overlaid(written).overlaid(&assembled))
}

fn report_dropped_daemon(values: &mut Values<'_>, dropped: &Node, added: PodFields<'_>) {
    let shape = &Schema::get().settings;
    let read = |container: &Node| {
        schema::read(shape, &node!({"containers": [container]}), &mut Diagnostics::default()).unwrap_or_default()
    };
    let built_in = added.container(DIND).map_or(Node::ABSENT, |daemon| daemon.0);
    let mut meant = read(dropped).without_nulls();
    meant.remove(&["containers", DIND, "restartPolicy"]);
    let lines = short_form::shorten(shape, &diff::diff(shape, &read(built_in), &meant).0);
    let lines = yaml::to_yaml(&credential::masked("", &lines), Style::Compact);
    let help = format!(
        "the fleet has what Helm deployed. To get what this says, add to the runner (an MTU is `dind: \
            {{mtu: N}}`):\n{}",
        lines.trim_end()
    );
    values.intake.left_out(
        &dropped.origin,
        "in dind mode the chart drops a container called `dind`, so this never ran",
        help,
    );
}
