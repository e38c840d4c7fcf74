//! Scenarios against ARC's own controller. `scripts/test-controller.sh` runs them.
//!
//! The API server and kube-controller-manager are real too. GitHub, the kubelet and the listener's program are stand-ins.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

#[path = "../support/agent.rs"]
mod agent;
#[path = "../support/api.rs"]
mod api;
#[path = "../support/cluster.rs"]
mod cluster;
#[path = "../support/github.rs"]
mod github;
#[path = "../support/kubelet.rs"]
mod kubelet;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/world.rs"]
mod world;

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
