//! ARC's objects, rendered or live, said as the values that would give them.

use std::collections::HashMap;

use super::Install;
use crate::api::{self, CHILD_KINDS};
use crate::arc::flags::{FLAGS, Values};
use crate::arc::{self, Version, key, rights};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::chart::keyed;
use crate::import::release::{Chart, Tool};
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::{Node, node};

pub(super) type Objects<'a> = HashMap<ObjectId, &'a Node>;

/// How the labels and annotations start that the controller, Helm and the tools around them write.
const TOOLS_KEYS: [&str; 12] = [
    key::PREFIX,
    key::SCALE_SET_ID,
    api::key::PREFIX,
    "app.kubernetes.io/",
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "deployment.kubernetes.io/",
    "helm.sh/",
    "helm.toolkit.fluxcd.io/",
    "kubectl.kubernetes.io/",
    "kustomize.toolkit.fluxcd.io/",
    "meta.helm.sh/",
];

pub(super) fn chart_of(manifest: &Node) -> Option<Chart> {
    let is_controller = || {
        manager(manifest)["args"]
            .items()
            .iter()
            .any(|argument| argument.text().starts_with("--auto-scaling-runner-set-only"))
    };
    match Kind::of(manifest) {
        arc::SET => Some(Chart::Set),
        Kind::DEPLOYMENT if is_controller() => Some(Chart::Controller),
        _ => None,
    }
}

fn manager(deployment: &Node) -> &Node {
    deployment["spec"]["template"]["spec"]["containers"].items().first().unwrap_or(Node::ABSENT)
}

fn without_tools_keys(map: &Node) -> Node {
    let own = map.entries().filter(|(name, _)| !TOOLS_KEYS.iter().any(|start| name.starts_with(start)));
    Node::map(own.map(|(name, value)| (name.clone(), value.clone()))).or_absent()
}

fn own_metadata(object: &Node) -> Node {
    Node::map(["labels", "annotations"].map(|field| (field.into(), without_tools_keys(&object["metadata"][field]))))
        .or_absent()
}

/// Without the fields whose value is the one that the API server fills in.
fn without_defaults(node: &Node) -> Node {
    let is_default = |key: &str, value: &Node| match key {
        "protocol" => value.text() == "TCP",
        "defaultMode" => value.as_int() == Some(0o644),
        "terminationMessagePath" => value.text() == "/dev/termination-log",
        "terminationMessagePolicy" => value.text() == "File",
        "schedulerName" => value.text() == "default-scheduler",
        "dnsPolicy" => value.text() == "ClusterFirst",
        "apiVersion" => node.has("fieldPath"),
        "divisor" => value.text() == "0",
        "name" | "type" => value.as_str() == Some(""),
        "creationTimestamp" => true,
        _ => false,
    };
    if node.is_list() {
        return node.items().iter().map(without_defaults).collect::<Node>().at(&node.origin);
    }
    let kept = node.entries().filter(|(key, value)| !is_default(key, value));
    let entry = |(key, value): (&smol_str::SmolStr, &Node)| {
        let is_free_text =
            matches!(key.as_str(), "labels" | "annotations" | "nodeSelector" | "matchLabels" | "volumeAttributes");
        (key.clone(), if is_free_text { value.clone() } else { without_defaults(value) })
    };
    if node.is_map() { Node::map(kept.map(entry)).at(&node.origin) } else { node.clone() }
}

pub(super) fn install(
    chart: Chart,
    manifest: &Node,
    objects: &Objects<'_>,
    with_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> Install {
    let metadata = &manifest["metadata"];
    let spec = if metadata.has("uid") { without_defaults(&manifest["spec"]) } else { manifest["spec"].without_nulls() };
    let beside = |kind: Kind<'_>, name: &str| objects.get(&kind.id(metadata["namespace"].text(), name)).copied();
    let (values, exact) = match chart {
        Chart::Set => {
            (set_values(manifest, &spec, &beside, with_secrets, diagnostics), node!({"name": (&metadata["name"])}))
        }
        Chart::Controller => controller_values(manifest, &spec, &beside, diagnostics),
    };
    let tag = Version::of_image(manager(manifest)["image"].text()).filter(|_| chart == Chart::Controller);
    Install {
        chart: Some(chart),
        name: super::text(&metadata["name"]),
        namespace: super::text(&metadata["namespace"]),
        version: metadata["labels"]
            .get(key::VERSION)
            .cloned()
            .unwrap_or_else(|| tag.map(|version| version.to_string()).into()),
        values,
        exact,
        tool: tool_of(metadata),
        origin: manifest.origin.clone(),
        ..Install::default()
    }
}

fn tool_of(metadata: &Node) -> Tool {
    let has =
        |start: &str| metadata["labels"].keys().chain(metadata["annotations"].keys()).any(|key| key.contains(start));
    match () {
        () if has("toolkit.fluxcd.io/") => Tool::Flux,
        () if has("argoproj.io/tracking-id") || has("argoproj.io/instance") => Tool::ArgoCd,
        () if has("meta.helm.sh/") => Tool::Helm,
        () => Tool::Other,
    }
}

type Beside<'a, 'o> = &'a dyn Fn(Kind<'_>, &str) -> Option<&'o Node>;

fn set_values<'o>(
    set: &Node,
    spec: &Node,
    beside: Beside<'_, 'o>,
    with_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> Node {
    // The other fields have the same names in the chart. One that it does not know is reported as left out.
    let mut values = spec.clone();
    for (field, value) in [("vaultConfig", "keyVault"), ("runnerScaleSetLabels", "scaleSetLabels")] {
        let moved = values.remove(&[field]);
        values.set(&[value], moved);
    }
    for (kind, field) in CHILD_KINDS {
        let moved = values.remove(&[field]).or_absent();
        values.set(&["resourceMeta", kind], moved);
    }
    values.set(&["runnerScaleSetName"], arc::runs_on(set));
    values.set(&["resourceMeta", "autoscalingRunnerSet"], own_metadata(set));
    values.remove(&["template", "metadata", "annotations", api::key::STAMP]);

    let named = |annotation: &str| set["metadata"]["annotations"][annotation].as_str().unwrap_or_default();
    let manager = [named(key::CLEANUP_MANAGER_BINDING), named(api::key::MANAGER_ROLE)]
        .into_iter()
        .find_map(|name| beside(Kind::BINDING, name));
    let controller = manager.and_then(|binding| binding["subjects"].items().first());
    values.set(
        &["controllerServiceAccount"],
        controller.map(|account| node!({"name": (&account["name"]), "namespace": (&account["namespace"])})),
    );

    let secret = spec["githubConfigSecret"].text();
    if secret == named(key::CLEANUP_SECRET) {
        let text = |value: &Node| String::from_utf8(value.to_typed::<k8s_openapi::ByteString>().ok()?.0).ok();
        let data = beside(Kind::SECRET, secret).filter(|_| with_secrets).map(|secret| &secret["data"]);
        let data = data.map(|data| Node::map(data.entries().map(|(key, value)| (key.clone(), text(value).into()))));
        // The chart's own Secret goes with the chart, which the conversion of values says.
        values.set(
            &["githubConfigSecret"],
            data.filter(|data| !data.is_empty()).unwrap_or_else(|| node!({"left_out": "true"})),
        );
    }
    charts_account(&mut values, beside, diagnostics);
    values
}

/// The account that the chart generated goes with it, so the fleet's takes its place.
fn charts_account<'o>(values: &mut Node, beside: Beside<'_, 'o>, diagnostics: &mut Diagnostics) {
    let pod = values["template"]["spec"].clone();
    let account = pod["serviceAccountName"].text();
    let is_kubernetes = account.ends_with("-gha-rs-kube-mode");
    if account.is_empty() {
        values.set(&["template", "spec", "serviceAccountName"], "default");
    } else if is_kubernetes || account.ends_with("-gha-rs-no-permission") {
        values.remove(&["template", "spec", "serviceAccountName"]);
        let kind = if is_kubernetes { "kubernetesModeServiceAccount" } else { "noPermissionServiceAccount" };
        values.set(&["accountMetadata", kind], beside(Kind::ACCOUNT, account).map(own_metadata));
    }
    if !is_kubernetes {
        return;
    }
    let mut variables = pod["containers"].items().iter().flat_map(|container| container["env"].items());
    let has_volume = !variables.any(|variable| variable["value"].text().contains("/k8s-novolume/"));
    values.set(&["containerMode", "type"], if has_volume { "kubernetes" } else { "kubernetes-novolume" });
    let Some(role) = beside(Kind::ROLE, account) else {
        let help = "give all of the release's manifests, or add any extra rules to `spec.roles`";
        return diagnostics.push(kind::IMPORT_NOTE.at(
            &pod["serviceAccountName"].origin,
            "its Role is not here, so the chart's own rules are assumed",
            help,
        ));
    };
    let built_in = Node::from_typed(&rights::container_hooks(has_volume));
    let is_within = |rule: &Node, own: &Node| {
        ["apiGroups", "resources", "verbs"]
            .iter()
            .all(|field| rule[field].items().iter().all(|item| own[field].items().contains(item)))
    };
    let extra = role["rules"].items().iter().filter(|rule| !built_in.items().iter().any(|own| is_within(rule, own)));
    values.set(&["containerMode", "kubernetesModeAdditionalRoleRules"], extra.collect::<Node>().or_absent());
}

/// The values, and the fields of `controller` that no value gives.
fn controller_values<'o>(
    deployment: &Node,
    spec: &Node,
    beside: Beside<'_, 'o>,
    diagnostics: &mut Diagnostics,
) -> (Node, Node) {
    let (selector, template) = (&spec["selector"]["matchLabels"], &spec["template"]);
    let mut pod = template["spec"].clone();
    let mut containers = pod.remove(&["containers"]).items().to_vec();
    let mut manager = if containers.is_empty() { Node::default() } else { containers.remove(0) };
    let without = |list: Node, names: &[&str]| {
        list.items().iter().filter(|item| !names.contains(&item["name"].text())).collect::<Node>().or_absent()
    };
    let (name, image) = (pod.remove(&["serviceAccountName"]), manager.remove(&["image"]));
    let account = beside(Kind::ACCOUNT, name.text());
    let is_charts = account.is_some_and(|account| account["metadata"]["labels"].has(key::PART_OF));
    let mut labels = template["metadata"]["labels"].clone();
    selector.keys().for_each(|key| drop(labels.remove(&[key])));
    let mut values = node!({
        "fullnameOverride": (&deployment["metadata"]["name"]),
        "replicaCount": (&spec["replicas"]),
        "labels": (without_tools_keys(&deployment["metadata"]["labels"])),
        "podLabels": (without_tools_keys(&labels)),
        "podAnnotations": (without_tools_keys(&template["metadata"]["annotations"])),
        "serviceAccount": {"name": name, "create": is_charts, "annotations": (account.filter(|_| is_charts).map(|account| own_metadata(account)["annotations"].clone()))},
        "image": {"repository": (image.text().strip_suffix(&format!(":{}", Version::tag_of(image.text()).unwrap_or_default())).unwrap_or(image.text())),
            "tag": (Version::tag_of(image.text()).filter(|_| !image.text().contains('@'))), "pullPolicy": (manager.remove(&["imagePullPolicy"]))},
        "env": (without(manager.remove(&["env"]), &[arc::LISTENER_IMAGE_VARIABLE, "CONTROLLER_MANAGER_POD_NAMESPACE"])),
        "resources": (manager.remove(&["resources"])),
        "securityContext": (manager.remove(&["securityContext"])),
        "volumeMounts": (without(manager.remove(&["volumeMounts"]), &["tmp"])),
        "volumes": (without(pod.remove(&["volumes"]), &["tmp"])),
        "podSecurityContext": (pod.remove(&["securityContext"])),
    });
    for field in ["affinity", "imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations"] {
        values.set(&[field], pod.remove(&[field]));
    }
    flags(&manager.remove(&["args"]), &mut values, diagnostics);
    // The fleet makes these from the flags.
    ["command", "ports", "livenessProbe", "readinessProbe"].iter().for_each(|field| drop(manager.remove(&[field])));
    ["serviceAccount", "restartPolicy"].iter().for_each(|field| drop(pod.remove(&[field])));
    let version = Version::parse(deployment["metadata"]["labels"][key::VERSION].text()).unwrap_or(Version::NEWEST);
    if pod["terminationGracePeriodSeconds"].as_int() == Some(arc::controller_grace_period(version).into()) {
        pod.remove(&["terminationGracePeriodSeconds"]);
    }
    manager.set(&["name"], "manager");
    pod.set(
        &["containers"],
        Node::from_iter((manager.entries().len() > 1).then_some(manager).into_iter().chain(containers)).or_absent(),
    );
    (values, keyed(&pod).overlaid(&node!({"selector": selector})))
}

fn flags(arguments: &Node, values: &mut Node, diagnostics: &mut Diagnostics) {
    const DERIVED: [&str; 4] = [
        "auto-scaling-runner-set-only",
        "enable-leader-election",
        "leader-election-id",
        "auto-scaler-image-pull-secrets",
    ];
    for argument in arguments.items() {
        let written = argument.text().trim_start_matches('-');
        let (name, value) = written.split_once('=').unwrap_or((written, ""));
        match FLAGS.iter().find(|flag| flag.argument == name) {
            Some(flag) => {
                let (path, text) = (flag.path(), Node::from(value).at(&argument.origin));
                let value = match flag.values {
                    Values::Texts => values.dig(&path).items().iter().chain([&text]).collect(),
                    Values::Number => {
                        value.parse::<i64>().map_or(text, |number| Node::from(number).at(&argument.origin))
                    }
                    _ => text,
                };
                values.set(&path, value);
            }
            None if DERIVED.contains(&name) => {}
            None => diagnostics.push(kind::NOT_IMPORTED.at(
                &argument.origin,
                format!("a fleet has no field for the flag `--{name}`"),
                "leave the controller out, and write `controller.containers.manager.args` by hand",
            )),
        }
    }
    if values["metrics"].values().all(|address| matches!(address.text(), "" | "0")) {
        values.remove(&["metrics"]);
    }
}
