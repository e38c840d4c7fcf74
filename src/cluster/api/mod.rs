//! Talking to the API server.

mod client;
mod connection;
mod error;
mod kubeconfig;
mod plugin;
mod pod_account;
mod refusal;
mod request;
mod server;
mod session;

pub use client::Client;
pub use connection::{Cluster, Deadline};
pub use error::Error;
pub(super) use refusal::Denial;
pub(super) use request::{Request, Verb};
#[cfg(test)]
pub(super) use server::Server;
pub(super) use server::{Answer, Scope};
