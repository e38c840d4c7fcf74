//! A legacy runner's containers, fitted to GitHub's image and to our Docker daemon.

use std::path::Path;

use runner_fleet_core::api::{Amount, ContainerMode};
use runner_fleet_core::arc::{RUNNER_HOME, WORK_DIRECTORY, legacy};
use runner_fleet_core::resolve::{Daemon, RUNNER, is_overcommittable};
use runner_fleet_core::view::{ContainerFields, Mount, Resources, Variable, Volume};
use runner_fleet_core::yaml::{Node, node};

use super::controller::Controller;
use crate::intake::Intake;

/// The variables that only the legacy image's entry point read.
const ENTRY_POINTS: [&str; 19] = [
    "ARC_DOCKER_MTU_PROPAGATION",
    "DISABLE_RUNNER_UPDATE",
    "DISABLE_WAIT_FOR_DOCKER",
    "DOCKERD_IN_RUNNER",
    "DOCKER_ENABLED",
    "DOCKER_GROUP_GID",
    "RUNNER_ASSETS_DIR",
    "RUNNER_EPHEMERAL",
    "RUNNER_FEATURE_FLAG_EPHEMERAL",
    "RUNNER_FEATURE_FLAG_ONCE",
    "RUNNER_GRACEFUL_STOP_TIMEOUT",
    "RUNNER_GROUP",
    "RUNNER_HOME",
    "RUNNER_LABELS",
    "RUNNER_NAME",
    "RUNNER_STATUS_UPDATE_HOOK",
    "RUNNER_TOKEN",
    "RUNNER_WORKDIR",
    "STARTUP_DELAY_IN_SECONDS",
];
/// The variables by which a legacy runner reached its Docker daemon.
const DOCKER_WIRING: [&str; 4] = ["DOCKER_CERT_PATH", "DOCKER_HOST", "DOCKER_TLS_CERTDIR", "DOCKER_TLS_VERIFY"];
/// The volumes that held the runner, the socket and the daemon's certificates. The presets have their own.
const OLD_VOLUMES: [&str; 3] = ["runner", "var-run", "certs-client"];

pub(super) fn as_runner(runner: &mut Node, image: &Node, intake: &mut Intake<'_>) {
    if image.is_null() || legacy::is_runner_image(image.text()) {
        let help =
            "it has no docker compose, git-lfs, zip or compilers; if jobs need more, build your own image from it";
        intake.note(
            &image.origin,
            "legacy ARC's runner image cannot start in a scale set, so GitHub's takes its place",
            help,
        );
    } else {
        let help = "if it is, rebuild it from `ghcr.io/actions/actions-runner`, which has /home/runner/run.sh";
        intake.note(&image.origin, "this image is kept, and will not start if it is built on a legacy one", help);
        runner.set(&["image"], image);
        // Legacy ARC pulled at each start. Kubernetes does so only for `latest`.
        if ContainerFields(runner).image_pull_policy().is_null() {
            runner.set(&["imagePullPolicy"], "Always");
        }
    }
    for field in ["command", "args"] {
        let written = runner.remove(&[field]);
        if !written.is_empty() {
            let help = format!(
                "if it does more than start the runner, write it again so that it ends in {RUNNER_HOME}/run.sh"
            );
            intake.left_out(
                &written.origin,
                format!("this `{field}` was for the legacy entry point, and is left out"),
                help,
            );
        }
    }
}

pub(super) fn as_daemon(daemon: &mut Node, mode: ContainerMode, controller: &Controller) {
    if ContainerFields(daemon).image().is_null() && mode == ContainerMode::Dind {
        daemon.set(&["image"], controller.own_docker_image());
    }
    // They came after the daemon's own, and a list replaces the preset's.
    if let Some(own) = daemon.get("args").filter(|arguments| !arguments.is_empty() && mode == ContainerMode::Dind) {
        let own = own.items().iter().filter(|word| word.text() != "dockerd").cloned();
        let all = Daemon::rootful_arguments().items().iter().cloned().chain(own).collect::<Node>();
        daemon.set(&["args"], all.at(&ContainerFields(daemon).args().origin));
    }
}

/// One container held both the runner and the daemon. Each of the two gets its limits and half of its requests, so that
/// the pod reserves what it did, and no job has less.
pub(super) fn split(runner: &mut Node, daemon: &mut Node, intake: &mut Intake<'_>) {
    let written = ContainerFields(runner).resources().0.clone();
    let resources = Resources(&written);
    runner.remove(&["securityContext", "privileged"]);
    let reserved = resources.limits().overlaid(resources.requests());
    for (resource, amount) in reserved.entries().filter(|(resource, _)| is_overcommittable(resource)) {
        let Some(Amount(thousandths)) = Amount::of(amount) else { continue };
        let half = match (resource.as_str(), thousandths / 2000) {
            ("cpu", _) => format!("{}m", thousandths / 2),
            (_, bytes) => format!("{}Mi", bytes >> 20),
        };
        for container in [&mut *runner, &mut *daemon] {
            container.set(&["resources", "requests", resource], Node::from(&half).at(&amount.origin));
            container.set(&["resources", "limits", resource], &resources.limits()[resource]);
        }
    }
    let help = "each has the limits and half of the requests. A job's containers can bind-mount only the work folder, and what \
        you also mount in `containers.dind`";
    intake.note(&written.origin, "the Docker daemon moves from the runner's container to one of its own", help);
}

/// Drops the variables that nothing reads any more, and turns the daemon's into `settings`.
pub(super) fn translate_variables(
    runner: &mut Node,
    mode: ContainerMode,
    settings: &mut Node,
    intake: &mut Intake<'_>,
) {
    let written = runner.remove(&["env"]);
    let value_of = |name: &str| written.named(name).map(|variable| Variable(variable).value());
    let mut kept = Vec::new();
    for variable in written.items() {
        let (name, value) = (Variable(variable).name().text(), Variable(variable).value());
        let mut leave_out = |why| intake.left_out(&variable.origin, format!("`{name}` is left out"), why);
        let is_daemons = mode.is_dind() && value.is_present();
        match name {
            "WAIT_FOR_DOCKER_SECONDS" => {
                kept.push(
                    variable.overlaid(&node!({"name": "RUNNER_WAIT_FOR_DOCKER_IN_SECONDS"})).at(&variable.origin),
                );
            }
            "MTU" if is_daemons => settings.set(&["dind", "mtu"], value),
            "DOCKER_REGISTRY_MIRROR" if is_daemons => {
                settings.set(&["dind", "daemon", "registry-mirrors"], node!([value]));
            }
            "DOCKER_INSECURE_REGISTRY" if is_daemons => {
                settings.set(&["dind", "daemon", "insecure-registries"], node!([value]));
            }
            "DOCKER_DEFAULT_ADDRESS_POOL_BASE" | "DOCKER_DEFAULT_ADDRESS_POOL_SIZE" if is_daemons => {
                let size =
                    value_of("DOCKER_DEFAULT_ADDRESS_POOL_SIZE").and_then(|size| size.to_text()?.parse::<u32>().ok());
                match value_of("DOCKER_DEFAULT_ADDRESS_POOL_BASE").zip(size) {
                    Some((base, size)) => settings
                        .set(&["dind", "daemon", "default-address-pools"], node!([{"base": base, "size": size}])),
                    None => leave_out("it had no effect without its twin"),
                }
            }
            _ if ENTRY_POINTS.contains(&name) => leave_out("only the legacy image's entry point read it"),
            _ if DOCKER_WIRING.contains(&name)
                && mode.is_dind()
                && value_of("DOCKER_HOST").is_none_or(Daemon::is_in_pod) =>
            {
                leave_out("the mode connects the runner to its daemon");
            }
            _ => kept.push(variable.clone()),
        }
    }
    runner.set(&["env"], Node::list(kept).at(&written.origin).or_absent());
}

/// Moves what lay under `/runner` to where GitHub's image has it.
pub(super) struct Mover<'a, 'i> {
    /// The legacy runner's work folder, if it was not the usual one.
    pub work_folder: &'a str,
    pub intake: &'a mut Intake<'i>,
}

impl Mover<'_, '_> {
    pub fn pod(&mut self, spec: &mut Node) {
        let volumes = spec.remove(&["volumes"]);
        let (old, kept): (Vec<_>, Vec<_>) =
            volumes.items().iter().partition(|volume| OLD_VOLUMES.contains(&Volume(volume).name().text()));
        for volume in old {
            let message = format!("the volume `{}` and its mounts are left out", Volume(volume).name().text());
            self.intake.left_out(
                &volume.origin,
                message,
                "only legacy pods had it; to shape the work folder, set `volumes.work`",
            );
        }
        spec.set(&["volumes"], kept.into_iter().collect::<Node>().or_absent());
        for field in ["containers", "initContainers"] {
            let moved = spec[field].items().iter().map(|container| self.container(container)).collect::<Node>();
            spec.set(&[field], moved.or_absent());
        }
    }

    fn container(&mut self, written: &Node) -> Node {
        let mut container = written.clone();
        let variables = container.remove(&["env"]);
        container.set(
            &["env"],
            variables.items().iter().map(|variable| self.moved(variable, "value")).collect::<Node>().or_absent(),
        );
        let mut mounts: Vec<Node> = Vec::new();
        for mount in container.remove(&["volumeMounts"]).items() {
            let moved = self.moved(mount, "mountPath");
            let hides_runner =
                written["name"].text() == RUNNER && Path::new(RUNNER_HOME).starts_with(Mount(&moved).path().text());
            if hides_runner || OLD_VOLUMES.contains(&Mount(mount).volume().text()) {
                let help = format!("the runner now lies in {RUNNER_HOME} of its image; mount what you need below that");
                self.intake.left_out(&mount.origin, "this mount is left out", help);
            } else if mounts.iter().all(|other| *Mount(other).path() != *Mount(&moved).path()) {
                mounts.push(moved);
            }
        }
        container.set(&["volumeMounts"], Node::list(mounts).or_absent());
        container
    }

    fn moved(&self, holder: &Node, field: &str) -> Node {
        let below = |folder: &str| {
            if folder.len() <= 1 {
                return None;
            }
            let rest = holder[field].text().strip_prefix(folder.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some(rest)
        };
        let in_work = below(self.work_folder).map(|rest| format!("{WORK_DIRECTORY}{rest}"));
        let path = in_work.or_else(|| below("/runner").map(|rest| format!("{RUNNER_HOME}{rest}")));
        let mut moved = holder.clone();
        moved.set(&[field], path.map(|path| Node::from(path).at(&holder[field].origin)));
        moved
    }
}
