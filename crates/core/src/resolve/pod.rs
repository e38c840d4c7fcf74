//! A finished pod. Its parts stay trees: checked by the schema, shared between runners, and with their origins.

use std::cell::OnceCell;
use std::ops::Deref;

use super::container::{Container, without_empty};
use super::images::Images;
use super::merge::Merged;
use super::preset::{DIND, DIND_CONTAINERS, INIT_EXTERNALS, INIT_ROOTLESS, RUNNER};
use super::{container_defaults, order};
use crate::arc::LISTENER_CONTAINER;
use crate::diagnostic::Diagnostics;
use crate::references::{self, Named, Purpose};
use crate::view::{ContainerFields, PodFields, SetFields, Volume};
use crate::yaml::{Node, node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodRole {
    Runner,
    Listener,
    Job,
    Controller,
    Agent,
    /// One among the user's `objects`.
    Own,
}

impl PodRole {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Runner => "runner",
            Self::Listener => "listener",
            Self::Job => "job",
            Self::Controller => "controller",
            Self::Agent => "agent",
            Self::Own => "object's",
        }
    }

    /// The grace period that the controller gives the pod, if its template has none.
    pub fn grace_seconds(self) -> Option<i64> {
        (self == Self::Listener).then_some(60)
    }

    /// Where its fields stand in their layer.
    pub fn section(self) -> &'static [&'static str] {
        match self {
            Self::Listener => &["listener"],
            Self::Job => &["job"],
            Self::Runner | Self::Controller | Self::Agent | Self::Own => &[],
        }
    }
}

pub struct Pod {
    pub role: PodRole,
    /// The final ones, from `spec` up to `pod`.
    pub labels: Node,
    pub annotations: Node,
    pub account: Option<String>,
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    /// Keyed by name.
    pub volumes: Node,
    /// `pod`, less its labels and annotations.
    pub fields: Node,
    /// Two init containers whose order only their names decide.
    pub ordered_by_name: Option<[Container; 2]>,
    /// A variable that refers to itself through others.
    pub env_circle: Option<Node>,
    pub(super) named: OnceCell<Vec<Named>>,
}

/// What a pod is made of, besides its own tree.
pub(super) struct PodContext<'a> {
    pub role: PodRole,
    pub labels: &'a Node,
    pub annotations: &'a Node,
    pub account: Option<String>,
    /// Whether `containers.dind` is the daemon and becomes a native sidecar.
    pub dind_sidecar: bool,
    pub merged: &'a Merged<'a>,
    pub images: &'a Images,
}

impl Pod {
    /// Fills `containerDefaults` into `layer`, which then holds every final value, and makes the pod of it.
    pub(super) fn finish(layer: &mut Node, context: PodContext<'_>, diagnostics: &mut Diagnostics) -> Self {
        let section = context.role.section();
        let mut tree = layer.dig(section).clone();
        context.images.apply_to_pod(&mut tree, diagnostics);
        let mut env_circle = None;
        let [mut containers, mut declared] = ["containers", "initContainers"].map(|collection| {
            let names: Vec<_> = tree[collection].entries().map(|(name, _)| name.clone()).collect();
            let finish = |name: &smol_str::SmolStr| {
                let mut container = tree[collection][name].clone();
                if !SetFields(&tree).container_defaults().is_empty() {
                    let path = [section, &[collection, name]].concat();
                    let unset = context.merged.unset().iter();
                    let unset: Vec<_> =
                        unset.filter_map(|unset| Some(unset.keys().strip_prefix(&*path)?.to_vec())).collect();
                    container_defaults::apply(&mut container, SetFields(&tree).container_defaults(), &unset);
                    tree.set(&[collection, name], &container);
                }
                if let Some((env, circle)) = order::order_env(ContainerFields(&container).env()) {
                    container.set(&["env"], env);
                    env_circle = env_circle.take().or(circle);
                }
                Container(container)
            };
            names.iter().map(finish).collect::<Vec<_>>()
        });
        if let Some(at) = containers.iter().position(|container| context.dind_sidecar && container.name() == DIND) {
            let after_built_in = declared.iter().take_while(|init| DIND_CONTAINERS.contains(&init.name())).count();
            declared.insert(after_built_in, containers.remove(at));
        }
        let init_containers = order::order_init(&declared, &DIND_CONTAINERS, diagnostics);
        let mut fields = SetFields(&tree).pod().0.clone();
        let pod = Self {
            named: OnceCell::new(),
            role: context.role,
            labels: context.labels.overlaid(&fields.remove(&["labels"])),
            annotations: context.annotations.overlaid(&fields.remove(&["annotations"])),
            account: context.account.clone(),
            ordered_by_name: order::decided_by_name(&declared, &init_containers, &DIND_CONTAINERS),
            env_circle,
            containers,
            init_containers,
            volumes: with_labelled_claims(SetFields(&tree).volumes(), &context),
            fields,
        };
        layer.set(section, tree);
        pod
    }

    pub fn spec(&self) -> PodFields<'_> {
        PodFields(&self.fields)
    }

    /// A container's `runAsUser`, or else the pod's.
    pub fn user_of<'a>(&'a self, container: &'a Container) -> &'a Node {
        let own = container.fields().security().run_as_user();
        if own.is_null() { self.spec().security().run_as_user() } else { own }
    }

    /// A container's `runAsNonRoot`, or else the pod's.
    pub fn non_root_of<'a>(&'a self, container: &'a Container) -> &'a Node {
        let own = container.fields().security().run_as_non_root();
        if own.is_null() { self.spec().security().run_as_non_root() } else { own }
    }

    /// Whether it says so to Kubernetes, which then asks other things of it.
    pub fn is_for_windows(&self) -> bool {
        self.spec().os().name().text() == "windows"
    }

    /// Each name of an object in its `spec`, with the place where that stands.
    pub fn named(&self) -> &[Named] {
        self.named.get_or_init(|| {
            let containers = |all: &[Container]| all.iter().map(Deref::deref).collect::<Node>();
            let parts = node!({
            "serviceAccountName": (self.account.as_ref()),
            "containers": (containers(&self.containers)),
            "initContainers": (containers(&self.init_containers)),
            "volumes": (&self.volumes),
            });
            references::named_in(&self.fields.overlaid(&parts), Purpose::Pod)
        })
    }

    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    /// Less the init containers that only repeat the runner's image, or the daemon's.
    pub fn containers_with_own_image(&self) -> impl Iterator<Item = &Container> {
        let repeats = |container: &Container, (init, other)| {
            container.name() == init && container.image() == self.container(other).and_then(Container::image)
        };
        let pairs = [(INIT_EXTERNALS, RUNNER), (INIT_ROOTLESS, DIND)];
        self.all_containers().filter(move |container| !pairs.into_iter().any(|pair| repeats(container, pair)))
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.all_containers().find(|container| container.name() == name)
    }

    /// Whether ARC or the hooks make this container, so that the template only patches it.
    pub fn only_patches(&self, container: &Container) -> bool {
        match self.role {
            PodRole::Listener => container.name() == LISTENER_CONTAINER,
            PodRole::Job => container.name().starts_with('$'),
            PodRole::Runner | PodRole::Controller | PodRole::Agent | PodRole::Own => false,
        }
    }

    /// The PodTemplateSpec.
    pub fn template(&self) -> Node {
        let list = |containers: &[Container]| containers.iter().map(Container::to_manifest).collect::<Node>();
        let own = node!({
            "serviceAccountName": (self.account.as_ref()),
            "containers": (list(&self.containers)),
            "initContainers": (list(&self.init_containers).or_absent()),
            "volumes": (self.volumes.values().collect::<Node>().or_absent()),
        });
        let metadata = node!({
            "labels": (self.labels.clone().or_absent()),
            "annotations": (self.annotations.clone().or_absent()),
        });
        node!({"metadata": (metadata.or_absent()), "spec": (without_empty(&self.fields).overlaid(&own))})
    }
}

/// Kubernetes gives the claim of an ephemeral volume none of its pod's labels.
fn with_labelled_claims(volumes: &Node, context: &PodContext<'_>) -> Node {
    let mut labelled = volumes.clone();
    for (name, _) in volumes.entries().filter(|(_, volume)| Volume(volume).ephemeral().template().is_present()) {
        for (field, inherited) in [("labels", context.labels), ("annotations", context.annotations)] {
            let path = [name, "ephemeral", "volumeClaimTemplate", "metadata", field];
            labelled.set(&path, inherited.overlaid(volumes.dig(&path)).or_absent());
        }
    }
    labelled
}
