//! Scenarios under the real Argo CD, kpt and Flux, with ARC's controller beside them. `scripts/test-hosts.sh` runs them.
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

mod fleets;
mod programs;
mod repository;

mod argocd;
mod flux;
mod kpt;
