//! The tests that need kustomize, kubectl, an API server or ARC's own files. `tests/e2e.sh` runs them.
//!
//! The server has no nodes and ARC's controller does not run: no pod starts, and the tests play the controller's part.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

#[path = "../support/mod.rs"]
mod support;

mod arc;
mod cluster;

mod charts;
mod doctor;
mod drift;
mod examples;
mod guard;
mod hosts;
mod migration;
mod teardown;

use std::path::PathBuf;

/// A path from the environment. Without it a test fails; it never skips.
fn setting(name: &str) -> PathBuf {
    let path = PathBuf::from(std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: run tests/e2e.sh")));
    assert!(path.exists(), "{name} is {}, which does not exist: see docs/testing.md", path.display());
    path
}
