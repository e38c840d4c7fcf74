//! The RunnerFleet document, and the fields of `spec`.
#![allow(dead_code, reason = "a field that stays a tree is here for the schema")]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::api::rbac::v1::PolicyRule;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::controller::Controller;
use super::document::{API_VERSION, KIND};
use super::pod::{Labels, Tree};
use super::schedule::Agent;
use super::settings::Settings;
use super::team::Team;

/// Runner scale sets for GitHub's Actions Runner Controller, and all that they need.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunnerFleet {
    /// The version of this file's format.
    #[schemars(extend("enum" = [API_VERSION]))]
    api_version: String,
    /// What this file is.
    #[schemars(extend("enum" = [KIND]))]
    kind: String,
    /// `name` starts the names of shared objects. `namespace` is the runners' default. `labels` and `annotations`
    /// count as those of `spec`, but for the annotations of kustomize and kpt.
    metadata: ObjectMeta,
    /// The fleet.
    spec: Spec,
}

/// The fleet.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["arcVersion"]))]
pub struct Spec {
    /// The controller's version, `X.Y.Z`, 0.9.0 or later. It looks after no set that states another.
    pub arc_version: Option<String>,
    /// The cluster's version, such as `"1.28"`. Default: recent. Native sidecars need 1.29, the guard 1.30.
    pub kubernetes_version: Option<String>,
    /// On every object, pod and claim, and on all that the controller makes.
    labels: Tree<Labels>,
    /// On every object, pod and claim, and from ARC 0.14 on all that the controller makes.
    annotations: Tree<Labels>,
    /// Where the controller runs, and whether this fleet installs it.
    pub controller: Controller,
    /// Follows schedules, records findings on the sets, and can repair them. Default: none.
    pub agent: Option<Agent>,
    /// Accounts that runners and job pods may use, emitted in each namespace that uses them. They take expressions.
    service_accounts: Tree<BTreeMap<String, Account>>,
    /// Roles that accounts may hold. One with a built-in's name adds to it.
    pub roles: BTreeMap<String, Role>,
    /// Inline GitHub credentials, for files that are decrypted or substituted before they are rendered.
    secrets: Tree<BTreeMap<String, Secret>>,
    /// The mirror of each registry, for every image that the fleet uses: `docker.io: mirror.example.com/hub`. Docker
    /// Hub's own images are under `library/` there.
    registries: Tree<BTreeMap<String, String>>,
    /// Whether the fleet creates the namespaces that it uses. Default: false.
    pub create_namespaces: bool,
    /// The level of each rule, by name.
    pub checks: BTreeMap<String, CheckLevel>,
    /// Labels and groups that something outside the fleet serves, for `check --workflows`. `*` stands for any part.
    pub other_runners: Vec<String>,
    /// Order of applying, and safety when deleting.
    pub lifecycle: Lifecycle,
    /// The lowest layer, beneath every scope.
    defaults: Tree<Settings>,
    /// The highest layer, over every runner.
    overrides: Tree<Settings>,
    /// Named layers, for `extends`.
    profiles: Tree<BTreeMap<String, Settings>>,
    /// Scopes, by `owner/repo` or URL.
    repositories: Tree<BTreeMap<String, Settings>>,
    /// Scopes, by organization or URL.
    organizations: Tree<BTreeMap<String, Settings>>,
    /// Scopes, by enterprise slug or URL.
    enterprises: Tree<BTreeMap<String, Settings>>,
    /// What each team may declare in a RunnerTeam of its name.
    teams: Tree<BTreeMap<String, Team>>,
    /// Variants of this fleet, by name. One is merged into `spec` before anything is resolved.
    environments: Tree<BTreeMap<String, Environment>>,
    /// The environment to use, unless `--env` or kpt's function config chooses one. An overlay patches this.
    environment: Tree<String>,
}

/// Any fields of [Spec](#spec) but `environment` and `environments`, and these.
#[derive(Debug, Default, JsonSchema)]
#[serde(default)]
#[schemars(transform = without_environments)]
pub struct Environment {
    /// Environments to merge just before this one, depth first and left to right.
    extends: Vec<String>,
    /// It can only be extended, never chosen. Default: false.
    r#abstract: bool,
    /// Paths in `spec` to remove before this environment is merged, such as `controller`.
    unset: Vec<String>,
    #[serde(flatten)]
    spec: Spec,
}

fn without_environments(schema: &mut schemars::Schema) {
    schema.remove("required");
    if let Some(fields) = schema.get_mut("properties").and_then(serde_json::Value::as_object_mut) {
        fields.retain(|name, _| !name.starts_with("environment"));
    }
}

/// A ServiceAccount.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-expressions" = true))]
pub struct Account {
    /// False for one that exists already; it then gets only the roles that it lists. Default: true.
    pub create: Option<bool>,
    /// On the account.
    labels: Tree<Labels>,
    /// On the account, such as those for a cloud identity.
    annotations: Tree<Labels>,
    /// Registry credentials for its pods.
    pub image_pull_secrets: Option<Vec<LocalObjectReference>>,
    /// Whether its pods get a token.
    pub automount_service_account_token: Option<bool>,
    /// Keys of `spec.roles`, or built-in roles, bound in each namespace that has the account.
    pub roles: Vec<String>,
    /// Existing ClusterRoles, bound in each namespace that has the account.
    pub cluster_roles: Vec<String>,
}

impl Account {
    pub fn is_created(&self) -> bool {
        self.create.unwrap_or(true)
    }
}

/// A Role.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Role {
    /// Kubernetes' policy rules.
    pub rules: Vec<PolicyRule>,
    /// On the Role and its RoleBinding.
    labels: Tree<Labels>,
    /// On the Role and its RoleBinding.
    annotations: Tree<Labels>,
}

/// A Secret with GitHub credentials. The values appear in it and in no message, hash or other output.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Secret {
    /// `github_token`, or `github_app_id`, `github_app_installation_id` and `github_app_private_key`.
    string_data: BTreeMap<String, String>,
    /// On the Secret.
    labels: Option<Labels>,
    /// On the Secret.
    annotations: Option<Labels>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CheckLevel {
    Ignore,
    Warn,
    Error,
}

/// Order of applying, and safety when deleting.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Lifecycle {
    /// The Argo CD wave of shared objects. Namespaces are at -2 from it, the controller at -1, sets at +1. Default: 0.
    pub sync_wave: i32,
    /// Emit admission policies that refuse to delete what a set still needs. Default: true, from Kubernetes 1.30.
    pub guard: Option<bool>,
    /// How the controller gets its rights beside the runners: one Role for each namespace (the default), one for each
    /// set, or none.
    pub manager_role: ManagerRole,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ManagerRole {
    #[default]
    Shared,
    PerScaleSet,
    None,
}
