//! One runner: its layers merged over its preset, its names and its pods.

use std::rc::Rc;

use smol_str::SmolStr;

use super::merge::{Merged, deserialize};
use super::pod::{Pod, PodRole, Recipe};
use super::preset::{self, Certificate, DIND, DIND_CONTAINERS, Daemon, Inputs, JOB_TEMPLATE, Presets, RUNNER};
use super::stack::Stack;
use super::{BuiltIn, Fleet, GITHUB, Scope, names};
use crate::api::{ContainerMode, Os, Settings};
use crate::arc::{self, Feature, HOOK_TEMPLATE_VARIABLE};
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::schema::{self, Schema, Shape, merge};
use crate::yaml::{self, Node, Style, node};

pub const DEFAULT_NAMESPACE: &str = "arc-runners";

pub struct Runner {
    pub key: SmolStr,
    pub scope: Rc<Scope>,
    /// Its highest entry.
    pub origin: Origin,
    pub name: String,
    pub runs_on: String,
    pub namespace: String,
    pub url: String,
    pub settings: Settings,
    /// Every final value, with its origin.
    pub tree: Node,
    /// The fleet's and the runner's own.
    pub labels: Node,
    pub annotations: Node,
    pub account: String,
    pub pod: Pod,
    pub listener: Pod,
    /// Whether the listener differs from the one that the controller makes unasked.
    pub has_listener_template: bool,
    /// In the kubernetes modes, unless the user mounts a template by hand.
    pub job: Option<Pod>,
    pub files: Vec<ConfigFile>,
}

/// A file that a runner mounts from a ConfigMap. The name follows the content, so a change rolls its runners.
#[derive(Clone)]
pub struct ConfigFile {
    pub config_map: String,
    pub key: &'static str,
    content: Node,
}

impl ConfigFile {
    fn new(fleet: &Fleet, purpose: &str, key: &'static str, content: Node) -> Self {
        Self { config_map: format!("{}-{purpose}-{}", fleet.name, yaml::digest(&content, 10)), key, content }
    }

    pub fn text(&self) -> String {
        if self.key.ends_with(".json") {
            yaml::to_json(&self.content)
        } else {
            yaml::to_yaml(&self.content, Style::Manifest)
        }
    }
}

impl Runner {
    pub fn mode(&self) -> ContainerMode {
        self.settings.container_mode
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        [&self.pod, &self.listener].into_iter().chain(&self.job)
    }

    /// The runner's account and its job pods'.
    pub fn accounts(&self) -> impl Iterator<Item = &str> {
        self.pods().filter_map(|pod| pod.account.as_deref())
    }

    /// The Secret with its GitHub credentials, unless they are in a vault.
    pub fn secret(&self) -> Option<&str> {
        self.settings.key_vault.is_none().then_some(&self.settings.github_config_secret)
    }

    /// The fields of its set that say how to reach GitHub.
    pub fn connection(&self) -> Node {
        let certificate = self.tree["githubServerTLS"].get("certificateFrom");
        node!({
            "githubConfigUrl": (&self.url),
            "githubConfigSecret": (&self.tree["githubConfigSecret"]),
            "proxy": (self.tree["proxy"].clone().or_absent()),
            "githubServerTLS": (certificate.map(|from| node!({"certificateFrom": from}))),
            "vaultConfig": (&self.tree["keyVault"]),
        })
    }

    /// `acme/web/small`, for messages.
    pub fn title(&self) -> String {
        format!("{}/{}", self.scope.key, self.key)
    }
}

/// Nothing for a runner that is not enabled.
pub(super) fn resolve(
    fleet: &Fleet,
    stack: &Stack,
    presets: &mut Presets,
    diagnostics: &mut Diagnostics,
) -> Option<Runner> {
    let shape = &Schema::get().settings;
    let mut merged = Merged::new(shape, stack.layers.iter().map(Rc::as_ref), diagnostics);
    if merged.tree["enabled"] == false.into() {
        return None;
    }
    schema::require_fields(shape, &mut merged.tree, &stack.origin, diagnostics);
    let settings: Settings = diagnostics.ok(deserialize(&merged.tree))?;
    let mode = settings.container_mode;
    settle_dind_containers(&mut merged.tree, mode, diagnostics);
    let (merged, user) = (&merged, &merged.tree);

    let labels = fleet.written()["labels"].overlaid(&user["labels"]);
    let annotations = fleet.written()["annotations"].overlaid(&user["annotations"]);
    let is_labelled = !labels.is_empty() || !annotations.is_empty();
    let recipe = |role, account| Recipe {
        role,
        labels: &labels,
        annotations: &annotations,
        account,
        dind_sidecar: false,
        merged,
    };

    // The runner pod names the job template by its hash, so the job pod comes first.
    let makes_jobs = mode.is_kubernetes() && !user["containers"][RUNNER]["env"].has(HOOK_TEMPLATE_VARIABLE);
    let mut job_tree = Node::default();
    let job = makes_jobs.then(|| {
        job_tree = merged.over(&preset::job(!user["job"]["pod"]["securityContext"].is_empty()));
        let account = user["job"]["serviceAccountName"].as_str().map(str::to_owned);
        Pod::finish(&mut job_tree, recipe(PodRole::Job, account), diagnostics)
    });
    let job_file = job.as_ref().filter(|_| is_labelled || !user["job"].is_empty());
    let job_file = job_file.map(|job| ConfigFile::new(fleet, "job", JOB_TEMPLATE.1, job.template()));
    let daemon_file = daemon_file(fleet, &settings, user);

    let inputs = preset_inputs(fleet, &settings, user, daemon_file.as_ref(), job_file.as_ref());
    let has_listener_template =
        is_labelled || !user["listener"].is_empty() || inputs.listener_image.is_some() || inputs.listener_on_linux;
    let dind_sidecar = mode.is_dind() && inputs.daemon.sidecar;
    let mut tree = merged.over(&presets.get(inputs));
    tree.set(&["job"], &job_tree["job"]);
    fill_work_claim(&mut tree);
    if !merged.unset().is_empty() {
        schema::require_fields(shape, &mut tree, &stack.origin, diagnostics);
    }
    let account = settings.service_account_name.clone().unwrap_or_else(|| BuiltIn::of(mode).name(&fleet.name));
    let runner_recipe = Recipe { dind_sidecar, ..recipe(PodRole::Runner, Some(account.clone())) };
    let pod = Pod::finish(&mut tree, runner_recipe, diagnostics);
    let listener = Pod::finish(&mut tree, recipe(PodRole::Listener, None), diagnostics);
    merged.check_nulls(&tree, diagnostics);

    let (scope, key) = (&stack.scope, &stack.key);
    let namespace = settings.namespace.as_deref().or(fleet.document["metadata"]["namespace"].as_str());
    Some(Runner {
        key: key.clone(),
        scope: scope.clone(),
        origin: stack.origin.clone(),
        name: settings
            .name
            .as_ref()
            .map_or_else(|| names::default_name(scope, key), |name| names::fill(name, scope, key)),
        runs_on: settings.runs_on.as_ref().map_or_else(|| key.to_string(), |name| names::fill(name, scope, key)),
        namespace: namespace.unwrap_or(DEFAULT_NAMESPACE).to_owned(),
        url: scope.url(scope.server.as_deref().or(settings.github_server_url.as_deref()).unwrap_or(GITHUB)),
        settings,
        tree,
        labels,
        annotations,
        account,
        pod,
        listener,
        has_listener_template,
        job,
        files: daemon_file.into_iter().chain(job_file).collect(),
    })
}

/// Outside its mode, a built-in's key without an image is unused, so that it can stand in `defaults`.
fn settle_dind_containers(user: &mut Node, mode: ContainerMode, diagnostics: &mut Diagnostics) {
    let is_built_in = |name| mode == ContainerMode::DindRootless || mode.is_dind() && name != "init-dind-rootless";
    for name in DIND_CONTAINERS {
        let (home, elsewhere) =
            if name == DIND { ("containers", "initContainers") } else { ("initContainers", "containers") };
        if !is_built_in(name) {
            for collection in [home, elsewhere] {
                if !user[collection][name].has("image") {
                    user.remove(&[collection, name]);
                }
            }
        } else if let Some(misplaced) = Some(user.remove(&[elsewhere, name])).filter(|node| !node.is_null()) {
            let message = format!("in this mode `{name}` is not one of the `{elsewhere}`");
            let help = format!("write it as `{home}.{name}`; `dind.sidecar` decides where the daemon ends up");
            diagnostics.push(kind::MISPLACED_FIELD.at(&misplaced.origin, message, help));
        }
    }
}

fn daemon_file(fleet: &Fleet, settings: &Settings, user: &Node) -> Option<ConfigFile> {
    let mut content = Node::from(settings.dind.mtu.map(Daemon::mtu_settings));
    merge(&Shape::Any, &mut content, &user["dind"]["daemon"]);
    let is_used = settings.container_mode.is_dind() && !content.is_empty();
    is_used.then(|| ConfigFile::new(fleet, "dind", "daemon.json", content))
}

fn preset_inputs(
    fleet: &Fleet,
    settings: &Settings,
    user: &Node,
    daemon_file: Option<&ConfigFile>,
    job_file: Option<&ConfigFile>,
) -> Inputs {
    let (version, controller, mode) = (fleet.version, &fleet.controller, settings.container_mode);
    let config_map = |file: &ConfigFile| file.config_map.clone();
    let sidecar_by_default = version.has(Feature::NativeDindSidecar) && fleet.kubernetes.has_native_sidecars();
    let follows_runner_image = mode.is_dind() || mode == ContainerMode::KubernetesNovolume;
    let runner_image = user["containers"][RUNNER]["image"].as_str().filter(|_| follows_runner_image);
    let selects_nodes = !user["listener"]["pod"]["nodeSelector"].is_empty();
    Inputs {
        version,
        mode,
        os: settings.os,
        runner_image: runner_image.unwrap_or(arc::RUNNER_IMAGE).to_owned(),
        daemon: Daemon::new(&settings.dind, sidecar_by_default, daemon_file.map(config_map)),
        certificate: settings.github_server_tls.as_ref().and_then(|tls| {
            let reference = &tls.certificate_from.config_map_key_ref;
            let directory = tls.runner_mount_path.clone().filter(|directory| !directory.is_empty())?;
            Some(Certificate { config_map: reference.name.clone(), key: reference.key.clone(), directory })
        }),
        job_template: job_file.map(config_map),
        listener_image: controller.pins_listeners.then(|| controller.image.clone()),
        listener_on_linux: settings.os == Os::Windows || selects_nodes && version.has(Feature::LinuxListener),
        listener_metrics: fleet.spec.controller.metrics.enabled
            && version.has(Feature::ListenerMetrics)
            && user["listenerMetrics"].is_empty(),
    }
}

/// Gives the preset's work volume its claim. One that the user wrote is left alone.
fn fill_work_claim(tree: &mut Node) {
    let ephemeral = &tree["volumes"]["work"]["ephemeral"];
    if ephemeral.is_map() && ephemeral.origin.is_built_in() {
        let template = node!({"spec": (&tree["workVolumeClaim"])});
        tree.set(&["volumes", "work", "ephemeral", "volumeClaimTemplate"], template);
    }
}
