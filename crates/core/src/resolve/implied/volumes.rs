//! What the runner needs in order to use its volumes.

use std::path::Path;

use super::Implied;
use crate::arc::{RUNNER_USER, WORK_DIRECTORY};
use crate::resolve::container::Container;
use crate::resolve::preset::{DIND, RUNNER};
use crate::view::{SetFields, Volume};
use crate::yaml::{Node, digest, node};

fn container(tree: &Node, name: &str) -> Container {
    Container(SetFields(tree).containers()[name].clone())
}

impl Implied<'_> {
    fn mount_empty_folder(&mut self, tree: &mut Node, containers: &[&str], volume: &str, path: &str) {
        if self.set(tree, &["volumes", volume], node!({"name": volume, "emptyDir": {}})) {
            for name in containers {
                self.set(tree, &["containers", name, "volumeMounts", path], node!({"name": volume, "mountPath": path}));
            }
        }
    }

    /// Where one of the two has a volume at a path or above it, the other gets that one.
    pub(super) fn share_paths(&mut self, tree: &mut Node, paths: &[String]) {
        let mut paths: Vec<_> = paths.iter().map(|path| path.trim_end_matches('/')).collect();
        paths.sort_unstable();
        for path in paths.into_iter().filter(|path| path.starts_with('/')) {
            let [runner, daemon] = [RUNNER, DIND].map(|name| container(tree, name));
            match (runner.mount_at(path), daemon.mount_at(path)) {
                (own, Some(other))
                    if other.path().text() == path && own.is_none_or(|mount| mount.path() != other.path()) =>
                {
                    self.set(tree, &["containers", RUNNER, "volumeMounts", path], other.0.clone());
                }
                // The daemon keeps a mount that is as deep. If that is another folder, `shared-path` says so.
                (Some(own), Some(other)) if other.path().text().len() >= own.path().text().len() => {}
                (Some(own), _) => {
                    self.set(tree, &["containers", DIND, "volumeMounts", own.path().text()], own.0.clone());
                }

                _ => {
                    self.mount_empty_folder(
                        tree,
                        &[RUNNER, DIND],
                        &format!("shared-{}", digest(&path.into(), 8)),
                        path,
                    );
                }
            }
        }
    }

    /// The work folder is not in the image. If something is mounted below it, the node makes it, for root alone.
    pub(super) fn keep_work_folder_writable(&mut self, tree: &mut Node) {
        let runner = container(tree, RUNNER);
        let is_below = runner.mounts().any(|mount| Path::new(mount.path().text()).starts_with(WORK_DIRECTORY));
        if is_below && runner.mount_at(WORK_DIRECTORY).is_none() && runner.has_githubs_image() {
            self.mount_empty_folder(tree, &[RUNNER], "runner-work", WORK_DIRECTORY);
        }
    }

    /// A new disk is root's. `fsGroup` changes every file on every claim of the pod, so it is no answer beside a claim
    /// that keeps another container's files, such as Docker's layers.
    pub(super) fn make_claims_writable(&mut self, tree: &mut Node) {
        let runner = container(tree, RUNNER);
        let written =
            || runner.mounts().filter(|mount| !mount.read_only().is_true()).map(|mount| mount.volume().text());
        if !written().any(|name| Volume(&SetFields(tree).volumes()[name]).is_claim_to_write()) {
            return;
        }
        let lasting = SetFields(tree)
            .volumes()
            .entries()
            .filter(|(_, own)| Volume(own).is_claim_to_write() && Volume(own).ephemeral().is_null());
        let (own, others): (Vec<_>, Vec<_>) =
            lasting.partition(|(name, _)| runner.mounts().any(|mount| mount.volume().text() == *name));
        let context = SetFields(tree).pod().security();
        let is_slow = !own.is_empty() && !context.0.has("fsGroupChangePolicy");
        if others.is_empty()
            && context.fs_group().is_null()
            && self.set(tree, &["pod", "securityContext", "fsGroup"], RUNNER_USER.into())
            && is_slow
        {
            // Otherwise each pod would first walk the whole cache.
            self.set(tree, &["pod", "securityContext", "fsGroupChangePolicy"], "OnRootMismatch".into());
        }
    }
}
