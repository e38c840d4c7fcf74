//! The RunnerFleet types: the single source of the schema, the JSON Schema and the field reference.
//!
//! A layer is partial, so it stays a tree and is checked against the schema by [`read`]. The types themselves
//! are complete: a merged tree is deserialized into them once.

mod compile;
mod complete;
mod controller;
pub mod credential;
mod fleet;
mod hints;
mod json_schema;
pub mod key;
mod kubernetes;
mod placeholder;
mod pod;
mod quantity;
mod read;
mod scalar;
mod settings;
mod shape;

pub use complete::require_fields;
pub use controller::Controller;
pub use fleet::{Account, CheckLevel, ManagerRole, Spec};
pub use json_schema::json_schema;
pub use kubernetes::HANDLERS;
pub use placeholder::has_placeholder;
pub use quantity::Amount;
pub use read::read;
pub use settings::{CHILD_KINDS, ContainerMode, Dind, Os, Settings};
pub use shape::{Keyed, Merge, Record, Schema, Shape};

pub const API_VERSION: &str = "runnerfleet.dev/v1alpha1";
pub const KIND: &str = "RunnerFleet";

/// Whether a document is meant as a fleet. One that is misspelt in part counts, so that it gets an error.
pub fn is_fleet(document: &crate::yaml::Node) -> bool {
    document["kind"].text().eq_ignore_ascii_case(KIND) || document["apiVersion"].text().starts_with(key::PREFIX)
}
