//! The schema that is derived from the types of `api`: checking a partial tree against it, and how layers combine.

mod complete;
mod derive;
mod hints;
mod json_schema;
mod kubernetes;
mod merge;
mod read;
mod scalar;
mod shape;
mod spelling;

pub use complete::require_fields;
pub use derive::derive;
pub use json_schema::json_schema;
pub use merge::merge;
pub use read::{read, read_document};
pub use scalar::convert;
pub use shape::{HANDLERS, Keyed, Policy, Record, Schema, Shape};
