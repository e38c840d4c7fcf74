//! Finds the `containerMode` nearest to a deployed pod, and the overrides that reproduce it.

use runner_fleet_core::api::ContainerMode;
use runner_fleet_core::arc::{self, RUNNER_IMAGE};
use runner_fleet_core::diagnostic::{Diagnostics, Path};
use runner_fleet_core::resolve::{DIND, DIND_CONTAINERS, Daemon, Pod, ROOTLESS_IMAGE, RUNNER, Runner, Wait};
use runner_fleet_core::schema::{self, Schema};
use runner_fleet_core::view::{ContainerFields, PodFields, SetFields, Volume};
use runner_fleet_core::yaml::{Node, node};

use super::deployed::DeployedSet;
use super::pod_fields::keyed;
use super::trial::Trial;
use super::{diff, gains, short_form};

/// The runner's settings. It is `None` if no mode, with any overrides, reproduces the pods.
pub(super) fn settings(set: &DeployedSet, trial: &Trial) -> Option<Node> {
    let Some(pods) = &set.pods else { return Some(set.settings.clone()) };
    let fits = modes(set, pods).into_iter().filter_map(|mode| fit(set, SetFields(pods), mode, trial));
    // What has to be unset counts twice, so that a pod is not matched with a mode that it mostly undoes.
    fits.min_by_key(|settings| settings.weight() + SetFields(settings).unset().weight())
}

fn runner_of(pods: &Node) -> ContainerFields<'_> {
    ContainerFields(&PodFields(pods).containers()[RUNNER])
}

/// The modes that the pod may be a copy of, and that would give its account the same rights.
fn modes(set: &DeployedSet, pods: &Node) -> Vec<ContainerMode> {
    if set.mode != ContainerMode::None {
        return vec![set.mode];
    }
    let has_daemon = PodFields(pods).container(DIND).is_some();
    let has_hooks = set.has_own_account && runner_of(pods).env().has(arc::HOOKS_VARIABLE);
    let is_possible = |mode: &ContainerMode| {
        *mode == ContainerMode::None || mode.is_dind() && has_daemon || mode.is_kubernetes() && has_hooks
    };
    ContainerMode::ALL.into_iter().filter(is_possible).collect()
}

fn fit(set: &DeployedSet, pods: SetFields<'_>, mode: ContainerMode, trial: &Trial) -> Option<Node> {
    let shape = &Schema::get().settings;
    let mut head = node!({"containerMode": ((mode != ContainerMode::None).then_some(mode.as_str()))});
    if mode.is_dind() {
        head.set(&["dind"], daemon_settings(pods.0, &head, trial)?.or_absent());
    }
    // As under the chart, job pods get a token and the Services' variables.
    let own_template = &runner_of(pods.0).env()[arc::HOOK_TEMPLATE_VARIABLE];
    let kept = ["automountServiceAccountToken", "enableServiceLinks"].map(|field| Path::of(["job", "pod", field]));
    let kept = if mode.is_kubernetes() && own_template.is_null() { Vec::from(kept) } else { Vec::new() };
    // The preset depends on these values, so the trial needs them. The diff decides whether they are written.
    let daemon_image = PodFields(pods.0).container(DIND).map(ContainerFields::image);
    let own_fields = ["hostPID", "nodeSelector", "os", "terminationGracePeriodSeconds"];
    let inputs = node!({
        "unset": (kept.iter().map(ToString::to_string).collect::<Node>().or_absent()),
        "githubServerTLS": (SetFields(&set.settings).server_tls()),
        "serviceAccountName": (SetFields(&set.settings).account()),
        "containers": {
            RUNNER: {
                "image": (runner_of(pods.0).image()),
                "env": (node!({(arc::HOOK_TEMPLATE_VARIABLE): own_template}).or_absent()),
            },
            DIND: ((mode == ContainerMode::DindRootless).then(|| node!({"image": daemon_image}))),
        },
        "pod": (pods.pod().0.filtered(|field, _| own_fields.contains(&field)).or_absent()),
        "listener": {"pod": {"nodeSelector": (pods.listener().pod().node_selector())}},
    });
    let mut tree = trial.runner(&head.overlaid(&inputs))?.set.tree;
    if Wait::beside(pods.0) == Wait::Short {
        tree.remove(&["pod", "terminationGracePeriodSeconds"]);
    }
    let with_gains = gains::added(pods.0, SetFields(&tree));
    let pods = SetFields(&with_gains);
    let mut target = as_layer(pods.0, mode);
    let mut base =
        Node::map(["containers", "initContainers", "volumes", "pod"].map(|field| (field.into(), tree[field].clone())));
    base.set(&["containers", RUNNER, "image"], RUNNER_IMAGE);
    base.set(&["containers", DIND, "image"], (mode == ContainerMode::DindRootless).then_some(ROOTLESS_IMAGE));
    for field in SetFields(&inputs).pod().0.keys() {
        base.remove(&["pod", field]);
    }
    if own_template.is_present() {
        base.remove(&["containers", RUNNER, "env", arc::HOOK_TEMPLATE_VARIABLE]);
    }
    if SetFields(&target).listener().is_present() {
        target.set(&["listener", "containers", "listener", "name"], "listener");
        base.set(&["listener"], SetFields(&tree).listener().0);
        for (label, _) in SetFields(&target).listener().pod().node_selector().entries() {
            base.remove(&["listener", "pod", "nodeSelector", label]);
        }
    }
    if SetFields(&set.settings).listener_metrics().is_null() {
        base.set(&["listenerMetrics"], SetFields(&tree).listener_metrics());
    }
    let claim = Volume(&SetFields(&target).volumes()["work"]).ephemeral().template();
    if mode == ContainerMode::Kubernetes && claim.0.keys().eq(["spec"]) {
        target.set(&["workVolumeClaim"], claim.spec().0.clone());
        target.set(&["volumes", "work"], &SetFields(&base).volumes()["work"]);
        base.set(&["workVolumeClaim"], SetFields(&tree).work_volume_claim());
    }
    let (mut changes, mut unset) = diff::diff(shape, &base, &target);
    unset.extend(kept);
    if mode.is_dind() {
        keep_init_order(&mut changes, pods.init_containers());
    }
    let settings = |unset: &[Path]| {
        let unset = unset.iter().map(ToString::to_string).collect::<Node>().or_absent();
        set.settings.overlaid(&head).overlaid(&node!({"unset": unset})).overlaid(&changes)
    };
    let resolved = |mut settings: Node| {
        // Labels would change the job template's name. That difference is intended, so the comparison leaves labels out.
        settings.remove(&["labels"]);
        settings.remove(&["annotations"]);
        trial.runner(&short_form::shorten(shape, &settings))
    };
    let mut runner = resolved(settings(&unset))?;
    // The chart implies nothing, and the pods are to stay as they are.
    if !runner.implied.is_empty() {
        unset.append(&mut runner.implied);
        runner = resolved(settings(&unset))?;
    }
    reproduces(&runner, pods.0).then(|| settings(&unset))
}

/// `pods` with the daemon under `containers`, where a layer has it.
fn as_layer(pods: &Node, mode: ContainerMode) -> Node {
    let mut layer = pods.clone();
    if mode.is_dind() {
        let sidecar = layer.remove(&["initContainers", DIND]);
        layer.set(&["containers", DIND], sidecar);
    }
    layer
}

fn daemon_settings(pods: &Node, head: &Node, trial: &Trial) -> Option<Node> {
    let is_sidecar = SetFields(pods).init_containers().has(DIND);
    let is_default = trial.runner(head)?.pod.init_containers.iter().any(|init| init.name() == DIND) == is_sidecar;
    let daemon = PodFields(pods).container(DIND).unwrap_or(ContainerFields(Node::ABSENT));
    let is_rootless = SetFields(head).mode().text() == ContainerMode::DindRootless.as_str();
    let group = daemon.variable("DOCKER_GROUP_GID").value().text().parse::<u16>().ok().map(u32::from);
    let group = group.filter(|group| !is_rootless && *group != Daemon::DEFAULT_GROUP);
    let user = daemon.security().run_as_user().as_int();
    let user = user.filter(|user| is_rootless && ![0, Daemon::DEFAULT_USER.into()].contains(user));
    Some(node!({"sidecar": ((!is_default).then_some(is_sidecar)), "groupID": group, "userID": user}))
}

/// The built-in init containers come first unless another says otherwise.
fn keep_init_order(changes: &mut Node, deployed: &Node) {
    let names: Vec<_> = deployed.keys().collect();
    let own = |(_, name): &(usize, &&str)| !DIND_CONTAINERS.contains(name);
    for (at, name) in names.iter().enumerate().filter(own) {
        let next_built_in = names.iter().skip(at).find(|later| DIND_CONTAINERS.contains(later));
        changes.set(&["initContainers", name, "before"], next_built_in.map(|later| node!([(*later)])));
    }
}

fn reproduces(runner: &Runner, deployed: &Node) -> bool {
    let is_same = |pod: &Pod, deployed: &Node| {
        let mut layer = keyed(&pod.template()["spec"]);
        layer.set(&["pod", "labels"], pod.labels.clone().or_absent());
        layer.set(&["pod", "annotations"], pod.annotations.clone().or_absent());
        let rendered = schema::read(&Schema::get().settings, &layer, &mut Diagnostics::default()).unwrap_or_default();
        let (missing, surplus) = diff::diff(&Schema::get().settings, &rendered, deployed);
        let is_blank = |node: &Node| node.values().all(Node::is_empty);
        is_blank(&missing)
            && surplus.is_empty()
            && SetFields(&rendered).init_containers().keys().eq(SetFields(deployed).init_containers().keys())
    };
    let mut own = deployed.clone();
    let mut listener = own.remove(&["listener"]);
    let has_listener = listener.is_present();
    listener.set(&["containers", "listener", "name"], "listener");
    is_same(&runner.pod, &own) && (!has_listener || is_same(&runner.listener, &listener))
}
