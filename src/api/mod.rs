//! The RunnerFleet types: the single source of the schema, the JSON Schema and the field reference.
//!
//! A layer is partial, so it stays a tree that `schema` checks. The types themselves are complete: a merged tree is
//! deserialized into them once.

mod controller;
pub mod credential;
mod fleet;
pub mod key;
mod placeholder;
mod pod;
mod quantity;
mod settings;

pub use controller::Controller;
pub use fleet::{API_VERSION, Account, CheckLevel, KIND, ManagerRole, RunnerFleet, Spec, is_fleet};
pub use placeholder::has_placeholder;
pub use quantity::Amount;
pub use settings::{CHILD_KINDS, ContainerMode, Dind, Os, Settings};
