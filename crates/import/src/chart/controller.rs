//! The chart `gha-runner-scale-set-controller`.

use runner_fleet_core::arc::flags::FLAGS;
use runner_fleet_core::arc::{self, Feature, Version, key};
use runner_fleet_core::resolve::Controller;
use runner_fleet_core::schema::Shape;
use runner_fleet_core::yaml::{Node, node};

use super::values::Values;
use crate::deployed::{DeployedController, METRICS};
use crate::intake::Intake;
use crate::pod_fields;
use crate::release::Release;

/// `spec.controller` for the release.
pub fn controller(release: &Release, fleet_version: Version, intake: Intake<'_>) -> Node {
    let mut values = Values::new(release, fleet_version, intake);
    let (release_name, namespace) = (release.name.clone().unwrap_or_default(), values.namespace().unwrap_or_default());
    let (chart, full_name) = (values.take("nameOverride"), values.take("fullnameOverride"));
    let chart = chart.as_str().unwrap_or(key::CONTROLLER_PART);
    let name = full_name.as_str().map_or_else(|| controller_name(&release_name, chart), shortened);
    let selector = Controller::chart_selector(&shortened(chart), namespace.text(), &release_name);
    let fields = fields(&mut values, fleet_version);
    let deployed = DeployedController { name: Node::from(name).at(&full_name.origin), namespace, selector, fields };
    let controller = deployed.written(&mut values.intake, fleet_version);
    values.finish();
    controller
}

/// What `chart` calls the controller of `release`, and its account.
pub fn controller_name(release: &str, chart: &str) -> String {
    if release.contains(chart) { shortened(release) } else { shortened(&format!("{release}-{chart}")) }
}

/// The chart cuts each name to the length of a label.
fn shortened(name: &str) -> String {
    name[..name.floor_char_boundary(63)].trim_end_matches('-').to_owned()
}

fn fields(values: &mut Values<'_>, version: Version) -> Node {
    let mut fields = node!({});
    for flag in FLAGS.iter().filter(|flag| flag.path()[0] != "metrics") {
        fields.set(&flag.path(), values.take_in(flag.in_chart(), flag.field));
    }
    let account = node!({
        "name": (values.take("serviceAccount.name")),
        "create": (values.take_exactly("serviceAccount.create")),
        "annotations": (values.take_metadata("serviceAccount.annotations", false)),
    });
    fields.overlaid(&pod(values)).overlaid(&node!({
        "image": (image(values, version)),
        "replicas": (values.take("replicaCount")),
        "serviceAccount": account,
        "labels": (values.take_metadata("labels", false)),
        "metrics": (metrics(values)),
    }))
}

fn image(values: &mut Values<'_>, version: Version) -> Node {
    let (repository, tag) = (values.take("image.repository"), values.take("image.tag"));
    let tag = values.intake.read(&Shape::Text, &tag);
    let name = repository.as_str().unwrap_or(arc::CONTROLLER_IMAGE);
    let image = format!("{name}:{}", tag.as_str().unwrap_or(&version.to_string()));
    Node::from(image).at(tag.origin.or(&repository.origin))
}

/// Any key under `metrics` turns them on.
fn metrics(values: &mut Values<'_>) -> Node {
    if !values.peek("metrics").is_map() || values.peek("metrics").is_empty() {
        return Node::default();
    }
    Node::map(METRICS.map(|(field, _)| (field.into(), values.take(&format!("metrics.{field}")))))
}

fn pod(values: &mut Values<'_>) -> Node {
    let manager = node!({
        "name": "manager",
        "imagePullPolicy": (values.take("image.pullPolicy")),
        "env": (values.take_if("env", Node::is_list).or_absent()),
        "resources": (values.take("resources")),
        "securityContext": (values.take("securityContext")),
        "volumeMounts": (values.take("volumeMounts")),
    });
    let mut spec = node!({
        "containers": [manager],
        "securityContext": (values.take("podSecurityContext")),
        "topologySpreadConstraints": (values.take_in(Feature::ChartTopology.versions(), "topologySpreadConstraints")),
        "labels": (values.take_metadata("podLabels", true)),
        "annotations": (values.take_metadata("podAnnotations", true)),
    });
    if values.version.has(Feature::LongGracePeriod) {
        const FIELD: &str = "terminationGracePeriodSeconds";
        let period = values.take_exactly(FIELD);
        let is_usual = period.as_int() == Some(arc::controller_grace_period(values.version).into());
        spec.set(&[FIELD], (!is_usual).then_some(period));
    }
    for field in ["affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations", "volumes"] {
        spec.set(&[field], values.take(field));
    }
    pod_fields::keyed(&pod_fields::without_repeated_env(&mut values.intake, &spec))
}
