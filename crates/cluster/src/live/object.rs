//! Any object as the API server has it.

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::Timestamp;
use k8s_openapi::api::rbac::v1::Subject;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, key};
use runner_fleet_core::kubernetes::{Deployer, Kind, ObjectId};
use runner_fleet_core::yaml::Node;
use serde::de::value::Error;

use super::kinds::Fields;

/// The field manager of a scheduled minimum. Flux would remove the fields of one whose name starts with `kubectl`.
pub const SCHEDULE_MANAGER: &str = "runner-fleet-schedule";

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Live {
    pub id: ObjectId,
    parts: Rc<Parts>,
}

#[derive(Debug)]
struct Parts {
    metadata: ObjectMeta,
    managers: Vec<Manager>,
    fields: Fields,
    tree: Node,
}

/// One entry of `metadata.managedFields`: who set which fields.
#[derive(Clone, Debug)]
pub struct Manager(pub Node);

impl Manager {
    pub fn name(&self) -> &str {
        self.0["manager"].text()
    }

    /// In the form that `cluster::field_set` works on.
    pub fn fields(&self) -> &Node {
        &self.0["fieldsV1"]
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.0["time"].as_str()?.parse().ok()
    }

    /// Whether it wrote through a subresource, such as `status`.
    pub fn is_for_subresource(&self) -> bool {
        self.0.has("subresource")
    }

    /// Whether it records what `runner-fleet apply` sent.
    pub fn is_our_apply(&self) -> bool {
        self.name() == ours::TOOL && self.is_apply()
    }

    /// Whether it records a server-side apply.
    pub fn is_apply(&self) -> bool {
        self.0["operation"].text() == "Apply"
    }
}

fn text_at<'a>(map: &'a Option<BTreeMap<String, String>>, key: &str) -> &'a str {
    map.as_ref().and_then(|map| map.get(key)).map_or("", String::as_str)
}

impl Live {
    /// A field of the wrong type is an error, and never reads as absent.
    pub fn read(mut tree: Node) -> Result<Self, Error> {
        let managers = tree.remove(&["metadata", "managedFields"]).items().iter().cloned().map(Manager).collect();
        let id = ObjectId::of(&tree);
        let parts = Parts { metadata: tree["metadata"].to_typed()?, managers, fields: Fields::read(&id, &tree)?, tree };
        Ok(Self { id, parts: Rc::new(parts) })
    }

    /// The whole object, for code that also works on manifests. It lacks `managedFields`.
    pub fn tree(&self) -> &Node {
        &self.parts.tree
    }

    /// The object without what the server and the controllers keep up to date by themselves.
    pub fn content(&self) -> Node {
        let mut content = self.tree().clone();
        content.remove(&["status"]);
        for field in ["resourceVersion", "generation", "uid", "creationTimestamp"] {
            content.remove(&["metadata", field]);
        }
        content
    }

    pub(super) fn typed_fields(&self) -> &Fields {
        &self.parts.fields
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::of(self.tree())
    }

    pub fn uid(&self) -> &str {
        self.parts.metadata.uid.as_deref().unwrap_or_default()
    }

    pub fn resource_version(&self) -> &str {
        self.parts.metadata.resource_version.as_deref().unwrap_or_default()
    }

    /// It counts the changes of `spec`.
    pub fn generation(&self) -> Option<i64> {
        self.parts.metadata.generation
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.parts.metadata.creation_timestamp.as_ref().map(|time| time.0)
    }

    /// When whoever manages one of these top fields, such as `f:spec`, last wrote; or else when it was made.
    pub fn last_written(&self, fields: &[&str]) -> Option<Timestamp> {
        let writers = self.managers().iter().filter(|manager| fields.iter().any(|field| manager.fields().has(field)));
        writers.filter_map(Manager::time).max().max(self.created())
    }

    pub fn terminating_since(&self) -> Option<Timestamp> {
        self.parts.metadata.deletion_timestamp.as_ref().map(|time| time.0)
    }

    pub fn is_terminating(&self) -> bool {
        self.terminating_since().is_some()
    }

    /// Empty if there is none.
    pub fn label(&self, key: &str) -> &str {
        text_at(&self.parts.metadata.labels, key)
    }

    pub fn labels(&self) -> impl Iterator<Item = (&String, &String)> {
        self.parts.metadata.labels.iter().flatten()
    }

    /// Empty if there is none.
    pub fn annotation(&self, key: &str) -> &str {
        text_at(&self.parts.metadata.annotations, key)
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> {
        self.parts.metadata.finalizers.iter().flatten().map(String::as_str)
    }

    pub fn has_owner(&self) -> bool {
        self.parts.metadata.owner_references.as_ref().is_some_and(|owners| !owners.is_empty())
    }

    /// The name of its owner of that kind.
    pub fn owner(&self, kind: Kind<'_>) -> Option<&str> {
        let mut owners = self.parts.metadata.owner_references.iter().flatten();
        owners.find(|owner| owner.kind == kind.name).map(|owner| owner.name.as_str())
    }

    pub fn managers(&self) -> &[Manager] {
        &self.parts.managers
    }

    /// The fields that `runner-fleet apply` last sent, if it has ever applied this object.
    pub fn our_fields(&self) -> Option<&Node> {
        self.managers().iter().find(|manager| manager.is_our_apply()).map(Manager::fields)
    }

    /// The name of the fleet whose label it has.
    pub fn fleet(&self) -> Option<&str> {
        Some(self.label(ours::FLEET)).filter(|name| !name.is_empty())
    }

    pub fn deployer(&self) -> Deployer {
        Deployer::of(self.tree())
    }

    /// Empty unless it is a binding.
    pub fn subjects(&self) -> &[Subject] {
        if let Fields::Binding(subjects) = self.typed_fields() { subjects } else { &[] }
    }

    pub fn is_arcs(&self) -> bool {
        self.id.group == arc::GROUP
    }

    /// The set that one of ARC's objects is, or belongs to.
    pub fn set(&self) -> Option<ObjectId> {
        let (namespace, name) = match self.typed_fields() {
            Fields::Set(..) => return Some(self.id.clone()),
            Fields::Listener(spec) => (&*spec.autoscaling_runner_set_namespace, &*spec.autoscaling_runner_set_name),
            _ => (self.id.namespace.as_str(), self.owner(arc::SET).unwrap_or(self.label(key::SET_NAME))),
        };
        (!name.is_empty()).then(|| arc::SET.id(namespace, name))
    }
}
