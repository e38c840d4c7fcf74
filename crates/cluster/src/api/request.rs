//! A request to the API server, as data.

use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::Node;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::live::Live;

#[derive(Clone, Debug)]
pub struct Request {
    pub api_version: SmolStr,
    /// The object. For a list the name is empty, and an empty namespace means the whole cluster.
    pub id: ObjectId,
    pub verb: Verb,
    /// Whether a read leaves out all but the metadata. That is the default for Secrets.
    pub only_metadata: bool,
    pub is_dry_run: bool,
    /// The field manager that a write is recorded under.
    pub manager: &'static str,
}

/// A body that has `metadata.resourceVersion` is refused with a conflict if the object has changed since.
#[derive(Clone, Debug)]
pub enum Verb {
    /// A list, with a label selector that may be empty.
    List(String),
    Get,
    /// A server-side apply, which takes over every field that it sets.
    Apply(Node),
    Create(Node),
    Replace(Node),
    /// A merge patch. One that has a `status` changes only that.
    Patch(Json),
    /// A deletion in the background. In the foreground, the garbage collector would kill running jobs.
    Delete {
        uid: String,
        resource_version: String,
    },
}

impl Request {
    pub fn new(kind: Kind<'_>, id: &ObjectId, verb: Verb) -> Self {
        let only_metadata = id.is(Kind::SECRET);
        Self {
            api_version: kind.api_version.into(),
            id: id.clone(),
            verb,
            only_metadata,
            is_dry_run: false,
            manager: ours::TOOL,
        }
    }

    pub fn list(kind: Kind<'_>, namespace: &str, labels: &str) -> Self {
        Self::new(kind, &kind.id(namespace, ""), Verb::List(labels.to_owned()))
    }

    pub fn get(kind: Kind<'_>, id: &ObjectId) -> Self {
        Self::new(kind, id, Verb::Get)
    }

    /// Sends `manifest` with a verb such as [`Verb::Apply`].
    pub fn write(verb: fn(Node) -> Verb, manifest: &Node) -> Self {
        Self::new(Kind::of(manifest), &ObjectId::of(manifest), verb(manifest.clone()))
    }

    /// A patch that fails if the object has changed since it was read.
    pub fn patch(object: &Live, mut patch: Json) -> Self {
        patch["metadata"]["resourceVersion"] = object.resource_version().into();
        Self::new(object.kind(), &object.id, Verb::Patch(patch))
    }

    /// A deletion that fails if the object has changed since it was read.
    pub fn delete(object: &Live) -> Self {
        let (uid, resource_version) = (object.uid().to_owned(), object.resource_version().to_owned());
        Self::new(object.kind(), &object.id, Verb::Delete { uid, resource_version })
    }

    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    pub fn metadata(self) -> Self {
        Self { only_metadata: true, ..self }
    }

    /// Makes a read return a Secret's values too.
    pub fn whole(self) -> Self {
        Self { only_metadata: false, ..self }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::new(&self.api_version, &self.id.kind)
    }

    pub fn is_read(&self) -> bool {
        matches!(self.verb, Verb::List(_) | Verb::Get)
    }

    /// The object that it sends, if it sends a whole one.
    pub fn manifest(&self) -> Option<&Node> {
        match &self.verb {
            Verb::Apply(manifest) | Verb::Create(manifest) | Verb::Replace(manifest) => Some(manifest),
            _ => None,
        }
    }
}
