//! A rendered manifest, read as the [`Set`] or the [`Pod`] that a fleet would give.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::container::Container;
use super::pod::{Pod, PodRole};
use super::preset::{CERTIFICATE_VOLUME, DIND, INIT_ROOTLESS, RUNNER};
use super::set::{DeclaredAccount, Set};
use crate::api::{Account, ContainerMode};
use crate::arc::{self, JOB_CONTAINER, LISTENER_CONTAINER};
use crate::diagnostic::{Diagnostics, Source};
use crate::kubernetes::{ENFORCED_LEVEL, Kind, ObjectId};
use crate::references;
use crate::schema::{self, Schema};
use crate::view::{PodTemplate, SetFields, SetSpec};
use crate::yaml::{self, Dialect, Node, node};

/// Manifests, by their ids.
pub type Objects<'a> = BTreeMap<ObjectId, &'a Node>;

impl Set {
    /// `objects` are those beside it, which may hold its accounts, its files and its namespace.
    pub fn of_manifest(manifest: &Node, objects: &Objects<'_>, diagnostics: &mut Diagnostics) -> Self {
        let (id, spec) = (ObjectId::of(manifest), SetSpec::of(manifest));
        let beside = |kind: Kind<'_>, name: &str| objects.get(&kind.id(&id.namespace, name)).copied();
        let file = |name: &str, key: &str| Some(parsed(&beside(Kind::CONFIG_MAP, name)?["data"][key], name));
        let job_template = references::job_template_of(spec.pod().spec().0).and_then(|(name, key)| file(name, key));

        let mut layer = as_layer(spec.pod())
            .overlaid(&Node::map(arc::SPEC_FIELDS.map(|(field, key)| (key.into(), spec.0[field].clone()))));
        layer.set(&["listener"], as_layer(spec.listener()));
        layer.set(&["job"], job_template.as_ref().map(PodTemplate).map(as_layer));
        layer.set(&["name"], manifest.metadata().name());
        layer.set(&["namespace"], manifest.metadata().namespace());
        let namespace = objects.get(&Kind::NAMESPACE.id("", &id.namespace));
        layer.set(&["podSecurity"], namespace.map(|namespace| &namespace.metadata().labels()[ENFORCED_LEVEL]));
        let mut tree = read(&layer, diagnostics);
        // ARC and the hooks make these containers, whatever a template says.
        tree.set(&["listener", "containers", LISTENER_CONTAINER, "name"], LISTENER_CONTAINER);
        tree.set(&["job", "containers", JOB_CONTAINER, "name"], JOB_CONTAINER);

        let pod = pod(PodRole::Runner, SetFields(&tree), spec.pod().0);
        let runner = pod.container(RUNNER);
        let mode = mode_of(&pod);
        let names_template = runner.is_some_and(|runner| runner.variable(arc::HOOK_TEMPLATE_VARIABLE).is_set());
        let job = (mode.is_kubernetes() && (job_template.is_some() || !names_template))
            .then(|| self::pod(PodRole::Job, SetFields(&tree).job(), job_template.as_ref().unwrap_or(Node::ABSENT)));
        tree.set(&["containerMode"], Node::from(mode.as_str()).at(&spec.pod().0.origin));
        tree.set(&["dind", "daemon"], daemon_config_map(&pod).and_then(|name| file(name, "daemon.json")));
        if SetFields(&tree).server_tls().is_present() {
            tree.set(&["githubServerTLS", "runnerMountPath"], runner.and_then(certificate_folder));
        }
        let accounts = [&pod].into_iter().chain(&job).filter_map(|pod| pod.account.as_deref());
        let declared = |name: &str| {
            let tree = beside(Kind::ACCOUNT, name)?;
            let tree = tree.overlaid(&node!({"annotations": (tree.metadata().annotations())}));
            Some(Rc::new(DeclaredAccount { name: name.into(), tree, settings: Account::default() }))
        };
        Self {
            origin: manifest.origin.clone(),
            name: id.name.to_string(),
            runs_on: arc::runs_on(manifest).to_owned(),
            namespace: id.namespace.to_string(),
            url: spec.url().text().to_owned(),
            mode,
            account: pod.account.clone().unwrap_or_default(),
            declared_accounts: accounts.filter_map(declared).collect(),
            listener: self::pod(PodRole::Listener, SetFields(&tree).listener(), spec.listener().0),
            tree,
            pod,
            job,
            named: OnceCell::new(),
        }
    }
}

impl Pod {
    /// That of a Deployment, a CronJob or their like.
    pub fn of_template(role: PodRole, template: &Node, diagnostics: &mut Diagnostics) -> Self {
        pod(role, SetFields(&read(&as_layer(PodTemplate(template)), diagnostics)), template)
    }
}

fn read(layer: &Node, diagnostics: &mut Diagnostics) -> Node {
    schema::read(&Schema::get().settings, layer, diagnostics).unwrap_or_default().without_nulls()
}

/// A file in a ConfigMap. Its lines are not those of the manifest, so it has none.
fn parsed(file: &Node, config_map: &str) -> Node {
    let source = Source::named(format!("{}/{config_map}", Kind::CONFIG_MAP.name));
    let documents = yaml::parse(&source, file.text(), Dialect::Kustomize, &mut Diagnostics::default());
    documents.into_iter().flatten().next().map(|document| document.root).unwrap_or_default()
}

/// A PodTemplateSpec, as a layer would say it.
fn as_layer(template: PodTemplate<'_>) -> Node {
    let mut fields = template.spec().0.clone();
    let mut layer =
        Node::map(["containers", "initContainers", "volumes"].map(|key| (key.into(), fields.remove(&[key]))));
    for account in ["serviceAccountName", "serviceAccount"] {
        fields.remove(&[account]);
    }
    for field in ["labels", "annotations"] {
        fields.set(&[field], &template.metadata().0[field]);
    }
    layer.set(&["pod"], fields);
    layer
}

fn pod(role: PodRole, layer: SetFields<'_>, template: &Node) -> Pod {
    let containers = |collection: &str| layer.0[collection].values().cloned().map(Container).collect();
    let mut fields = layer.pod().0.clone();
    Pod {
        named: OnceCell::new(),
        role,
        labels: fields.remove(&["labels"]),
        annotations: fields.remove(&["annotations"]),
        account: PodTemplate(template).spec().account().as_str().map(str::to_owned),
        containers: containers("containers"),
        init_containers: containers("initContainers"),
        volumes: layer.volumes().clone(),
        fields,
        ordered_by_name: None,
        env_circle: None,
    }
}

/// A manifest states no mode. This is the one that its pod behaves as.
fn mode_of(pod: &Pod) -> ContainerMode {
    let variable = |name| pod.container(RUNNER).map_or("", |runner| runner.variable(name).value().text());
    match variable(arc::HOOKS_VARIABLE).rsplit('/').nth(1) {
        Some("k8s-novolume") => ContainerMode::KubernetesNovolume,
        Some("k8s") => ContainerMode::Kubernetes,
        _ if pod.container(DIND).is_none() || variable("DOCKER_HOST").is_empty() => ContainerMode::None,
        _ if pod.container(INIT_ROOTLESS).is_some() => ContainerMode::DindRootless,
        _ => ContainerMode::Dind,
    }
}

fn daemon_config_map(pod: &Pod) -> Option<&str> {
    let mount = pod.container(DIND)?.mounts().find(|mount| mount.path().text().ends_with("/daemon.json"))?;
    pod.volumes[mount.volume().text()]["configMap"]["name"].as_str()
}

fn certificate_folder(runner: &Container) -> Option<Node> {
    let path = runner.mounts().find(|mount| mount.volume().text() == CERTIFICATE_VOLUME)?.path();
    Some(Node::from(path.text().rsplit_once('/')?.0).at(&path.origin))
}
