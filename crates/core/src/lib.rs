//! From a fleet's text to its objects, and the answers about both. It has no client, and does no I/O.
//!
//! This is a part of the program `runner-fleet`, and has no stable interface of its own.

// Data flows down this list.
pub mod diagnostic;

pub mod yaml;

pub mod view;

pub mod kubernetes;

pub mod arc;

pub mod api;

pub mod schema;

pub mod references;
pub mod schedule;

pub mod resolve;

pub mod rules;

pub mod render;

pub mod documents;

pub mod pipeline;

pub mod inspect;

pub mod argocd;
pub mod krm;
