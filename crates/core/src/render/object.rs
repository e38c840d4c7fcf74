//! A rendered object, and the metadata that all of them share.

use std::rc::Rc;

use k8s_openapi::Resource;
use serde::Serialize;
use smol_str::SmolStr;

use super::order::Stage;
use crate::api::key as ours;
use crate::arc::key;
use crate::diagnostic::Origin;
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::Fleet;
use crate::yaml::{self, Node, Style, node};

pub struct Object {
    pub id: ObjectId,
    /// Its name without kustomize's prefix and suffix.
    pub plain_name: SmolStr,
    pub stage: Stage,
    pub(super) body: Body,
    pub fleet: SmolStr,
    /// The position of each fleet that makes it, among those of the run.
    pub makers: Vec<usize>,
    /// Whether it is one of the user's `objects`.
    pub is_own: bool,
    /// What in the fleet caused it.
    pub origin: Origin,
}

pub(super) enum Body {
    Made(Node),
    /// With the text that kustomize printed, which keeps what a tree does not.
    Built(Node, Rc<str>),
    /// Sets are nearly all of a large fleet, so each is made when it is wanted, and need not be kept.
    OnDemand(Box<dyn Fn() -> Node>),
}

impl Body {
    pub(super) fn manifest(&self) -> Node {
        match self {
            Self::Made(manifest) | Self::Built(manifest, _) => manifest.clone(),
            Self::OnDemand(make) => make(),
        }
    }
}

impl Object {
    pub fn manifest(&self) -> Node {
        self.body.manifest()
    }

    /// One that kustomize has printed. One that no fleet made counts as theirs together.
    pub fn built(manifest: Node, text: Rc<str>, fleets: &[Fleet]) -> Self {
        let (id, named) = (ObjectId::of(&manifest), manifest.metadata().labels()[ours::FLEET].as_str());
        let makers = fleets.iter().enumerate().filter(|(_, fleet)| named.is_none_or(|name| name == fleet.name));
        Self {
            plain_name: id.name.clone(),
            stage: Stage::of(&id, &manifest),
            fleet: named.or(fleets.first().map(|fleet| fleet.name.as_str())).unwrap_or_default().into(),
            makers: makers.map(|(position, _)| position).collect(),
            is_own: named.is_none(),
            origin: manifest.origin.clone(),
            body: Body::Built(manifest, text),
            id,
        }
    }

    /// Appends it as a document of a stream.
    pub fn write(&self, stream: &mut String) {
        match &self.body {
            Body::Built(_, text) => stream.extend(["---\n", text]),
            body => yaml::write_document(stream, &body.manifest(), Style::Manifest),
        }
    }
}

/// Whether two fleets that make these may share one.
pub fn is_same_but_for_fleet(one: &Node, other: &Node) -> bool {
    let anonymous = |manifest: &Node| {
        let mut manifest = manifest.clone();
        manifest.remove(&["metadata", "labels", ours::FLEET]);
        manifest.remove(&["metadata", "labels", ours::LISTED]);
        manifest
    };
    anonymous(one) == anonymous(other)
}

/// An object's metadata, on its way to becoming the object.
#[derive(Clone)]
pub(super) struct Draft<'a> {
    fleet: &'a Fleet,
    stage: Stage,
    /// The stage whose Argo CD wave it is in.
    wave: Stage,
    pub namespace: &'a str,
    pub name: String,
    origin: Origin,
    pub labels: Node,
    pub annotations: Node,
    finalizers: Node,
}

impl<'a> Draft<'a> {
    /// With the fleet's labels and annotations, and this tool's.
    pub fn new(fleet: &'a Fleet, stage: Stage, namespace: &'a str, name: &str) -> Self {
        let mut labels = node!({(key::MANAGED_BY): (ours::TOOL)}).overlaid(fleet.written().labels());
        labels.set(&[ours::FLEET], &fleet.name);
        Self {
            fleet,
            stage,
            wave: stage,
            namespace,
            name: name.to_owned(),
            origin: fleet.document.origin.clone(),
            labels,
            annotations: fleet.written().annotations().clone(),
            finalizers: Node::default(),
        }
    }

    /// Adds the `labels` and `annotations` of `written`, which is also what caused the object.
    pub fn declared_by(mut self, written: &Node) -> Self {
        self.annotations = self.annotations.overlaid(&written["annotations"]);
        self.labelled(&written["labels"]).caused_by(&written.origin)
    }

    pub fn caused_by(mut self, origin: &Origin) -> Self {
        self.origin = origin.or(&self.origin).clone();
        self
    }

    pub fn labelled(mut self, labels: &Node) -> Self {
        self.labels = self.labels.overlaid(labels);
        self
    }

    pub fn pruned_last(mut self) -> Self {
        prune_last(&mut self.annotations);
        self
    }

    pub fn in_wave_of(self, wave: Stage) -> Self {
        Self { wave, ..self }
    }

    pub fn with_finalizer(mut self, finalizer: &str) -> Self {
        self.finalizers = node!([finalizer]);
        self
    }

    pub fn typed<R: Resource + Serialize>(self, resource: &R) -> Object {
        self.finish(Kind::new(R::API_VERSION, R::KIND), Node::from_typed(resource))
    }

    /// `body` holds the fields beside `metadata`.
    pub fn finish(mut self, kind: Kind<'_>, body: Node) -> Object {
        self.annotations.set(&[ours::SYNC_WAVE], self.wave.wave(self.fleet));
        // Argo CD would prune an old Secret or Role before it changes the set that names it. A guard refuses that, and
        // the sync then never gets as far as the set. A tenant's Secret may be under another fleet's guard.
        let is_guarded = matches!(self.stage, Stage::Controller | Stage::Shared) && self.fleet.has_guard();
        if is_guarded || kind == Kind::SECRET {
            self = self.pruned_last();
        }
        if self.stage == Stage::Shared && self.fleet.is_listed(self.namespace) {
            self.labels.set(&[ours::LISTED], "true");
        }
        let name = if kind == Kind::NAMESPACE { self.name.clone() } else { self.fleet.final_name(&self.name) };
        let head = node!({
            "apiVersion": (kind.api_version),
            "kind": (kind.name),
            "metadata": {
                "name": (&name),
                "namespace": (Some(self.namespace).filter(|namespace| !namespace.is_empty())),
                "labels": (self.labels),
                "annotations": (self.annotations),
                "finalizers": (self.finalizers),
            },
        });
        Object {
            id: kind.id(self.namespace, &name),
            plain_name: self.name.into(),
            stage: self.stage,
            body: Body::Made(body.overlaid(&head)),
            fleet: self.fleet.name.as_str().into(),
            makers: Vec::new(),
            is_own: false,
            origin: self.origin,
        }
    }
}

/// Argo CD then prunes the object with these annotations after the sets have changed.
pub fn prune_last(annotations: &mut Node) {
    add_option(annotations, ours::SYNC_OPTIONS, "PruneLast=true");
}

/// Adds to one of Argo CD's comma lists, unless the user has set that option.
pub(super) fn add_option(annotations: &mut Node, annotation: &str, option: &str) {
    fn name(option: &str) -> Option<&str> {
        option.trim().split('=').next()
    }
    match annotations[annotation].as_str() {
        Some(options) if options.split(',').any(|present| name(present) == name(option)) => {}
        Some(options) => annotations.set(&[annotation], format!("{options},{option}")),
        None => annotations.set(&[annotation], option),
    }
}
