//! What is on this machine: the files that a command names, the user's kustomize, and output folders.
//!
//! This is a part of the program `runner-fleet`, and has no stable interface of its own.

pub mod files;

pub mod input;

pub mod kustomize;
pub mod output_dir;
