//! Scenarios on a real kubelet, in a virtual machine that has no way out. `scripts/test-node.sh` runs them.
//!
//! Only GitHub and the runner's .NET program are stand-ins.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

mod actions;
mod gateway;
mod machine;
mod scenario;

mod crashes;
mod examples;
mod modes;
mod rules;
mod start_time;
