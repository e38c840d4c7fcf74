//! The one order of objects: that of a render, of Argo CD's waves and of `apply`. Deletion runs backwards.

use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::Fleet;

/// When an object is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// And CRDs: what other objects cannot be sent without.
    Namespaces,
    /// And its guard.
    Controller,
    Shared,
    Sets,
}

impl Stage {
    /// The stage that a render gives this object, for one that comes from a file or a cluster.
    pub fn of(id: &ObjectId, object: &crate::yaml::Node) -> Self {
        use crate::arc::{self, key};
        let is_controllers = object.metadata().label(key::PART_OF) == key::CONTROLLER_PART;
        if id.is(Kind::NAMESPACE) || id.is(Kind::CRD) {
            Self::Namespaces
        } else if id.is(arc::SET) {
            Self::Sets
        } else if is_controllers || is_guard(id) || arc::is_controller(object) {
            Self::Controller
        } else {
            Self::Shared
        }
    }

    /// Its Argo CD wave.
    pub fn wave(self, fleet: &Fleet) -> String {
        let offset = match self {
            Self::Namespaces => -2,
            Self::Controller => -1,
            Self::Shared => 0,
            Self::Sets => 1,
        };
        (i64::from(fleet.spec.lifecycle.sync_wave) + offset).to_string()
    }
}

/// Whether an object is of a kind that the guard is made of.
pub fn is_guard(id: &ObjectId) -> bool {
    id.is(Kind::POLICY) || id.is(Kind::POLICY_BINDING)
}

/// The key to sort by. Within a stage, a binding comes after its role and a Deployment after its account.
pub fn order(stage: Stage, id: &ObjectId) -> (Stage, bool, &ObjectId) {
    (stage, id.kind.ends_with("Binding") || id.kind == Kind::DEPLOYMENT.name, id)
}
