//! Which documents are ours.

use super::key;
use crate::yaml::Node;

pub const API_VERSION: &str = "runnerfleet.dev/v1alpha1";
pub const KIND: &str = "RunnerFleet";
pub const TEAM_KIND: &str = "RunnerTeam";

/// Whether a document is meant as a fleet or a team. One that is misspelt in part counts, so that it gets an error.
pub fn has_our_api_group(document: &Node) -> bool {
    document.kind().text().eq_ignore_ascii_case(KIND)
        || is_team(document)
        || document.api_version().text().starts_with(key::PREFIX)
}

/// Whether it is a fleet, a team or a step among others' objects. Another group may have a kind of the same name.
pub fn is_ours(item: &Node) -> bool {
    has_our_api_group(item) && item.api_version().as_str().is_none_or(|version| version.starts_with(key::PREFIX))
}

/// Whether a manifest carries the label that every object of a fleet gets. Hosts and users overwrite `managed-by`.
pub fn has_our_label(manifest: &Node) -> bool {
    manifest.metadata().labels().has(key::FLEET)
}

/// One of ours whose kind is neither is known by its `spec`, so that its error names the right kind.
pub fn is_team(document: &Node) -> bool {
    let is = |kind| document.kind().text().eq_ignore_ascii_case(kind);
    is(TEAM_KIND)
        || !is(KIND) && document.api_version().text() == API_VERSION && document["spec"].keys().eq(["repositories"])
}

/// The two passes of `function-config`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Prepare,
    Render,
}

/// The step that `document` is the config of. It has a fleet's kind, since kustomize finds a legacy plugin by that.
pub fn step_of(document: &Node) -> Option<Step> {
    match document["step"].as_str().filter(|_| document.kind().text() == KIND && !document.has("spec"))? {
        "prepare" => Some(Step::Prepare),
        "render" => Some(Step::Render),
        _ => None,
    }
}

/// Whether `document` is a fleet or a team.
pub fn is_fleet_or_team(document: &Node) -> bool {
    has_our_api_group(document) && step_of(document).is_none()
}

/// What to do about a fleet that kustomize changes without the first pass.
pub const ADD_COMPONENT: &str = "add `components: [function-config]` to the kustomization that lists the fleet, with \
    the path of a copy that `runner-fleet init` has written";
