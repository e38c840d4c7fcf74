//! The last stage of a runner: its preset goes beneath its layers, and its pods are made.

use super::container::Container;
use super::fleet::{BuiltIn, Fleet};
use super::implied::Implied;
use super::merge::Merged;
use super::pod::{Pod, PodContext, PodRole};
use super::preset::{
    Certificate, DIND, DIND_CONTAINERS, Daemon, Inputs, JOB_TEMPLATE, JobInputs, Names, Presets, RUNNER, Wait,
};
use super::runner::ConfigFile;
use crate::api::{ContainerMode, Os, PodSecurity, Settings};
use crate::arc::{Feature, HOOK_TEMPLATE_VARIABLE};
use crate::diagnostic::{Diagnostics, Origin, Path, kind};
use crate::kubernetes::OS_LABEL;
use crate::schema::{self, Schema, Shape, merge};
use crate::view::{Binding, SetFields, Subject};
use crate::yaml::{Node, node};

/// The fields of a `Runner` that depend on the preset.
pub(super) struct Pods {
    pub tree: Node,
    pub labels: Node,
    pub annotations: Node,
    pub account: String,
    pub pod: Pod,
    pub listener: Pod,
    pub has_listener_template: bool,
    pub job: Option<Pod>,
    pub files: Vec<ConfigFile>,
    pub implied: Vec<Path>,
}

pub(super) fn build(
    fleet: &Fleet,
    mut merged: Merged<'_>,
    settings: &Settings,
    origin: &Origin,
    presets: &mut Presets,
    diagnostics: &mut Diagnostics,
) -> Pods {
    let mode = settings.container_mode;
    settle_dind_containers(&mut merged.tree, mode, diagnostics);
    let (merged, user) = (&merged, SetFields(&merged.tree));
    let labels = fleet.written().labels().overlaid(user.labels());
    let annotations = fleet.written().annotations().overlaid(user.annotations());
    let is_labelled = !labels.is_empty() || !annotations.is_empty();
    let context = |role, account| PodContext {
        role,
        labels: &labels,
        annotations: &annotations,
        account,
        dind_sidecar: false,
        merged,
        images: &fleet.images,
    };

    // The runner pod names the job template by its hash, so the job pod comes first.
    let makes_jobs = mode.is_kubernetes() && !user.container(RUNNER).env().has(HOOK_TEMPLATE_VARIABLE);
    let (mut job_tree, mut implied) = (Node::default(), Implied::new(merged));
    let job = makes_jobs.then(|| {
        let account = user.job().account().as_str().map(str::to_owned);
        job_tree = merged.over(&presets.of_job(JobInputs {
            has_security_context: !user.job().pod().security().is_empty(),
            is_restricted: settings.pod_security == Some(PodSecurity::Restricted),
            has_account: account.is_some(),
            grace_seconds: user.pod().grace_period().as_int(),
        }));
        if mode == ContainerMode::Kubernetes {
            implied.complete_job(&mut job_tree);
        }
        Pod::finish(&mut job_tree, context(PodRole::Job, account), diagnostics)
    });
    let job_file = job.as_ref().map(|job| ConfigFile::new(&fleet.name, "job", JOB_TEMPLATE.1, job.template()));
    let daemon_file = daemon_file(fleet, settings, user);

    let inputs = preset_inputs(fleet, settings, user, daemon_file.as_ref(), makes_jobs);
    let has_listener_template =
        is_labelled || !user.listener().is_empty() || inputs.listener_image.is_some() || inputs.listener_on_linux;
    let dind_sidecar = mode.is_dind() && inputs.daemon.sidecar;
    let names = Names {
        runner_image: user.container(RUNNER).image().as_str(),
        job_template: job_file.as_ref().map(|file| file.config_map.as_str()),
    };
    let mut tree = merged.over(&presets.get(inputs, &names));
    tree.set(&["job"], SetFields(&job_tree).job().0);
    fill_work_claim(&mut tree, user);
    implied.complete_runner(&mut tree, settings);
    if !merged.unset().is_empty() {
        schema::require_fields(&Schema::get().settings, &mut tree, origin, diagnostics);
    }
    let account = settings.service_account_name.clone().unwrap_or_else(|| BuiltIn::of(mode).name(&fleet.name));
    let pod = Pod::finish(
        &mut tree,
        PodContext { dind_sidecar, ..context(PodRole::Runner, Some(account.clone())) },
        diagnostics,
    );
    let listener = Pod::finish(&mut tree, context(PodRole::Listener, None), diagnostics);
    merged.check_nulls(&tree, diagnostics);
    tree.change(&["objects"], &mut |objects| fleet.images.apply_to_objects(objects, diagnostics));
    let files = daemon_file.into_iter().chain(job_file).collect();
    Pods {
        tree,
        labels,
        annotations,
        account,
        pod,
        listener,
        has_listener_template,
        job,
        files,
        implied: implied.paths,
    }
}

/// Outside its mode, a built-in's key is unused unless it is a whole container, so that it can stand in `defaults`.
fn settle_dind_containers(user: &mut Node, mode: ContainerMode, diagnostics: &mut Diagnostics) {
    let is_built_in = |name| mode == ContainerMode::DindRootless || mode.is_dind() && name != "init-dind-rootless";
    for name in DIND_CONTAINERS {
        let (home, elsewhere) =
            if name == DIND { ("containers", "initContainers") } else { ("initContainers", "containers") };
        if !is_built_in(name) {
            for collection in [home, elsewhere] {
                let container = Container(user[collection][name].clone());
                // Sysbox and the like run Docker with no more than its image.
                let is_whole = container.is_hand_made() || SetFields(user).pod().runtime_class().is_present();
                if !container.has("image") || !is_whole {
                    user.remove(&[collection, name]);
                }
            }
        } else if let Some(misplaced) = Some(user.remove(&[elsewhere, name])).filter(|node| node.is_present()) {
            let message = format!("in this mode `{name}` is not one of the `{elsewhere}`");
            let help = format!("write it as `{home}.{name}`; `dind.sidecar` decides where the daemon ends up");
            diagnostics.push(kind::MISPLACED_FIELD.at(&misplaced.origin, message, help));
        }
    }
}

fn daemon_file(fleet: &Fleet, settings: &Settings, user: SetFields<'_>) -> Option<ConfigFile> {
    if !settings.container_mode.is_dind() {
        return None;
    }
    let mut content = Node::from(settings.dind.mtu.map(Daemon::mtu_settings));
    // The daemon exits if a flag and its file both name a mirror, and a file of the user's own has the place of ours.
    let daemon = user.container(DIND);
    let mut words = daemon.words();
    let is_own_file =
        |path: &str| ["/etc/docker", ".config/docker", "/daemon.json"].iter().any(|end| path.ends_with(end));
    if let Some(host) = fleet.images.host_that_mirrors_docker_hub()
        && !words.any(|word| word.contains("--registry-mirror"))
        && !daemon.mounts().keys().any(is_own_file)
    {
        content.set(&["registry-mirrors"], node!([(format!("https://{host}"))]));
    }
    merge(&Shape::Any, &mut content, user.dind().daemon());
    (!content.is_empty()).then(|| ConfigFile::new(&fleet.name, "dind", "daemon.json", content))
}

/// Whether the runner has the built-in account, and nothing that the fleet or its team declares gives that a right.
fn has_account_without_rights(fleet: &Fleet, settings: &Settings, user: SetFields<'_>) -> bool {
    let name = BuiltIn::Runner.name(&fleet.name);
    let declared = &fleet.written().service_accounts()[&name];
    let says_more = |key: &&str| !declared[*key].is_empty();
    !settings.container_mode.is_kubernetes()
        && settings.service_account_name.as_ref().is_none_or(|stated| *stated == name)
        && !["roles", "clusterRoles", "create", "automountServiceAccountToken"].iter().any(says_more)
        && !*fleet.binds_built_in_account.get_or_init(|| may_bind(fleet.written().0, &name))
        && !may_bind(user.objects(), &name)
}

/// Whether a binding somewhere in `node` names `account`, as an account or a user, or names a group of accounts.
fn may_bind(node: &Node, account: &str) -> bool {
    let is_named =
        |name: &str| name.ends_with(account) || name.starts_with("system:serviceaccounts") || name.contains("<<");
    Binding(node).subjects().items().iter().any(|subject| is_named(Subject(subject).name().text()))
        || node.values().any(|child| may_bind(child, account))
}

fn preset_inputs(
    fleet: &Fleet,
    settings: &Settings,
    user: SetFields<'_>,
    daemon_file: Option<&ConfigFile>,
    has_job_template: bool,
) -> Inputs {
    let (version, controller, mode) = (fleet.version, &fleet.controller, settings.container_mode);
    let sidecar_by_default = version.has(Feature::NativeDindSidecar) && fleet.kubernetes.has_native_sidecars();
    let selects_nodes = !user.listener().pod().node_selector().is_empty();
    let os = if user.pod().os().name().text() == "windows" { Os::Windows } else { settings.os };
    let mut daemon = Daemon::new(&settings.dind, sidecar_by_default, daemon_file.map(|file| file.config_map.clone()));
    if mode == ContainerMode::DindRootless {
        daemon.rootless_image = user.container(DIND).image().as_str().map(str::to_owned);
    }
    let pod = user.pod();
    let can_wait = os == Os::Linux && pod.node_selector()[OS_LABEL].text() != "windows" && !pod.host_pid().is_true();
    Inputs {
        version,
        mode,
        os: settings.os,
        restricted: (settings.pod_security == Some(PodSecurity::Restricted)).then_some(os),
        wait: if can_wait { Wait::beside(user.0) } else { Wait::Impossible },
        needs_no_token: has_account_without_rights(fleet, settings, user),
        daemon,
        certificate: settings.github_server_tls.as_ref().and_then(|tls| {
            let reference = &tls.certificate_from.config_map_key_ref;
            let directory = tls.runner_mount_path.clone().filter(|directory| !directory.is_empty())?;
            Some(Certificate { config_map: reference.name.clone(), key: reference.key.clone(), directory })
        }),
        has_job_template,
        listener_image: controller.pins_listeners.then(|| controller.written_image.clone()),
        listener_on_linux: settings.os == Os::Windows || selects_nodes && version.has(Feature::LinuxListener),
        listener_metrics: fleet.spec.controller.metrics.enabled
            && version.has(Feature::ListenerMetrics)
            && user.listener_metrics().is_empty(),
    }
}

/// Gives the preset's work volume its claim. One that the user wrote is left alone.
fn fill_work_claim(tree: &mut Node, user: SetFields<'_>) {
    if SetFields(tree).volume("work").ephemeral().is_present() && user.volume("work").ephemeral().is_null() {
        let template = node!({"spec": (SetFields(tree).work_volume_claim())});
        tree.set(&["volumes", "work", "ephemeral", "volumeClaimTemplate"], template);
    }
}
