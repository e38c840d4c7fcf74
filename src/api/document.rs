//! Which documents are ours.

use super::key;
use crate::yaml::Node;

pub const API_VERSION: &str = "runnerfleet.dev/v1alpha1";
pub const KIND: &str = "RunnerFleet";
pub const TEAM_KIND: &str = "RunnerTeam";

/// Whether a document is meant as a fleet or a team. One that is misspelt in part counts, so that it gets an error.
pub fn has_our_api_group(document: &Node) -> bool {
    document["kind"].text().eq_ignore_ascii_case(KIND)
        || is_team(document)
        || document["apiVersion"].text().starts_with(key::PREFIX)
}

/// One of ours whose kind is neither is known by its `spec`, so that its error names the right kind.
pub fn is_team(document: &Node) -> bool {
    let is = |kind| document["kind"].text().eq_ignore_ascii_case(kind);
    is(TEAM_KIND)
        || !is(KIND) && document["apiVersion"].text() == API_VERSION && document["spec"].keys().eq(["repositories"])
}

/// The environment that `document` names, if it is the ConfigMap by which a host chooses one.
pub fn chosen_environment(document: &Node) -> Option<&Node> {
    let is_choice = document["kind"].text() == "ConfigMap" && document["metadata"]["name"].text() == key::TOOL;
    if is_choice { document["data"].get("environment") } else { None }
}
