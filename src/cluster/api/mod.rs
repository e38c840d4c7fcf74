//! Talking to the API server.

mod client;
mod connection;
mod error;
mod kubeconfig;
mod refusal;
mod request;
mod server;

pub use client::Client;
pub use connection::Cluster;
pub use error::Error;
pub(super) use request::{Request, Verb};
pub(super) use server::{Answer, Scope};
