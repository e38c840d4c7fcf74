//! The plan of a teardown, as numbered steps.

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::render::{self, Stage};

use super::prune::{deletion_order, is_never_pruned};
use crate::takeover;

fn title(stage: Stage, id: &ObjectId) -> &'static str {
    match stage {
        _ if id.group == arc::GROUP => "Delete the sets, and wait until the controller has removed them from GitHub",
        _ if takeover::is_built_in(id) => "Take the fleet's fields out of what Kubernetes has made",
        Stage::Controller if render::is_guard(id) => "Delete the guard, unless another fleet of this name has it too",
        Stage::Controller => "Delete the controller, unless other sets need it",
        _ => "Delete the shared objects and your own, unless another set needs them",
    }
}

/// `what` names the fleet, and where it is.
pub fn text<'a>(what: &str, objects: impl IntoIterator<Item = (Stage, &'a ObjectId)>) -> String {
    let mut objects: Vec<_> = objects.into_iter().filter(|(_, id)| !is_never_pruned(id)).collect();
    objects.sort_by_cached_key(|(stage, id)| (id.group != arc::GROUP, deletion_order(*stage, id)));
    let mut text = format!("To tear down {what}:\n");
    for (number, step) in (1..).zip(objects.chunk_by(|one, next| title(one.0, one.1) == title(next.0, next.1))) {
        text.extend(step.first().map(|(stage, id)| format!("{number}. {}:\n", title(*stage, id))));
        text.extend(step.iter().map(|(_, id)| format!("     {id}\n")));
    }
    text + "Namespaces, volume claims and CRDs are never deleted.\n"
}
