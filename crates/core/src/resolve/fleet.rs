//! The fleet as a whole.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use jiff::civil::Date;
use smol_str::SmolStr;

use super::controller::Controller;
use super::fill::Filling;
use super::hidden::Hidden;
use super::images::Images;
use super::kustomized::Kustomized;
use super::layer_id::Part;
use super::manifest::Objects;
use super::pod::Pod;
use super::runner::Runner;
use crate::api::{ContainerMode, PodSecurity, Spec};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Origin};
use crate::kubernetes::{Kind, ObjectId};
use crate::schema::Shape;
use crate::view::FleetFields;
use crate::yaml::Node;

pub const DEFAULT_NAMESPACE: &str = "arc-runners";

/// Past this type, nothing that must be there is optional.
pub struct Fleet {
    pub name: String,
    pub environment: Option<String>,
    /// Only `check` gives one, so that no date ever changes or fails a render.
    pub today: Option<Date>,
    /// The document with its teams and environment merged in, for the origins of what is not a runner's.
    pub document: Node,
    /// What was merged into its `spec`, as written.
    pub parts: Vec<(Part, Node)>,
    pub spec: Spec,
    pub version: Version,
    pub kubernetes: KubernetesVersion,
    pub kustomized: Kustomized,
    pub images: Images,
    /// Whether a binding among its `objects` may give the built-in account a right.
    pub binds_built_in_account: OnceCell<bool>,
    pub controller: Controller,
    pub agent: Option<Agent>,
    pub runners: Vec<Runner>,
    pub workloads: Vec<Workload>,
    /// The values of every layer that was written, used or not. Expressions are here as each runner filled them in.
    pub layers: Vec<Node>,
    /// The same for each entry of `serviceAccounts`.
    pub accounts: Vec<Node>,
    /// What no message, plan or explanation may show.
    pub hidden: Hidden,
    /// The profiles that some layer other than an unused profile extends.
    pub used_profiles: HashSet<SmolStr>,
    /// The names of profiles, accounts, roles, Secrets and `vars.NAME` that another environment or a team may use.
    pub mentioned: Rc<HashSet<SmolStr>>,
    /// Those with many sets.
    pub crowded_namespaces: HashSet<String>,
    /// Whether it has any, switched off or not.
    pub lists_runners: bool,
    /// Scopes that list no runner.
    pub empty_scopes: Vec<Origin>,
}

/// The minor version of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubernetesVersion(u32);

impl KubernetesVersion {
    pub const RECENT: Self = Self(u32::MAX);

    /// Takes `1.28`, and what clusters report: `v1.28.3-eks-1`.
    pub fn parse(text: &str) -> Option<Self> {
        let minor = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?.split(['.', '-', '+']).next()?;
        minor.parse().ok().map(Self)
    }

    /// Whether the fleet says that it has this minor version, or a later one.
    pub fn is_stated_from(self, minor: u32) -> bool {
        self != Self::RECENT && self.0 >= minor
    }

    /// One that the fleet does not state counts as recent.
    pub fn is_from(self, minor: u32) -> bool {
        self.0 >= minor
    }

    pub fn has_native_sidecars(self) -> bool {
        self.0 >= 29
    }

    pub fn has_admission_policies(self) -> bool {
        self.0 >= 30
    }
}

/// The accounts and roles that every fleet has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Manager,
    Runner,
    KubeMode,
    KubeNoVolume,
}

impl BuiltIn {
    pub const ACCOUNTS: [Self; 3] = [Self::Runner, Self::KubeMode, Self::KubeNoVolume];
    pub const ROLES: [Self; 3] = [Self::Manager, Self::KubeMode, Self::KubeNoVolume];

    /// The account of a mode, which in the kubernetes modes names its role too.
    pub fn of(mode: ContainerMode) -> Self {
        match mode {
            ContainerMode::Kubernetes => Self::KubeMode,
            ContainerMode::KubernetesNovolume => Self::KubeNoVolume,
            ContainerMode::None | ContainerMode::Dind | ContainerMode::DindRootless => Self::Runner,
        }
    }

    pub fn name(self, fleet: &str) -> String {
        let suffix = match self {
            Self::Manager => "manager",
            Self::Runner => "runner",
            Self::KubeMode => "kube-mode",
            Self::KubeNoVolume => "kube-novolume",
        };
        format!("{fleet}-{suffix}")
    }
}

/// A pod among the user's `objects`.
pub struct Workload {
    pub id: ObjectId,
    pub pod: Pod,
    /// How many pods it has at once. A DaemonSet counts as one.
    pub replicas: u32,
    /// The position of the first runner that has it.
    pub runner: usize,
    /// Whether that runner's team wrote any of it.
    pub is_teams: bool,
}

pub struct Agent {
    /// That of its CronJob and its account.
    pub name: String,
    pub namespace: String,
    pub repairs: bool,
    pub pod: Pod,
}

impl Fleet {
    /// `spec` as it was written.
    pub fn written(&self) -> FleetFields<'_> {
        FleetFields(&self.document["spec"])
    }

    /// The name in the cluster of an object that the fleet makes, and calls `name`.
    pub fn final_name(&self, name: &str) -> String {
        self.kustomized.affixes.around(name)
    }

    /// The name in the cluster of the controller's account.
    pub fn controller_account(&self) -> String {
        let (Controller { namespace, account, .. }, settings) = (&self.controller, &self.spec.controller);
        if settings.install && settings.service_account.create != Some(false) {
            return self.final_name(account);
        }
        let beside = self.kustomized.beside.find(Kind::ACCOUNT, namespace, account, &self.kustomized.affixes);
        beside.map_or(account.as_str(), |target| &target.id.name).to_owned()
    }

    /// The `objects` of all its runners.
    pub fn objects(&self) -> Objects<'_> {
        let mut objects = Objects::new();
        objects.extend(self.runners.iter().flat_map(Runner::objects));
        objects
    }

    /// The controller's and the agent's, where the fleet has those.
    pub fn own_pods(&self) -> impl Iterator<Item = &Pod> {
        self.controller.pod.iter().chain(self.agent.iter().map(|agent| &agent.pod))
    }

    /// Unasked, the guard is left out where Kubernetes has no admission policies.
    pub fn has_guard(&self) -> bool {
        self.spec.lifecycle.guard.unwrap_or(self.kubernetes.has_admission_policies())
    }

    /// Whether `namespace` has so many sets that the guard lists what they need.
    pub fn is_listed(&self, namespace: &str) -> bool {
        self.has_guard() && self.crowded_namespaces.contains(namespace)
    }

    /// The Pod Security level of each namespace: the most permissive among its runners, and none if one of them has none.
    pub fn levels(&self) -> HashMap<&str, Option<PodSecurity>> {
        let mut levels = HashMap::new();
        for runner in &self.runners {
            let own = runner.settings.pod_security;
            levels.entry(runner.namespace.as_str()).and_modify(|level| *level = own.min(*level)).or_insert(own);
        }
        // The controller and the listeners are held to no level, and must still start.
        levels.remove(self.controller.namespace.as_str());
        levels
    }

    /// The only namespace whose sets the controller serves, if it is so limited.
    pub fn watched_namespace(&self) -> Option<&str> {
        self.spec.controller.flags.watch_single_namespace.as_deref()
    }

    /// That of `defaults`, unless it differs from runner to runner; else the fleet's own.
    pub fn default_namespace(&self) -> String {
        let defaults = self.written().defaults().0;
        let filled =
            self.filling().of(defaults, None, &mut Diagnostics::default()).filled(&Shape::Text, &defaults["namespace"]);
        filled.unwrap_or_default().as_str().unwrap_or(self.own_namespace()).to_owned()
    }

    /// The namespace of a runner whose layers name none.
    pub fn own_namespace(&self) -> &str {
        self.document.metadata().namespace().as_str().unwrap_or(DEFAULT_NAMESPACE)
    }

    pub(super) fn filling(&self) -> Filling<'_> {
        Filling::new(&self.name, self.environment.as_deref(), self.own_namespace())
    }

    pub fn built_in_role(&self, name: &str) -> Option<BuiltIn> {
        BuiltIn::ROLES.into_iter().find(|role| role.name(&self.name) == name)
    }
}
