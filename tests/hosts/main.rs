//! Scenarios under the real Argo CD, kpt and Flux, with ARC's controller beside them. `scripts/test-hosts.sh` runs them.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

mod fleets;
mod programs;
mod repository;

mod argocd;
mod flux;
mod kpt;
