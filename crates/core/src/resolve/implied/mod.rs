//! Values that others imply. A runner fails without each, and there is only one right value, so nobody has to write it.

mod proxy;
mod volumes;

use std::collections::HashMap;

use super::container::Container;
use super::merge::Merged;
use super::preset::{DIND, Daemon, RUNNER};
use crate::api::{ContainerMode, Os, Settings};
use crate::arc::RUNNER_USER;
use crate::diagnostic::Path;
use crate::view::{ContainerContext, SetFields, Toleration};
use crate::yaml::{Node, node};

pub(super) struct Implied<'a> {
    merged: &'a Merged<'a>,
    /// Those that were set.
    pub paths: Vec<Path>,
}

impl<'a> Implied<'a> {
    pub fn new(merged: &'a Merged<'a>) -> Self {
        Self { merged, paths: Vec::new() }
    }

    /// A layer that unsets `path` keeps the value out. It returns whether the value was set.
    fn set(&mut self, tree: &mut Node, path: &[&str], value: Node) -> bool {
        let is_wanted = !self.merged.unset().iter().any(|unset| unset.keys() == path);
        if is_wanted {
            tree.set(path, value);
            self.paths.push(Path::of(path.iter().copied()));
        }
        is_wanted
    }

    fn set_variable(&mut self, tree: &mut Node, container: &str, name: &str, source: Node) -> bool {
        self.set(tree, &["containers", container, "env", name], node!({"name": name}).overlaid(&source))
    }

    /// `tree` is the runner's layers over its preset.
    pub fn complete_runner(&mut self, tree: &mut Node, settings: &Settings) {
        let runner = Container(SetFields(tree).containers()[RUNNER].clone());
        let user = user_of(&runner, SetFields(tree));
        // As root, GitHub's `run.sh` exits at once without this.
        if user == Some(0) && !runner.variable("RUNNER_ALLOW_RUNASROOT").is_set() {
            self.set_variable(tree, RUNNER, "RUNNER_ALLOW_RUNASROOT", node!({"value": "1"}));
        }
        if settings.container_mode == ContainerMode::Dind && user != Some(0) {
            self.join_dockers_group(tree, &runner, user);
        }
        if settings.container_mode.is_dind() && SetFields(tree).containers().has(DIND) {
            self.give_daemon_the_proxy(tree, settings);
            self.share_paths(tree, &settings.dind.shared_paths);
        }
        if settings.container_mode == ContainerMode::Kubernetes {
            self.let_hooks_pass_the_proxy(tree, settings);
        }
        if settings.os == Os::Linux && user != Some(0) {
            self.keep_work_folder_writable(tree);
            self.make_claims_writable(tree);
        }
    }

    /// GitHub's image puts only its own user in a group that may use the socket, and only in the default one.
    fn join_dockers_group(&mut self, tree: &mut Node, runner: &Container, user: Option<i64>) {
        let daemon = Container(SetFields(tree).containers()[DIND].clone());
        let is_presets = runner.variable("DOCKER_HOST").value().text() == "unix:///var/run/docker.sock"
            && *daemon.fields().args() == Daemon::rootful_arguments()
            && runner.has_githubs_image();
        let (true, Ok(group)) = (is_presets, daemon.variable("DOCKER_GROUP_GID").value().text().parse::<i64>()) else {
            return;
        };
        let context = SetFields(tree).pod().security();
        let listed = context.supplemental_groups().items();
        let stated = [context.fs_group(), context.run_as_group(), runner.fields().security().run_as_group()];
        let has_images_groups = user.is_none_or(|user| user == i64::from(RUNNER_USER))
            && context.supplemental_groups_policy().text() != "Strict";
        let is_member = listed.iter().chain(stated).any(|member| member.as_int() == Some(group))
            || has_images_groups && [Daemon::DEFAULT_GROUP, RUNNER_USER].map(i64::from).contains(&group);
        if !is_member {
            let groups = listed.iter().cloned().chain([group.into()]).collect();
            self.set(tree, &["pod", "securityContext", "supplementalGroups"], groups);
        }
    }

    /// In `kubernetes` mode a job pod runs on its runner's node, and so has to tolerate what would keep it off there.
    pub fn complete_job(&mut self, tree: &mut Node) {
        let runner = Container(SetFields(tree).containers()[RUNNER].clone());
        let is_scheduled = runner.has_scheduled_jobs();
        let job = SetFields(tree).job().pod();
        if is_scheduled && !job.affinity().is_empty() {
            return;
        }
        // A pod that is given its node passes the scheduler by. Kubernetes tolerates its own taints unasked.
        let is_needed = |toleration: Toleration<'_>| match toleration.effect().text() {
            _ if toleration.key().text().starts_with("node.kubernetes.io/") => false,
            "NoExecute" => true,
            "PreferNoSchedule" => false,
            _ => is_scheduled,
        };
        let stated = job.tolerations().items();
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for own in stated.iter().map(Toleration) {
            by_key.entry(own.key().text()).or_default().push(own);
        }
        let is_lacking = |toleration: &&Node| {
            let toleration = Toleration(toleration);
            let mut candidates = ["", toleration.key().text()].into_iter().filter_map(|key| by_key.get(key)).flatten();
            is_needed(toleration) && !candidates.any(|stated| covers(*stated, toleration))
        };
        let lacking: Vec<_> = SetFields(tree).pod().tolerations().items().iter().filter(is_lacking).collect();
        if !lacking.is_empty() {
            let all = stated.iter().chain(lacking).collect();
            self.set(tree, &["job", "pod", "tolerations"], all);
        }
    }
}

/// `containerDefaults` have not been filled in yet.
fn user_of(container: &Container, tree: SetFields<'_>) -> Option<i64> {
    let default = ContainerContext(&tree.container_defaults()["securityContext"]).run_as_user();
    let own = container.fields().security();
    let default = if own.privileged().is_true() { Node::ABSENT } else { default };
    [own.run_as_user(), default, tree.pod().security().run_as_user()].into_iter().find_map(Node::as_int)
}

/// Whether `one`, which has the key of `other` or none, may tolerate the taint that `other` is for.
fn covers(one: Toleration<'_>, other: Toleration<'_>) -> bool {
    let agree = |one: &str, other: &str| one.is_empty() || other.is_empty() || one == other;
    let takes_any_value = [one, other].iter().any(|toleration| toleration.operator().text() == "Exists");
    agree(one.effect().text(), other.effect().text()) && (takes_any_value || one.value().text() == other.value().text())
}
