//! Finds legacy ARC's objects, and its controller as a Deployment or as values of its chart.

use std::collections::HashSet;
use std::path::PathBuf;

use runner_fleet_core::arc::legacy::{self, is_legacy_controller};
use runner_fleet_core::diagnostic::{Diagnostics, kind};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::Node;

use super::file;
use super::input::Input;
use crate::legacy::{Controller, Legacy};
use crate::tool_fields::without_defaults;

/// The controller's values files are added to `claimed`.
pub(super) fn find(input: &Input, claimed: &mut HashSet<PathBuf>, diagnostics: &mut Diagnostics) -> Legacy {
    let mut found = Legacy::default();
    for object in input.objects.iter().filter(|object| Kind::of(object).group() == legacy::GROUP) {
        let metadata = object.metadata();
        let is_made = metadata.owners().items().iter().any(|owner| Kind::of(owner).group() == legacy::GROUP);
        if !legacy::KINDS.contains(&Kind::of(object)) {
            let help = "write `v1alpha1` and RunnerDeployment, RunnerSet, Runner or HorizontalRunnerAutoscaler";
            diagnostics.push(kind::NOT_IMPORTED.at(&object.origin, "legacy ARC has no such kind", help));
        } else if !is_made && metadata.deleted_at().is_null() {
            found.objects.push(if metadata.uid().is_null() { object.clone() } else { without_defaults(object) });
        }
    }
    if found.objects.is_empty() {
        return found;
    }
    for object in &input.objects {
        let deployment = is_legacy_controller(object).then(|| Controller::of_deployment(object));
        found.controllers.extend(deployment.or_else(|| values_in(object)));
    }
    for file in input.named_values.iter().chain(&input.found_values) {
        if let Some(controller) = values_in(&file.values) {
            claimed.insert(file.identity.clone());
            found.controllers.push(controller);
        }
    }
    found
}

/// Values stand by themselves, under an umbrella's key, in a HelmRelease or an Application, or as text in a ConfigMap.
fn values_in(node: &Node) -> Option<Controller> {
    if ["authSecret:", "actionsRunnerRepositoryAndTag:", "githubEnterpriseServerURL:"]
        .iter()
        .any(|key| node.text().contains(key))
    {
        return Controller::of_values(&file::embedded(node, &mut Diagnostics::default()));
    }
    Controller::of_values(node).or_else(|| node.children().find_map(values_in))
}
