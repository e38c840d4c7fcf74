//! A legacy runner's pod, as a mode and what differs from that mode's preset.

use runner_fleet_core::api::ContainerMode;
use runner_fleet_core::arc::{self, legacy};
use runner_fleet_core::kubernetes::OS_LABEL;
use runner_fleet_core::resolve::{DIND, RUNNER};
use runner_fleet_core::view::{ContainerFields, Metadata, PodFields, PodTemplate, SetFields};
use runner_fleet_core::yaml::{Node, node};

use super::containers::{self, Mover};
use super::controller::Controller;
use super::fields::Fields;
use crate::intake::Intake;
use crate::pod_fields::keyed;
use crate::tool_fields::own_metadata;

const DOCKER: &str = "docker";
const WORK: &str = "work";
/// These mean in a legacy runner what they do in a pod.
const POD_FIELDS: [&str; 18] = [
    "affinity",
    "automountServiceAccountToken",
    "containers",
    "dnsConfig",
    "dnsPolicy",
    "enableServiceLinks",
    "hostAliases",
    "imagePullSecrets",
    "initContainers",
    "nodeSelector",
    "priorityClassName",
    "runtimeClassName",
    "securityContext",
    "serviceAccountName",
    "terminationGracePeriodSeconds",
    "tolerations",
    "topologySpreadConstraints",
    "volumes",
];
/// The legacy controller put these on its pods, and nothing will now.
const OWN_LABELS: [&str; 3] = ["runner-deployment-name", "runnerset-name", "actions-runner"];

/// `spec` is a RunnerSet's pod. The other kinds have its fields among their `own`.
pub(super) fn layer(
    own: &mut Fields,
    spec: Option<Node>,
    metadata: &Node,
    controller: &Controller,
    intake: &mut Intake<'_>,
) -> (ContainerMode, Node) {
    let is_stateful = spec.is_some();
    let mut spec = spec.unwrap_or_else(|| Node::map(POD_FIELDS.map(|field| (field.into(), own.take(field)))));
    let mut listed = spec.remove(&["containers"]).items().to_vec();
    let mut runner = extract(&mut listed, RUNNER);
    let image = [own.take("image"), runner.remove(&["image"])].into_iter().find(|image| !image.text().is_empty());
    let image = image.unwrap_or_else(|| Node::from(controller.own_runner_image()).at(&controller.origin));
    let is_within = own.take("dockerdWithinRunnerContainer").is_true();
    let mode = mode(own, is_within, image.text());
    let mut daemon = if mode.is_dind() { extract(&mut listed, DOCKER) } else { Node::default() };
    if !is_stateful {
        fill(
            &mut runner,
            own,
            [
                ("env", "env"),
                ("envFrom", "envFrom"),
                ("imagePullPolicy", "imagePullPolicy"),
                ("resources", "resources"),
            ],
            intake,
        );
        append(&mut runner, "volumeMounts", &own.take("volumeMounts"));
        listed.extend_from_slice(own.take("sidecarContainers").items());
    }
    let mut settings = Node::default();
    if mode.is_dind() {
        fill(&mut daemon, own, [("dockerEnv", "env"), ("dockerdContainerResources", "resources")], intake);
        append(&mut daemon, "volumeMounts", &own.take("dockerVolumeMounts"));
        settings.set(&["dind"], daemon_settings(own, controller));
        containers::as_daemon(&mut daemon, mode, controller);
    }
    if is_within && mode.is_dind() {
        containers::split(&mut runner, &mut daemon, intake);
    }
    containers::as_runner(&mut runner, &image, intake);
    containers::translate_variables(&mut runner, mode, &mut settings, intake);
    if mode.is_kubernetes() {
        settings.set(&["workVolumeClaim"], own.take("workVolumeClaimTemplate"));
        spec.set(&["serviceAccountName"], own.take("serviceAccountName"));
    }
    own.take_if("ephemeral", own.peek("ephemeral").is_true());
    own.take_if("workDir", matches!(own.peek("workDir").text(), "/runner/_work" | arc::WORK_DIRECTORY));
    add_volumes(&mut spec, own, mode, intake);
    if PodFields(&spec).volumes().named(WORK).is_some() && mode == ContainerMode::None {
        append(&mut runner, "volumeMounts", &node!([{"name": WORK, "mountPath": (arc::WORK_DIRECTORY)}]));
    }
    let built_in = [(RUNNER, runner), (DIND, daemon)].into_iter().filter(|(_, container)| !container.is_empty());
    let built_in = built_in
        .map(|(name, container)| container.overlaid(&node!({"name": name})).at(container.origin.or(intake.origin)));
    spec.set(&["containers"], built_in.chain(listed).collect::<Node>().or_absent());
    Mover { work_folder: own.peek("workDir").text(), intake }.pod(&mut spec);
    if spec["imagePullSecrets"].is_empty() {
        let secrets = controller.pull_secrets.iter().map(|name| node!({"name": name}));
        spec.set(&["imagePullSecrets"], secrets.collect::<Node>().or_absent());
    }
    // The preset has this, and a set's pods must not restart.
    spec.remove(&["restartPolicy"]);
    note_lost_labels(&spec, intake);
    settings.set(&["serviceAccountName"], PodFields(&spec).account());
    settings.set(&["os"], (PodFields(&spec).node_selector()[OS_LABEL].text() == "windows").then_some("windows"));
    let mut layer = keyed(&spec).overlaid(&settings);
    layer.set(
        &["pod"],
        SetFields(&layer).pod().0.overlaid(&intake.metadata(Metadata(&own_metadata(Metadata(metadata))), true)),
    );
    (mode, layer)
}

fn mode(own: &mut Fields, is_within: bool, image: &str) -> ContainerMode {
    let has_sidecar = !own.take("dockerEnabled").is_false();
    match own.take_if("containerMode", own.peek("containerMode").text() == "kubernetes").is_null() {
        false => ContainerMode::Kubernetes,
        true if is_within && image.contains("rootless") => ContainerMode::DindRootless,
        true if is_within || has_sidecar => ContainerMode::Dind,
        true => ContainerMode::None,
    }
}

fn extract(containers: &mut Vec<Node>, name: &str) -> Node {
    let at = containers.iter().position(|container| ContainerFields(container).name().text() == name);
    let mut container = at.map(|at| containers.remove(at)).unwrap_or_default();
    container.remove(&["name"]);
    container
}

/// Fills a container from the legacy shorthand fields, which count only where the container's own field is empty.
/// Requests and limits are filled separately.
fn fill<const N: usize>(container: &mut Node, own: &mut Fields, fields: [(&str, &str); N], intake: &mut Intake<'_>) {
    for (short, field) in fields {
        let value = own.take(short);
        let parts = match field {
            "resources" => {
                value.entries().map(|(part, amounts)| (vec![field, part.as_str()], amounts)).collect::<Vec<_>>()
            }
            _ => vec![(vec![field], &value)],
        };
        for (path, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
            if container.dig(&path).is_empty() {
                container.set(&path, value);
            } else {
                let message = format!("legacy ARC ignored `{short}`, since the entry of `containers` has its own");
                intake.left_out(&value.origin, message, "add what you meant to the fleet");
            }
        }
    }
}

fn append(parent: &mut Node, field: &str, more: &Node) {
    let all = parent[field].items().iter().chain(more.items()).collect::<Node>();
    parent.set(&[field], all.at(parent[field].origin.or(&more.origin)).or_absent());
}

fn daemon_settings(own: &mut Fields, controller: &Controller) -> Node {
    // An empty mirror turns off the one that the controller gives by default.
    let is_stated = own.peek("dockerRegistryMirror").is_present();
    let mirror = Some(own.take("dockerRegistryMirror"))
        .filter(|_| is_stated)
        .unwrap_or_else(|| controller.mirror.as_ref().into());
    let daemon = (mirror.is_present()).then(|| node!({"registry-mirrors": [mirror]}));
    node!({"mtu": (own.take("dockerMTU")), "daemon": daemon}).or_absent()
}

fn add_volumes(spec: &mut Node, own: &mut Fields, mode: ContainerMode, intake: &mut Intake<'_>) {
    for template in own.take("volumeClaimTemplates").items() {
        let message = "each runner now gets a new, empty volume, where legacy ARC handed the same ones on";
        intake.note(&template.origin, message, "if it was a cache, use a registry mirror or a shared volume instead");
        let source = node!({"volumeClaimTemplate": {"spec": (PodTemplate(template).spec().0)}});
        append(
            spec,
            "volumes",
            &Node::list([node!({"name": (template.metadata().name()), "ephemeral": source}).at(&template.origin)]),
        );
    }
    // These fields shaped the volume of the work folder only for a runner without a Docker daemon.
    let has_work = PodFields(spec).volumes().named(WORK).is_some();
    let is_own_volume = own.peek("volumeSizeLimit").to_text().is_some_and(|size| size == "0");
    let shapes_work = mode == ContainerMode::None && !has_work && !is_own_volume;
    let shape = node!({
        "sizeLimit": (own.take_if("volumeSizeLimit", shapes_work)),
        "medium": (own.take_if("volumeStorageMedium", shapes_work)),
    });
    if !shape.is_empty() {
        append(spec, "volumes", &node!([{"name": WORK, "emptyDir": shape}]));
    }
}

fn note_lost_labels(spec: &Node, intake: &mut Intake<'_>) {
    let mut judge = |node: &Node| {
        let mut keys = node["matchLabels"].keys().chain([node["key"].text()]);
        if let Some(label) = keys.find(|key| OWN_LABELS.contains(key)) {
            let message = format!("no pod will have the label `{label}`, which {} set", legacy::GROUP);
            intake.note(
                &node.origin,
                message,
                "select `actions.github.com/scale-set-name` instead, also in budgets and policies",
            );
        }
    };
    for field in ["affinity", "topologySpreadConstraints"] {
        spec[field].walk(&mut judge);
    }
}
