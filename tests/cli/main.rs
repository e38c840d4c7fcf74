//! The tests that need nothing but the binary.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

#[path = "../support/mod.rs"]
mod support;

mod arc_0_15;
mod architecture;
mod argocd;
mod cases;
mod check;
mod commands;
mod controller;
mod credentials;
mod diagnostics;
mod docs;
mod environments;
mod faults;
mod files;
mod function;
mod implied;
mod import;
mod import_advice;
mod import_legacy;
mod init_github;
mod job_rights;
mod layers;
mod levels;
mod limits;
mod manifests;
mod needs;
mod objects;
mod output_dir;
mod own_metadata;
mod own_objects;
mod plan;
mod pod_security;
mod pods;
mod properties;
mod registries;
mod released;
mod review;
mod schedules;
mod server;
mod streams;
mod teams;
mod tenancy;
mod tenancy_properties;
mod variables;
mod workflows;
