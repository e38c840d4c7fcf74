//! One runner, complete: its names, its settings and its pods.

use std::ops::Deref;
use std::rc::Rc;

use smol_str::SmolStr;

use super::layer::Authored;
use super::scope::Scope;
use super::set::Set;
use crate::api::Settings;
use crate::diagnostic::Path;
use crate::kubernetes::{Kind, ObjectId};
use crate::schedule::{Minimum, Schedule};
use crate::view::Metadata;
use crate::yaml::{self, Node, Style};

/// A set, with what only its fleet knows of it.
pub struct Runner {
    pub set: Set,
    /// The set's name without kustomize's prefix and suffix.
    pub plain_name: String,
    pub key: SmolStr,
    pub scope: Rc<Scope>,
    /// The team that owns it, if the fleet does not.
    pub team: Option<SmolStr>,
    /// Lowest first.
    pub layers: Vec<Authored>,
    pub settings: Settings,
    /// It is here also while the runner is paused.
    pub schedule: Option<Schedule>,
    /// The fleet's and the runner's own.
    pub labels: Node,
    pub annotations: Node,
    /// Whether the listener differs from the one that the controller makes unasked.
    pub has_listener_template: bool,
    pub files: Vec<ConfigFile>,
    /// The values that it has because others imply them.
    pub implied: Vec<Path>,
}

impl Deref for Runner {
    type Target = Set;

    fn deref(&self) -> &Set {
        &self.set
    }
}

/// A file that a runner mounts from a ConfigMap. The name follows the content, so a change rolls its runners.
#[derive(Clone)]
pub struct ConfigFile {
    pub config_map: String,
    pub key: &'static str,
    content: Node,
}

impl ConfigFile {
    pub(super) fn new(fleet: &str, purpose: &str, key: &'static str, content: Node) -> Self {
        Self { config_map: format!("{fleet}-{purpose}-{}", yaml::digest(&content, 10)), key, content }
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
    pub fn minimum(&self) -> Minimum<'_> {
        match &self.schedule {
            _ if self.settings.paused => Minimum::Fixed(0),
            Some(schedule) => Minimum::Scheduled(schedule),
            None => Minimum::Fixed(self.settings.min_runners.unwrap_or(0)),
        }
    }

    /// `None` means unlimited.
    pub fn maximum(&self) -> Option<u32> {
        if self.settings.paused { Some(0) } else { self.settings.max_runners }
    }

    /// Whether the fleet makes the runner's own account, and so gives it the rights of its mode.
    pub fn has_created_account(&self) -> bool {
        self.declared_account(&self.account).is_none_or(|account| account.settings.is_created())
    }

    /// The user's own `objects`, each as its layers wrote it.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Node)> {
        self.tree["objects"].values().map(|written| {
            let metadata = Metadata(&written["metadata"]);
            let fallback = if Kind::of(written) == Kind::NAMESPACE { "" } else { &self.namespace };
            let namespace = metadata.namespace().as_str().unwrap_or(fallback);
            (Kind::of(written).id(namespace, metadata.name().text()), written)
        })
    }

    /// `acme/web/small`, for messages.
    pub fn title(&self) -> String {
        format!("{}/{}", self.scope.key, self.key)
    }
}
