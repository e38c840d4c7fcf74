//! Converts ARC's own objects, from a file or from a cluster: sets, and the controller's Deployment.

mod controller;
mod manifest;
mod set;

pub(super) use controller::controller;
pub(super) use manifest::Manifest;
pub(super) use set::set;
