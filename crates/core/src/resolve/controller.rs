//! The controller: where it runs, its image, and its pod if the fleet installs it.

use super::images::Images;
use super::kustomized::Kustomized;
use super::layer::Layer;
use super::merge::Merged;
use super::pod::{Pod, PodContext, PodRole};
use super::preset;
use crate::api;
use crate::arc::flags::FLAGS;
use crate::arc::{self, Version, key};
use crate::diagnostic::{Diagnostics, kind};
use crate::kubernetes::Image;
use crate::schema::{self, Schema};
use crate::view::{ControllerFields, FleetFields};
use crate::yaml::{Node, node};

pub const MANAGER: &str = "manager";
/// Copied from a set to its listener, these make Argo CD take the listener for its own and prune it.
const TRACKING_LABELS: [&str; 2] = [key::INSTANCE, "argocd.argoproj.io/instance"];

pub struct Controller {
    pub name: String,
    pub namespace: String,
    pub account: String,
    pub image: String,
    /// Before `images` and `registries`, which each pod applies for itself.
    pub(super) written_image: String,
    pub pins_listeners: bool,
    pub replicas: u32,
    pub selector: Node,
    /// The fleet's and the controller's own.
    pub labels: Node,
    pub annotations: Node,
    /// Present if the fleet installs it.
    pub pod: Option<Pod>,
}

/// An address to listen on, such as `:8080`.
#[derive(Clone, Copy)]
pub struct Listen<'a>(pub &'a str);

impl Listen<'_> {
    pub fn port(self) -> Option<u32> {
        self.0.rsplit_once(':')?.1.parse::<u16>().ok().filter(|port| *port > 0).map(u32::from)
    }
}

impl Controller {
    pub const DEFAULT_NAME: &str = "arc-gha-rs-controller";
    pub const DEFAULT_NAMESPACE: &str = "arc-systems";

    /// The chart's selector. A Deployment's can never change, so ours has to match it.
    pub fn chart_selector(chart: &str, namespace: &str, release: &str) -> Node {
        node!({(key::NAME): chart, "app.kubernetes.io/namespace": namespace, (key::INSTANCE): release})
    }

    /// `spec` is the fleet's, with its nulls.
    pub(super) fn resolve(
        settings: &api::Controller,
        spec: FleetFields<'_>,
        version: Version,
        kustomized: &Kustomized,
        images: &Images,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let shape = &Schema::get().controller;
        let layer = Layer::new(shape, spec.controller().0, diagnostics);
        let mut merged = Merged::new(shape, [&layer], diagnostics);
        let image = settings.image.as_deref();
        let in_container = merged.tree.remove(&["containers", MANAGER, "image"]);
        if in_container.is_present() {
            let message = "the controller's image also goes to its listeners, and so is not the container's alone";
            diagnostics.push(kind::MISPLACED_FIELD.at(&in_container.origin, message, "write it as `controller.image`"));
        }
        let user = ControllerFields(&merged.tree);
        let name = settings.name.as_deref().unwrap_or(Self::DEFAULT_NAME);
        let namespace = settings.namespace.as_deref().unwrap_or(Self::DEFAULT_NAMESPACE);
        let pins_listeners = settings.install || image.is_some();
        let written_image = tagged(image.unwrap_or(arc::CONTROLLER_IMAGE), version);
        // The tag that `arcVersion` gives is no patch's, so `images` may replace it.
        let stated = if image == Some(&written_image) { user.image().clone() } else { (&written_image).into() };
        let changed = if pins_listeners { images.changed(&stated, diagnostics) } else { None };
        let selector = match user.selector() {
            selector if selector.is_empty() => Self::chart_selector(key::CONTROLLER_PART, namespace, "arc"),
            selector => selector.clone(),
        };
        let mut controller = Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            account: settings.service_account.name.as_deref().unwrap_or(name).to_owned(),
            image: changed.unwrap_or(stated).text().to_owned(),
            written_image,
            pins_listeners,
            replicas: settings.replicas.unwrap_or(1),
            selector: selector.overlaid(&kustomized.selector),
            labels: spec.labels().without_nulls().overlaid(user.labels()),
            annotations: spec.annotations().without_nulls().overlaid(user.annotations()),
            pod: None,
        };
        if settings.install {
            let mut tree =
                merged.over(&preset::layered(shape, [controller.preset(settings, user.0, version, kustomized)]));
            schema::require_fields(shape, &mut tree, &layer.values.origin, diagnostics);
            let (labels, annotations, account) =
                (&controller.labels, &controller.annotations, Some(controller.account.clone()));
            let context = PodContext {
                role: PodRole::Controller,
                labels,
                annotations,
                account,
                dind_sidecar: false,
                merged: &merged,
                images,
            };
            controller.pod = Some(Pod::finish(&mut tree, context, diagnostics));
            merged.check_nulls(&tree, diagnostics);
        }
        controller
    }

    fn preset(&self, settings: &api::Controller, user: &Node, version: Version, kustomized: &Kustomized) -> Node {
        let metrics = settings.metrics.enabled.then(|| metrics_address(&settings.metrics.controller_manager_addr));
        let port = |name, address: Option<&str>| {
            Some(node!({"name": name, "containerPort": (Listen(address?).port()?), "protocol": "TCP"}))
        };
        let probe = |path, delay: u32, period: u32| {
            let port = Listen(settings.flags.health_probe_bind_address.as_deref()?).port()?;
            Some(
                node!({"httpGet": {"path": path, "port": port}, "initialDelaySeconds": delay, "periodSeconds": period}),
            )
        };
        let ports = node!([(port("metrics", metrics)), (port("pprof", settings.pprof.addr.as_deref()))]);
        node!({
            "containers": {MANAGER: {
                "image": (&self.written_image),
                "imagePullPolicy": ((!ControllerFields(user).container_defaults().has("imagePullPolicy")).then_some("IfNotPresent")),
                "command": ["/manager"],
                "args": (self.arguments(settings, user, version, kustomized)),
                "ports": (ports.or_absent()),
                "livenessProbe": (probe("/healthz", 15, 20)),
                "readinessProbe": (probe("/readyz", 5, 10)),
                "env": {
                    (arc::LISTENER_IMAGE_VARIABLE): (&self.written_image),
                    "CONTROLLER_MANAGER_POD_NAMESPACE": {
                        "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}},
                    },
                },
                "volumeMounts": {"/tmp": "tmp"},
            }},
            "volumes": {"tmp": {"emptyDir": {}}},
            "pod": {
                "annotations": {"kubectl.kubernetes.io/default-container": MANAGER},
                "terminationGracePeriodSeconds": (arc::controller_grace_period(version)),
            },
        })
    }

    fn arguments(&self, settings: &api::Controller, user: &Node, version: Version, kustomized: &Kustomized) -> Node {
        let mut arguments = vec!["--auto-scaling-runner-set-only".to_owned()];
        if self.replicas > 1 {
            let lease = kustomized.affixes.around(&self.name);
            arguments.extend(["--enable-leader-election".to_owned(), format!("--leader-election-id={lease}")]);
        }
        let pull_secrets = ControllerFields(user).pod()["imagePullSecrets"]
            .items()
            .iter()
            .filter_map(|secret| secret["name"].as_str());
        arguments.extend(pull_secrets.map(|name| format!("{}{name}", arc::PULL_SECRET_FLAG)));
        let values = flag_values(settings, user);
        for flag in FLAGS.iter().filter(|flag| flag.versions.contains(version)) {
            let default =
                Node::from(flag.default.filter(|(_, versions)| versions.contains(version)).map(|(default, _)| default));
            let value = Some(values.dig(&flag.path())).filter(|value| value.is_present()).unwrap_or(&default);
            let each = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
            arguments.extend(each.iter().filter_map(Node::to_text).map(|value| format!("--{}={value}", flag.argument)));
        }
        arguments.into_iter().collect()
    }
}

/// The user's settings, with the flags that follow from others.
fn flag_values(settings: &api::Controller, user: &Node) -> Node {
    let (metrics, excluded) = (&settings.metrics, &settings.flags.exclude_label_propagation_prefixes);
    let if_enabled = |value, otherwise| if metrics.enabled { value } else { otherwise };
    let mut values = user.overlaid(&node!({"metrics": {
        "listenerAddr": (if_enabled(metrics_address(&metrics.listener_addr), "0")),
        "listenerEndpoint": (if_enabled(metrics.endpoint(), "")),
        "controllerManagerAddr": (if_enabled(metrics_address(&metrics.controller_manager_addr), "0")),
    }}));
    let tracking = TRACKING_LABELS.into_iter().filter(|label| !excluded.iter().any(|prefix| prefix == label));
    values.set(
        &["flags", "excludeLabelPropagationPrefixes"],
        excluded.iter().map(String::as_str).chain(tracking).collect::<Node>(),
    );
    values
}

fn metrics_address(written: &Option<String>) -> &str {
    written.as_deref().unwrap_or(":8080")
}

fn tagged(image: &str, version: Version) -> String {
    if Image::new(image).tag.is_some() || image.contains('@') { image.to_owned() } else { format!("{image}:{version}") }
}
