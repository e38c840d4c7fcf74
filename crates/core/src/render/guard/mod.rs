//! Admission policies that refuse to delete what a set still needs, and to part a set from its scale set.
//!
//! A policy cannot list objects, but its binding can pass each object of one kind and namespace as a parameter. Those are
//! the witnesses. With none there it lets the request through, which is how the guard lets go.

pub(super) mod cel;
mod controller;
pub(super) mod listed;
mod needs;
mod policy;
mod stranding;

use policy::Guard;

use super::object::Object;
use crate::resolve::Fleet;

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let installs = fleet.spec.controller.install;
    if !fleet.has_guard() || !installs && fleet.runners.is_empty() {
        return Vec::new();
    }
    let guard = Guard::new(fleet);
    let mut objects = needs::objects(&guard);
    objects.extend(stranding::objects(&guard));
    if installs {
        objects.extend(controller::objects(&guard));
    }
    objects
}

/// Whether a `policy` of a guard is about the objects in `namespace`.
pub fn covers(policy: &crate::yaml::Node, namespace: &str) -> bool {
    let requirements = policy["spec"]["matchConstraints"]["namespaceSelector"]["matchExpressions"].items();
    requirements.iter().all(|one| one["values"].items().iter().any(|name| name.text() == namespace))
}
