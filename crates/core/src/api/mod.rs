//! The RunnerFleet types: the single source of the schema, the JSON Schema and the field reference.
//!
//! A layer is partial, so it stays a tree that `schema` checks. The types themselves are complete: a merged tree is
//! deserialized into them once.

mod controller;
pub mod credential;
mod document;
pub mod expression;
mod fleet;
pub mod key;
mod placeholder;
mod pod;
mod quantity;
mod schedule;
mod settings;
mod team;

pub use controller::{Controller, ControllerAccount, Flags, Metrics};
pub use document::{
    ADD_COMPONENT, API_VERSION, KIND, Step, TEAM_KIND, has_our_api_group, has_our_label, is_fleet_or_team, is_ours,
    is_team, step_of,
};
pub use fleet::{Account, CheckLevel, Environment, Lifecycle, ManagerRole, Role, RunnerFleet, Secret, Spec};
pub use placeholder::has_placeholder;
pub use pod::{ContainerDefaults, Job, Listener};
pub use quantity::Amount;
pub use schedule::{Agent, Schedule};
pub use settings::{CHILD_KINDS, ContainerMode, Dind, Os, PodSecurity, ResourceMeta, Settings};
pub use team::{RunnerTeam, Team};
