//! A container of a finished pod.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::api::Amount;
use crate::kubernetes::Image;
use crate::view::{ContainerFields, Mount, Variable};
use crate::yaml::{Node, node};

/// A container, with `env` and `volumeMounts` still keyed.
#[derive(Clone, Debug)]
pub struct Container(pub(super) Node);

impl Deref for Container {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Container {
    pub fn name(&self) -> &str {
        self.fields().name().text()
    }

    pub fn fields(&self) -> ContainerFields<'_> {
        ContainerFields(self)
    }

    pub fn image(&self) -> Option<&str> {
        self.fields().image().stated()
    }

    /// From GitHub's registry or a mirror of it, so that we know what it holds.
    pub fn has_githubs_image(&self) -> bool {
        let registry = Image::new(self.fields().image().text()).name.strip_suffix("actions/actions-runner");
        registry.is_some_and(|registry| registry.is_empty() || registry.ends_with('/'))
    }

    /// The `run.sh` that it runs, if it runs one and nothing before that.
    pub fn start_script(&self) -> Option<&str> {
        let is_shell = |word: &&str| {
            matches!(word.rsplit('/').next(), Some("bash" | "sh" | "-c" | "env")) || word.starts_with("no_proxy=")
        };
        self.fields()
            .words()
            .find(|word| !is_shell(word))
            .filter(|word| word.ends_with("/run.sh") && !word.contains([' ', '\n']))
    }

    /// Whether the hooks in this container leave a job pod's node to the scheduler.
    pub fn has_scheduled_jobs(&self) -> bool {
        let variable = self.variable("ACTIONS_RUNNER_USE_KUBE_SCHEDULER");
        variable.value().text() == "true" || variable.source().is_present()
    }

    /// Whether it says how it runs, as a container of the user's own does and an override of a preset's need not.
    pub fn is_hand_made(&self) -> bool {
        let fields = self.fields();
        fields.is_privileged()
            || [fields.command(), fields.args(), fields.mounts()].iter().any(|field| !field.is_empty())
    }

    pub fn variable(&self, name: &str) -> Variable<'_> {
        Variable(&self.fields().env()[name])
    }

    pub fn mounts(&self) -> impl Iterator<Item = Mount<'_>> {
        self.fields().mounts().values().map(Mount)
    }

    /// The innermost mount that holds `path`.
    pub fn mount_at(&self, path: &str) -> Option<Mount<'_>> {
        let around = self.mounts().filter(|mount| Path::new(path).starts_with(mount.path().text()));
        around.max_by_key(|mount| mount.path().text().len())
    }

    /// The volume that holds `path`, and the path within it. `/var/run` is a link to `/run`.
    pub fn on_volume(&self, path: &str) -> Option<(&str, PathBuf)> {
        fn plain(path: &str) -> &Path {
            Path::new(path.strip_prefix("/var").filter(|rest| rest.starts_with("/run")).unwrap_or(path))
        }
        let within = |mount: &Mount<'_>| plain(path).strip_prefix(plain(mount.path().text())).ok();
        let around = self.mounts().filter_map(|mount| Some((mount, within(&mount)?)));
        let (mount, rest) = around.max_by_key(|(mount, _)| mount.path().text().len())?;
        let part = mount.sub_path().as_str().unwrap_or(mount.sub_path_expression().text());
        Some((mount.volume().text(), Path::new(part).join(rest)))
    }

    pub fn limit(&self, resource: &str) -> Option<Amount> {
        self.fields().resources().limits().get(resource).and_then(Amount::of)
    }

    /// As Kubernetes has it: a limit stands in for a missing request.
    pub fn request(&self, resource: &str) -> Option<Amount> {
        self.fields().resources().requests().get(resource).and_then(Amount::of).or_else(|| self.limit(resource))
    }

    pub fn with_resources(&self, requests: Node, limits: Node) -> Self {
        Self(self.overlaid(&node!({"resources": {"requests": requests, "limits": limits}})))
    }

    /// Whether an init container keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.fields().restart_policy().text() == "Always"
    }

    pub(super) fn to_manifest(&self) -> Node {
        self.mapped(|key, value| match key {
            "before" => Node::default(),
            "env" | "volumeMounts" => value.values().collect::<Node>().or_absent(),
            "resources" => without_empty(value),
            "securityContext" => value.clone().or_absent(),
            _ => value.clone(),
        })
    }
}

/// `unset` leaves empty maps behind. Kubernetes would not mind, but a reader would.
pub(super) fn without_empty(map: &Node) -> Node {
    if map.values().any(Node::is_empty) {
        return map.mapped(|_, value| value.clone().or_absent()).or_absent();
    }
    map.clone().or_absent()
}
