//! A team's allowance in the fleet, and the team's own file.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;

use super::document::{API_VERSION, TEAM_KIND};
use super::pod::Tree;
use super::settings::Settings;

/// What a team may declare in its RunnerTeam. It is a guardrail for review, and no security boundary.
#[derive(Debug, Default, JsonSchema)]
#[serde(default)]
pub struct Team {
    /// The repositories that it may use, in any letter case. `*` stands for any part of a name: `acme/web-*`.
    repositories: Vec<String>,
    /// What it may extend and set.
    allow: Allowance,
    /// A layer for all its runners, just above the fleet's `defaults`.
    defaults: Tree<Settings>,
    /// A layer for all its runners, just beneath the fleet's `overrides`. The team cannot undo it.
    overrides: Tree<Settings>,
    /// The most that its runners may add up to: `minRunners`, `maxRunners`, and resource limits such as `cpu` at full
    /// scale.
    limits: BTreeMap<String, Quantity>,
}

/// What a team may extend and set, beyond `enabled`, `runsOn`, `minRunners` and `maxRunners`.
#[derive(Debug, Default, JsonSchema)]
#[serde(default)]
struct Allowance {
    /// Keys of `spec.profiles`.
    profiles: Vec<String>,
    /// The fields that it may set and unset, with all that is within them. Write each path as in `unset`:
    /// `containers.runner.env`, `vars.cpu`.
    settings: Vec<String>,
}

/// The runners of one team, in a file of its own.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunnerTeam {
    /// The version of this file's format.
    #[schemars(extend("enum" = [API_VERSION]))]
    api_version: String,
    /// What this file is.
    #[schemars(extend("enum" = [TEAM_KIND]))]
    kind: String,
    /// `name` is the team's key in the fleet's `spec.teams`.
    metadata: ObjectMeta,
    /// The team's part of the fleet.
    spec: TeamSpec,
}

/// A team's part of the fleet.
#[derive(Default, JsonSchema)]
#[serde(default)]
struct TeamSpec {
    /// The team's repositories and their runners, written as in the fleet.
    repositories: BTreeMap<String, Settings>,
}
