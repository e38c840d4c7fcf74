//! The commands that talk to a cluster.
//!
//! Each reads a snapshot, and a pure function turns that into steps. The one executor makes them, and the command looks
//! again. Only `api` does I/O.

// A module imports only from those above it.
mod live;

mod api;

mod credentials;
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

#[cfg(test)]
mod simulation;

pub use api::{Client, Cluster, Error};
pub use desired::Desired;
pub use executor::Ending;
