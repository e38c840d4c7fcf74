//! Scenarios against ARC's own controller. `scripts/test-controller.sh` runs them.
//!
//! The API server and kube-controller-manager are real too. GitHub, the kubelet and the listener's program are stand-ins.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

mod applying;
mod changes;
mod deleting;
mod install;
mod legacy;
mod migration;
mod proving;
mod repairs;
mod schedules;
mod stuck;
mod tutorial;
mod upgrades;
