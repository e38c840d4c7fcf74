//! Objects as the API server has them.

use std::ops::Deref;

use jiff::Timestamp;

use crate::arc::{self, ControllerPod, Version, key};
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Live {
    pub id: ObjectId,
    manifest: Node,
}

impl Deref for Live {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.manifest
    }
}

impl Live {
    pub fn new(manifest: Node) -> Self {
        Self { id: ObjectId::of(&manifest), manifest }
    }

    pub fn uid(&self) -> &str {
        self["metadata"]["uid"].text()
    }

    pub fn is_arcs(&self) -> bool {
        self.id.group == arc::GROUP
    }

    /// Whether a runner has been given a job. Its phase means different things in different versions.
    pub fn has_job(&self) -> bool {
        !self["status"]["jobId"].text().is_empty() || self["status"]["jobRequestId"].as_int().is_some_and(|id| id != 0)
    }

    /// When a runner got its job, which only the record of that write says.
    pub fn busy_since(&self) -> Option<Timestamp> {
        let mut writes = self.managers().iter();
        let job = writes
            .find(|write| ["f:jobId", "f:jobRequestId"].iter().any(|field| write["fieldsV1"]["f:status"].has(field)));
        job.map_or(&self["metadata"]["creationTimestamp"], |write| &write["time"]).text().parse().ok()
    }

    pub fn managers(&self) -> &[Node] {
        self["metadata"]["managedFields"].items()
    }

    pub fn label(&self, key: &str) -> &str {
        self["metadata"]["labels"][key].text()
    }

    pub fn annotation(&self, key: &str) -> &str {
        self["metadata"]["annotations"][key].text()
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> {
        self["metadata"]["finalizers"].items().iter().map(Node::text)
    }

    pub fn is_terminating(&self) -> bool {
        self["metadata"].has("deletionTimestamp")
    }

    pub fn terminating_since(&self) -> Option<Timestamp> {
        self["metadata"]["deletionTimestamp"].as_str()?.parse().ok()
    }

    /// The set that one of ARC's objects is, or belongs to.
    pub fn set(&self) -> Option<ObjectId> {
        let (namespace, name) = if self.id.is(arc::SET) {
            return Some(self.id.clone());
        } else if self.id.is(arc::LISTENER) {
            (self["spec"]["autoscalingRunnerSetNamespace"].text(), self["spec"]["autoscalingRunnerSetName"].text())
        } else {
            (self.id.namespace.as_str(), self.owner(arc::SET).unwrap_or(self.label(key::SET_NAME)))
        };
        (!name.is_empty()).then(|| arc::SET.id(namespace, name))
    }

    pub fn owner(&self, kind: Kind<'_>) -> Option<&str> {
        self["metadata"]["ownerReferences"].items().iter().find(|owner| owner["kind"].text() == kind.name)?["name"]
            .as_str()
    }
}

/// A Deployment of ARC's controller.
#[derive(Clone, Copy)]
pub struct Controller<'a>(pub &'a Live);

impl<'a> Controller<'a> {
    pub fn of(deployment: &'a Live) -> Option<Self> {
        arc::is_controller(deployment).then_some(Self(deployment))
    }

    pub fn pod(self) -> ControllerPod<'a> {
        ControllerPod::of(&self.0["spec"]["template"]["spec"])
    }

    pub fn version(self) -> Option<Version> {
        self.pod().version().or_else(|| Version::parse(self.0.label(key::VERSION)))
    }

    pub fn serves(self, namespace: &str) -> bool {
        self.watched_namespace().is_none_or(|watched| watched == namespace)
    }

    pub fn watched_namespace(self) -> Option<&'a str> {
        self.pod().watched_namespace()
    }

    /// Whether it has pods, or is meant to.
    pub fn is_active(self) -> bool {
        let has_pods = self.0["status"]["replicas"].as_int().is_some_and(|pods| pods > 0);
        has_pods || !self.0.is_terminating() && self.0["spec"]["replicas"].as_int() != Some(0)
    }

    pub fn is_ready(self) -> bool {
        self.0["status"]["readyReplicas"].as_int().is_some_and(|ready| ready > 0)
    }
}
