//! The commands that talk to a cluster.
//!
//! Each is a pure function from a [`snapshot::Snapshot`] to steps, which the one [`Executor`] makes before it looks
//! again. Only `client` does I/O.

pub mod apply;
mod client;
pub mod deployed;
pub mod doctor;
mod error;
mod executor;
mod live;
pub mod restart;
mod snapshot;
pub mod status;
mod survey;
pub mod teardown;

pub use client::Cluster;
pub use executor::{Ending, Executor};
