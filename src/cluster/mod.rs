//! The two commands that talk to a cluster. Only `client` does I/O; what to do is decided on plain objects.

mod client;
pub mod doctor;
mod live;
mod snapshot;
pub mod teardown;

pub use client::Cluster;
