//! The chart `gha-runner-scale-set-controller`.

use super::pod;
use super::values::Values;
use crate::arc::flags::FLAGS;
use crate::arc::{self, Feature, Version, key};
use crate::diagnostic::Diagnostics;
use crate::import::Options;
use crate::import::release::Release;
use crate::resolve::Controller;
use crate::schema::{Schema, Shape, merge};
use crate::yaml::{Node, node};

/// `spec.controller`, with nothing in it that is the default.
pub fn controller(release: &Release, options: &Options, fleet_version: Version, diagnostics: &mut Diagnostics) -> Node {
    let mut values = Values::new(release, options, fleet_version, diagnostics);
    let mut controller = identity(&mut values);
    for flag in FLAGS.iter().filter(|flag| flag.path()[0] != "metrics") {
        let default = flag.default.map_or("", |(default, _)| default);
        controller.set(&flag.path(), unless(values.take_in(flag.in_chart(), flag.field), default));
    }
    let name = controller["name"].as_str().unwrap_or(Controller::DEFAULT_NAME);
    let account = node!({
        "name": (unless(values.take("serviceAccount.name"), name)),
        "create": (Some(values.take_exactly("serviceAccount.create")).filter(|create| !create.is_true())),
        "annotations": (values.take_metadata("serviceAccount.annotations", false)),
    });
    controller = controller.overlaid(&pod(&mut values)).overlaid(&node!({
        "install": true,
        "image": (image(&mut values, fleet_version)),
        "replicas": (unless(values.take("replicaCount"), "1")),
        "serviceAccount": (account.or_absent()),
        "labels": (values.take_metadata("labels", false)),
        "metrics": (metrics(&mut values)),
    }));
    controller = values.read(&Schema::get().controller, &controller).at(&release.origin);
    if !release.exact.is_null() {
        let namespace = controller["namespace"].as_str().unwrap_or(Controller::DEFAULT_NAMESPACE);
        let mut exact = values.read(&Schema::get().controller, &release.exact);
        if exact["selector"] == Controller::chart_selector(key::CONTROLLER_PART, namespace, "arc") {
            exact.remove(&["selector"]);
        }
        controller.remove(&["selector"]);
        merge(&Schema::get().controller, &mut controller, &exact);
    }
    if !options.with_secrets {
        controller = values.intake().scrub("", &controller);
    }
    values.finish();
    controller
}

fn unless(value: Node, default: &str) -> Node {
    if value.as_str() == Some(default) || value.as_int().is_some_and(|number| number.to_string() == default) {
        Node::default()
    } else {
        value
    }
}

/// The name, namespace and selector, none of which an apply can change.
fn identity(values: &mut Values<'_>) -> Node {
    let shortened = |name: &str| name[..name.floor_char_boundary(63)].trim_end_matches('-').to_owned();
    let (release, namespace) = (values.release_name(), values.namespace(Controller::DEFAULT_NAMESPACE));
    let (chart, full_name) = (values.take("nameOverride"), values.take("fullnameOverride"));
    let chart = chart.as_str().unwrap_or(key::CONTROLLER_PART);
    let name = match full_name.as_str() {
        Some(name) => shortened(name),
        None if release.contains(chart) => shortened(&release),
        None => shortened(&format!("{release}-{chart}")),
    };
    let selector = Controller::chart_selector(&shortened(chart), namespace.text(), &release);
    let is_default = selector == Controller::chart_selector(key::CONTROLLER_PART, namespace.text(), "arc");
    node!({
        "name": (unless(Node::from(name).at(&full_name.origin), Controller::DEFAULT_NAME)),
        "namespace": (unless(namespace, Controller::DEFAULT_NAMESPACE)),
        "selector": ((!is_default).then_some(selector)),
    })
}

fn image(values: &mut Values<'_>, version: Version) -> Node {
    let (repository, tag) = (values.take("image.repository"), values.take("image.tag"));
    let tag = unless(values.read(&Shape::Text, &tag), &version.to_string());
    let name = repository.as_str().unwrap_or(arc::CONTROLLER_IMAGE);
    let image = tag.as_str().map_or_else(|| name.to_owned(), |tag| format!("{name}:{tag}"));
    unless(Node::from(image).at(tag.origin.or(&repository.origin)), arc::CONTROLLER_IMAGE)
}

/// Any `metrics` turns them on, and the chart has no default for an address that is left out.
fn metrics(values: &mut Values<'_>) -> Node {
    if !values.peek("metrics").is_map() || values.peek("metrics").is_empty() {
        return Node::default();
    }
    let mut metrics = node!({"enabled": true});
    for (field, default) in
        [("controllerManagerAddr", ":8080"), ("listenerAddr", ":8080"), ("listenerEndpoint", "/metrics")]
    {
        let value = values.take(&format!("metrics.{field}"));
        metrics.set(&[field], if value.is_null() { "".into() } else { unless(value, default) });
    }
    metrics
}

fn pod(values: &mut Values<'_>) -> Node {
    let manager = node!({
        "name": "manager",
        "imagePullPolicy": (unless(values.take("image.pullPolicy"), "IfNotPresent")),
        "env": (values.take_if("env", Node::is_list).or_absent()),
        "resources": (values.take("resources")),
        "securityContext": (values.take("securityContext")),
        "volumeMounts": (values.take("volumeMounts")),
    });
    let mut spec = node!({
        "containers": ((manager.entries().len() > 1).then(|| node!([manager]))),
        "securityContext": (values.take("podSecurityContext")),
        "topologySpreadConstraints": (values.take_in(Feature::ChartTopology.versions(), "topologySpreadConstraints")),
        "labels": (values.take_metadata("podLabels", true)),
        "annotations": (values.take_metadata("podAnnotations", true)),
    });
    if values.version.has(Feature::LongGracePeriod) {
        const FIELD: &str = "terminationGracePeriodSeconds";
        spec.set(
            &[FIELD],
            unless(values.take_exactly(FIELD), &arc::controller_grace_period(values.version).to_string()),
        );
    }
    for field in ["affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations", "volumes"] {
        spec.set(&[field], values.take(field));
    }
    pod::keyed(&pod::without_repeated_env(values, &spec))
}
