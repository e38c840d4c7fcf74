//! Finds legacy ARC's objects, and its controller as a Deployment or as values of its chart.

use super::deployed;
use super::graph::Graph;
use super::workspace::{self, Workspace};
use crate::arc::legacy::{self, is_legacy_controller};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::legacy::{Controller, Legacy};
use crate::import::tool_fields::without_defaults;
use crate::kubernetes::Kind;
use crate::yaml::Node;

pub(super) fn find(workspace: &Workspace, graph: &Graph<'_>, diagnostics: &mut Diagnostics) -> Legacy {
    let mut found = Legacy::default();
    let documents = || workspace.documents().filter(|(file, _)| !graph.is_patch(file));
    for (file, object) in documents().filter(|(_, object)| Kind::of(object).group() == legacy::GROUP) {
        let metadata = &object["metadata"];
        let is_made = metadata["ownerReferences"].items().iter().any(|owner| Kind::of(owner).group() == legacy::GROUP);
        if !legacy::KINDS.contains(&Kind::of(object)) {
            let help = "write `v1alpha1` and RunnerDeployment, RunnerSet, Runner or HorizontalRunnerAutoscaler";
            diagnostics.push(kind::NOT_IMPORTED.at(&object.origin, "legacy ARC has no such kind", help));
        } else if !is_made && !metadata.has("deletionTimestamp") {
            let object = deployed(workspace, graph, file, object, diagnostics);
            found
                .objects
                .extend(object.map(|object| if metadata.has("uid") { without_defaults(&object) } else { object }));
        }
    }
    if found.objects.is_empty() {
        return found;
    }
    for (file, document) in documents().filter(|(file, _)| graph.is_reached(file)) {
        if is_legacy_controller(document) {
            let deployment = deployed(workspace, graph, file, document, diagnostics);
            found.controllers.extend(deployment.as_ref().map(Controller::of_deployment));
        } else if let Some(controller) = values_in(document) {
            workspace.claim(&file.path);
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
        return Controller::of_values(&workspace::embedded(node, &mut Diagnostics::default()));
    }
    Controller::of_values(node).or_else(|| node.values().chain(node.items()).find_map(values_in))
}
