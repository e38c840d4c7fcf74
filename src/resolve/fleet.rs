//! The fleet as a whole.

use std::collections::HashSet;
use std::rc::Rc;

use smol_str::SmolStr;

use super::controller::Controller;
use super::layer::Layer;
use super::layer_id::Part;
use super::preset::Presets;
use super::runner::{self, Runner};
use super::stack;
use crate::api::{self, ContainerMode, Spec};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::schema::{self, Schema};
use crate::yaml::Node;

/// Past this type, nothing that must be there is optional.
pub struct Fleet {
    pub name: String,
    /// The document as read, for the origins of what is not a runner's.
    pub document: Node,
    /// What was merged into its `spec`, as written.
    pub parts: Vec<(Part, Node)>,
    pub spec: Spec,
    pub version: Version,
    pub kubernetes: KubernetesVersion,
    pub controller: Controller,
    pub runners: Vec<Runner>,
    /// Every layer that was written, used or not.
    pub layers: Vec<Rc<Layer>>,
    /// The profiles that some layer other than an unused profile extends.
    pub used_profiles: HashSet<SmolStr>,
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

impl Fleet {
    /// `spec` as it was written.
    pub fn written(&self) -> &Node {
        &self.document["spec"]
    }

    /// Unasked, the guard is left out where Kubernetes has no admission policies.
    pub fn has_guard(&self) -> bool {
        self.spec.lifecycle.guard.unwrap_or(self.spec.controller.install && self.kubernetes.has_admission_policies())
    }

    /// The only namespace whose sets the controller serves, if it is so limited.
    pub fn watched_namespace(&self) -> Option<&str> {
        self.spec.controller.flags.watch_single_namespace.as_deref()
    }

    /// The namespace of a runner that names none.
    pub fn default_namespace(&self) -> &str {
        let written = self.written()["defaults"]["namespace"].as_str();
        written.or(self.document["metadata"]["namespace"].as_str()).unwrap_or(runner::DEFAULT_NAMESPACE)
    }

    pub fn built_in_role(&self, name: &str) -> Option<BuiltIn> {
        BuiltIn::ROLES.into_iter().find(|role| role.name(&self.name) == name)
    }
}

/// Goes on past errors wherever it can, so that one run reports them all. The fleet is sound only without errors.
pub fn resolve(written: &Node, diagnostics: &mut Diagnostics) -> Option<Fleet> {
    diagnostics.ok(stack::check_listed_runners(&written["spec"]))?;
    let schema = Schema::get();
    let with_nulls = schema::read(&schema.fleet, written, diagnostics)?;
    let document = with_nulls.without_nulls();
    require_outline(written, diagnostics);
    let spec: Spec = typed_spec(&document["spec"], diagnostics)?;
    let version = arc_version(&document["spec"]["arcVersion"], diagnostics);
    let kubernetes = kubernetes_version(&document["spec"]["kubernetesVersion"], diagnostics);
    let controller = Controller::resolve(&spec.controller, &with_nulls["spec"], version, diagnostics);
    let stacks = stack::build(&with_nulls["spec"], diagnostics)?;
    let mut fleet = Fleet {
        name: document["metadata"]["name"].as_str().unwrap_or("fleet").to_owned(),
        parts: vec![(Part::Fleet, with_nulls["spec"].clone())],
        document,
        spec,
        version,
        kubernetes,
        controller,
        runners: Vec::new(),
        layers: stacks.layers,
        used_profiles: stacks.used_profiles,
        empty_scopes: stacks.empty_scopes,
    };
    let mut presets = Presets::default();
    let secret_is_misspelt = diagnostics.mention("githubConfigSecret");
    let mut runners = Vec::with_capacity(stacks.runners.len());
    for stack in &stacks.runners {
        let Some(runner) = runner::resolve(&fleet, stack, &mut presets, diagnostics) else { continue };
        if runner.settings.github_config_secret.is_empty() && !secret_is_misspelt {
            let help = "name the Secret with the GitHub credentials, here or in `spec.defaults.githubConfigSecret`";
            let origin = runner.tree["githubConfigSecret"].origin.or(&stack.scope.origin);
            diagnostics.push(kind::MISSING_FIELD.at(origin, "`githubConfigSecret` is required", help));
        }
        runners.push(runner);
    }
    fleet.runners = runners;
    Some(fleet)
}

fn require_outline(document: &Node, diagnostics: &mut Diagnostics) {
    let arc_version = format!("add the controller's version, such as `arcVersion: {}`", Version::NEWEST);
    let outline: [(&[&str], &str); 4] = [
        (&["apiVersion"], &format!("add `apiVersion: {}`", api::API_VERSION)),
        (&["kind"], "add `kind: RunnerFleet`"),
        (&["metadata", "name"], "name the fleet: `metadata: {name: ci}`"),
        (&["spec", "arcVersion"], &arc_version),
    ];
    for (path, help) in outline.into_iter().filter(|(path, _)| document.dig(path).is_null()) {
        let origin = document.dig(&path[..path.len() - 1]).origin.or(&document.origin);
        diagnostics.push(kind::MISSING_FIELD.at(origin, format!("`{}` is required", path.join(".")), help));
    }
}

/// The parts of `spec` that are not layers are complete as written.
fn typed_spec(written: &Node, diagnostics: &mut Diagnostics) -> Option<Spec> {
    let shape = Schema::get().fleet.child("spec")?;
    let mut spec = written.clone();
    for field in ["serviceAccounts", "roles", "secrets"] {
        if let Some((shape, tree)) = shape.child(field).zip(spec.get_mut(field)) {
            schema::require_fields(shape, tree, &written.origin, diagnostics);
        }
    }
    if spec.is_null() { Some(Spec::default()) } else { diagnostics.ok(super::merge::deserialize(&spec)) }
}

fn arc_version(written: &Node, diagnostics: &mut Diagnostics) -> Version {
    let (message, help) = match written.as_str().map(Version::parse) {
        None => return Version::NEWEST,
        Some(Some(version)) if version >= Version::OLDEST => return version,
        Some(Some(version)) => {
            (format!("ARC {version} is too old"), format!("upgrade to {} or later", Version::OLDEST))
        }
        Some(None) => ("this is not an ARC version".into(), format!("write X.Y.Z, such as {}", Version::NEWEST)),
    };
    diagnostics.push(kind::INVALID_VERSION.at(&written.origin, message, help));
    Version::NEWEST
}

fn kubernetes_version(written: &Node, diagnostics: &mut Diagnostics) -> KubernetesVersion {
    let parsed = written.as_str().map_or(Some(KubernetesVersion::RECENT), KubernetesVersion::parse).ok_or_else(|| {
        kind::INVALID_VERSION.at(
            &written.origin,
            "this is not a Kubernetes version",
            "write it like \"1.30\", in quotes",
        )
    });
    diagnostics.ok(parsed).unwrap_or(KubernetesVersion::RECENT)
}
