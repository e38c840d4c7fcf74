//! What the user's kustomize builds of a folder. Nothing here works out what a kustomization means.

mod build;
mod kustomization;
mod origins;
mod patches;
mod plain;
mod plugin;
mod program;
mod record;
mod silent;
mod survey;
mod vetting;

pub use build::Build;
pub use kustomization::Kustomization;
pub use plain::Builder;
pub use program::{Kustomize, plugin_path};
pub use record::Recorder;
pub use survey::{Survey, Surveyor};
