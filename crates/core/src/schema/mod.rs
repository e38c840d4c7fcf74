//! The schema that is compiled from the types of `api`: checking a partial tree against it, and how layers combine.

mod compile;
mod complete;
mod deferred;
mod hints;
mod json_schema;
mod kubernetes;
mod merge;
mod read;
mod scalar;
mod shape;
mod spelling;

pub use compile::Schema;
pub use complete::require_fields;
pub use json_schema::json_schema;
pub use merge::merge;
pub use read::{read, read_document};
pub use scalar::convert;
pub use shape::{HANDLERS, Keyed, Policy, Record, Shape};
