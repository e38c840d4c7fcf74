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
pub use refusal::Denial;
pub use request::{Request, Verb};
pub use server::{Answer, Scope, Server};
