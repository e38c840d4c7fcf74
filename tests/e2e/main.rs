//! The tests that need kustomize, kubectl, an API server or ARC's own files. `scripts/test-e2e.sh` runs them.
//!
//! The server has no nodes and ARC's controller does not run: no pod starts, and the tests play the controller's part.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

mod admission;
mod apply;
mod arc;
mod argocd;
mod chart_cases;
mod charts;
mod connection;
mod doctor;
mod drift;
mod examples;
mod guard;
mod inventory;
mod kustomize;
mod migration;
mod mishaps;
mod neighbours;
mod overlays;
mod ownership;
mod pods;
mod preflight;
mod public;
mod quotas;
mod recipes;
mod release_download;
mod replay;
mod repository;
mod restart;
mod rights;
mod schedules;
mod status;
mod stuck;
mod teardown;
mod truth;
mod upgrades;
