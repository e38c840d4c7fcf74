//! A set or a controller that was found as an object.

use std::collections::HashMap;
use std::rc::Rc;

use runner_fleet_core::api;
use runner_fleet_core::arc::{self, ControllerPod, Version, key};
use runner_fleet_core::kubernetes::{Deployer, Kind, ObjectId};
use runner_fleet_core::view::Subject;
use runner_fleet_core::yaml::{Node, node};

use crate::release::{Chart, Identity};
use crate::tool_fields::without_defaults;

pub struct Manifest {
    pub chart: Chart,
    pub object: Node,
    /// What its version label says, or else the tag of a controller's image.
    pub version: Option<Version>,
    /// Every object in the input. A set's account, role and Secret may be among them.
    pub input: Rc<HashMap<ObjectId, Node>>,
}

impl Manifest {
    /// The chart that renders objects like `object`, if it is a set or a controller.
    pub fn chart_of(object: &Node) -> Option<Chart> {
        match Kind::of(object) {
            arc::SET => Some(Chart::Set),
            _ if arc::is_controller(object) => Some(Chart::Controller),
            _ => None,
        }
    }

    /// The version in the tag of a controller's image.
    pub fn image_version(chart: Chart, object: &Node) -> Option<Version> {
        (chart == Chart::Controller).then(|| ControllerPod::of_deployment(object).version())?
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity {
            chart: self.chart,
            name: if self.chart == Chart::Set { arc::runs_on(&self.object) } else { self.name().text() },
            namespace: self.namespace().as_str(),
            version: self.version,
            image_version: Self::image_version(self.chart, &self.object),
            tool: Deployer::of(&self.object),
            release: ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"]
                .map(|key| self.object.metadata().annotations()[key].as_str()),
            origin: &self.object.origin,
        }
    }

    /// The account that a set's manager binding names, which is the controller's.
    pub fn controller_account(&self) -> Option<Node> {
        let keys = [key::CLEANUP_MANAGER_BINDING, api::key::MANAGER_ROLE];
        let account = keys
            .iter()
            .find_map(|key| self.neighbour(Kind::BINDING, self.object.metadata().annotation(key)))?["subjects"]
            .items()
            .first()?;
        Some(
            node!({"name": (Subject(account).name()), "namespace": (Subject(account).namespace())})
                .at(&self.object.origin),
        )
    }

    pub(super) fn name(&self) -> &Node {
        self.object.metadata().name()
    }

    pub(super) fn namespace(&self) -> &Node {
        self.object.metadata().namespace()
    }

    /// The spec as it was applied, without what the API server has filled in since.
    pub(super) fn spec(&self) -> Node {
        let (spec, is_live) = (self.object["spec"].without_nulls(), self.object.metadata().uid().is_present());
        if is_live { without_defaults(&spec) } else { spec }
    }

    /// The object of that kind and name in the same namespace, if the input has it.
    pub(super) fn neighbour(&self, kind: Kind<'_>, name: &str) -> Option<&Node> {
        self.input.get(&kind.id(self.namespace().text(), name))
    }
}
