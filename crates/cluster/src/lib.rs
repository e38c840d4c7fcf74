//! The commands that talk to a cluster.
//!
//! Each command works in a loop. It takes a *look*: it reads a snapshot of the cluster. A pure function turns the
//! snapshot into *steps*, which are single writes. The executor makes those steps, and the command looks again. Only
//! `api` does I/O.
//!
//! An object is *live* when it was read from the cluster, and *wanted* when the fleet renders it. docs/reference.md has
//! the words that users see, such as set, inventory and guard.

// A module imports only from those above it.
pub mod live;

pub mod api;

mod difference;
mod field_set;
mod snapshot;
mod takeover;
mod wording;

mod inventory;
mod survey;

mod desired;

mod step;

mod executor;
mod minimum;
mod outlived;
mod ownership;
mod preflight;

mod selection;

pub mod doctor;

mod readiness;

pub mod agent;
pub mod apply;
pub mod deployed;
pub mod restart;
pub mod status;

pub use api::{Client, Cluster, Deadline, Error};
pub use desired::Desired;
pub use executor::Ending;
pub use inventory::PART_BYTES;
