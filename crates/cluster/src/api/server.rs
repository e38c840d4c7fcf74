//! All that the commands need of the world. The simulation has a second implementation.

use std::time::Duration;

use jiff::Timestamp;
use runner_fleet_core::kubernetes::Kind;

use super::error::Error;
use super::request::Request;
use crate::live::Live;

/// The objects of a list, the one that was read or written, or none after a deletion.
pub type Answer = Result<Vec<Live>, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    Namespace,
}

/// The API server and the clock. A `limit` is the value of [`Self::elapsed`] at which to give up.
pub trait Server {
    fn address(&self) -> &str;

    /// Sends each request once, perhaps several at a time. The answers are in the order of the requests.
    fn send(&self, requests: &[&Request], limit: Duration) -> Vec<Answer>;

    fn scope(&self, kind: Kind<'_>, limit: Duration) -> Result<Scope, Error>;

    /// The time since the command began.
    fn elapsed(&self) -> Duration;

    fn now(&self) -> Timestamp;

    fn sleep(&self, time: Duration);
}
