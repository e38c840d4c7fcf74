//! One runner, complete: its names, its settings and its pods.

use std::rc::Rc;

use smol_str::SmolStr;

use super::container::Container;
use super::layer::Layer;
use super::pod::Pod;
use super::preset::{DIND, RUNNER};
use super::scope::Scope;
use crate::api::{Account, ContainerMode, Settings};
use crate::diagnostic::Origin;
use crate::schedule::{Minimum, Schedule};
use crate::yaml::{self, Node, Style, node};

pub struct Runner {
    pub key: SmolStr,
    pub scope: Rc<Scope>,
    /// The team that owns it, if the fleet does not.
    pub team: Option<SmolStr>,
    /// Its highest entry.
    pub origin: Origin,
    /// Those among its layers, lowest first.
    pub profiles: Vec<Rc<Layer>>,
    pub name: String,
    pub runs_on: String,
    pub namespace: String,
    pub url: String,
    pub settings: Settings,
    /// It is here also while the runner is paused.
    pub schedule: Option<Schedule>,
    /// Every final value, with its origin.
    pub tree: Node,
    /// The fleet's and the runner's own.
    pub labels: Node,
    pub annotations: Node,
    pub account: String,
    /// Those of its own and its job pods' accounts that the fleet declares.
    pub declared_accounts: Vec<Rc<DeclaredAccount>>,
    pub pod: Pod,
    pub listener: Pod,
    /// Whether the listener differs from the one that the controller makes unasked.
    pub has_listener_template: bool,
    /// In the kubernetes modes, unless the user mounts a template by hand.
    pub job: Option<Pod>,
    pub files: Vec<ConfigFile>,
}

/// An entry of `spec.serviceAccounts`, as one namespace has it.
pub struct DeclaredAccount {
    pub name: SmolStr,
    /// Its final values, with their origins.
    pub tree: Node,
    pub settings: Account,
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
    pub fn mode(&self) -> ContainerMode {
        self.settings.container_mode
    }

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

    /// The container that takes the jobs.
    pub fn container(&self) -> Option<&Container> {
        self.pod.container(RUNNER)
    }

    /// The Docker daemon, in the modes that have one.
    pub fn daemon(&self) -> Option<&Container> {
        if self.mode().is_dind() { self.pod.container(DIND) } else { None }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        [&self.pod, &self.listener].into_iter().chain(&self.job)
    }

    /// The runner's account and its job pods'.
    pub fn accounts(&self) -> impl Iterator<Item = &str> {
        self.pods().filter_map(|pod| pod.account.as_deref())
    }

    /// Nothing for a built-in account that the fleet says no more about.
    pub fn declared_account(&self, name: &str) -> Option<&DeclaredAccount> {
        self.declared_accounts.iter().map(Rc::as_ref).find(|account| account.name == name)
    }

    /// Whether the fleet makes the runner's own account, and so gives it the rights of its mode.
    pub fn has_created_account(&self) -> bool {
        self.declared_account(&self.account).is_none_or(|account| account.settings.is_created())
    }

    /// The Secret with its GitHub credentials, unless they are in a vault.
    pub fn secret(&self) -> Option<&str> {
        if self.settings.key_vault.is_some() { None } else { self.settings.github_config_secret.as_deref() }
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
