//! A runner scale set as ARC gets it. A fleet's runner has one, and so has a rendered manifest.

use std::cell::OnceCell;
use std::rc::Rc;

use smol_str::SmolStr;

use super::container::Container;
use super::pod::Pod;
use super::preset::{DIND, RUNNER};
use crate::api::{Account, ContainerMode};
use crate::arc::ScaleSetIdentity;
use crate::diagnostic::Origin;
use crate::references::{self, Named, Purpose};
use crate::view::{AccountFields, SetFields};
use crate::yaml::{Node, node};

pub struct Set {
    /// The runner's highest entry, or the manifest.
    pub origin: Origin,
    pub name: String,
    pub runs_on: String,
    pub namespace: String,
    pub url: String,
    pub(super) mode: ContainerMode,
    /// Every final value with its origin, under the name that a layer gives it.
    pub tree: Node,
    pub account: String,
    /// Those of its own and its job pods' accounts that are declared beside it.
    pub declared_accounts: Vec<Rc<DeclaredAccount>>,
    pub pod: Pod,
    pub listener: Pod,
    /// In the kubernetes modes, unless the template for it is out of sight.
    pub job: Option<Pod>,
    pub(super) named: OnceCell<Vec<Named>>,
}

/// An entry of `spec.serviceAccounts` as one namespace has it, or a ServiceAccount among manifests.
pub struct DeclaredAccount {
    pub name: SmolStr,
    /// Its final values, with their origins.
    pub tree: Node,
    pub settings: Account,
}

impl Set {
    pub fn fields(&self) -> SetFields<'_> {
        SetFields(&self.tree)
    }

    pub fn mode(&self) -> ContainerMode {
        self.mode
    }

    /// The container that takes the jobs.
    pub fn container(&self) -> Option<&Container> {
        self.pod.container(RUNNER)
    }

    /// The Docker daemon, in the modes that have one.
    pub fn daemon(&self) -> Option<&Container> {
        if self.mode.is_dind() { self.pod.container(DIND) } else { None }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        [&self.pod, &self.listener].into_iter().chain(&self.job)
    }

    /// The runner's account and its job pods'.
    pub fn accounts(&self) -> impl Iterator<Item = &str> {
        self.pods().filter_map(|pod| pod.account.as_deref())
    }

    /// `None` for a built-in account that the fleet says no more about.
    pub fn declared_account(&self, name: &str) -> Option<&DeclaredAccount> {
        self.declared_accounts.iter().map(Rc::as_ref).find(|account| account.name == name)
    }

    /// The `automountServiceAccountToken` of one of its pods, or else that of the pod's account.
    pub fn automounts_token<'a>(&'a self, pod: &'a Pod) -> &'a Node {
        match self.declared_account(pod.account.as_deref().unwrap_or("default")) {
            Some(account) if pod.spec().automounts_token().is_null() => {
                AccountFields(&account.tree).automount_service_account_token()
            }
            _ => pod.spec().automounts_token(),
        }
    }

    /// The Secret with its GitHub credentials, unless they are in a vault.
    pub fn secret(&self) -> Option<&str> {
        if self.fields().vault().is_null() { self.fields().secret().as_str() } else { None }
    }

    pub fn scale_set(&self) -> ScaleSetIdentity {
        ScaleSetIdentity::new(&self.url, self.fields().group().as_str(), &self.runs_on)
    }

    /// The Secrets and ConfigMaps with which the controller reaches GitHub for it.
    pub fn named(&self) -> &[Named] {
        self.named.get_or_init(|| references::named_in(&self.connection(), Purpose::Connection))
    }

    /// The fields of its manifest that say how to reach GitHub.
    pub fn connection(&self) -> Node {
        let fields = self.fields();
        let certificate = fields.server_tls().get("certificateFrom");
        node!({
            "githubConfigUrl": (&self.url),
            "githubConfigSecret": (fields.secret()),
            "proxy": (fields.proxy().clone().or_absent()),
            "githubServerTLS": (certificate.map(|from| node!({"certificateFrom": from}))),
            "vaultConfig": (fields.vault()),
        })
    }
}
