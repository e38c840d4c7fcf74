//! Objects as the API server has them.

use std::ops::Deref;

use jiff::Timestamp;

use crate::arc::{self, Version, key};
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
    /// By its flag as well as its label, since `--force` must not overlook a hand-made one.
    pub fn of(deployment: &'a Live) -> Option<Self> {
        let controller = Self(deployment);
        let is_arc = deployment.label(key::PART_OF) == key::CONTROLLER_PART
            || controller.arguments().any(|argument| argument.starts_with("--auto-scaling-runner-set-only"));
        is_arc.then_some(controller)
    }

    fn pod(self) -> &'a Node {
        &self.0["spec"]["template"]["spec"]
    }

    fn arguments(self) -> impl Iterator<Item = &'a str> {
        self.pod()["containers"].items().iter().flat_map(|container| container["args"].items()).map(Node::text)
    }

    pub fn flag(self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments().filter_map(move |argument| argument.strip_prefix(name)?.strip_prefix('='))
    }

    fn manager(self) -> &'a Node {
        let containers = self.pod()["containers"].items();
        let named = containers.iter().find(|container| container["name"].text() == "manager");
        named.or(containers.first()).unwrap_or(Node::ABSENT)
    }

    pub fn image(self) -> &'a str {
        self.manager()["image"].text()
    }

    /// What it gives a listener that its set does not pin. A tool that rewrites images leaves this as it was.
    pub fn listener_image(self) -> &'a str {
        let mut env = self.manager()["env"].items().iter();
        let variable = env.find(|variable| variable["name"].text() == arc::LISTENER_IMAGE_VARIABLE);
        variable.and_then(|variable| variable["value"].as_str()).unwrap_or(self.image())
    }

    pub fn version(self) -> Option<Version> {
        Version::of_image(self.image()).or_else(|| Version::parse(self.0.label(key::VERSION)))
    }

    pub fn account(self) -> &'a str {
        self.pod()["serviceAccountName"].text()
    }

    pub fn serves(self, namespace: &str) -> bool {
        self.watched_namespace().is_none_or(|watched| watched == namespace)
    }

    pub fn watched_namespace(self) -> Option<&'a str> {
        self.flag("--watch-single-namespace").last().filter(|watched| !watched.is_empty())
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
