//! From a RunnerFleet document to a complete [`Fleet`]: short forms, layers, presets and names.

mod capacity;
mod container_defaults;
mod controller;
mod document;
mod environment;
mod fill;
mod fleet;
mod layer;
mod layer_id;
mod merge;
mod names;
mod order;
mod overlay;
mod pod;
mod pods;
mod preset;
mod runner;
mod scope;
mod stack;
mod stages;
mod team;
mod written;

pub use capacity::{Measure, times};
pub use container_defaults::is_overcommittable;
pub use controller::{Controller, Listen};
pub use document::resolve;
pub use fleet::{BuiltIn, DEFAULT_NAMESPACE, Fleet, KubernetesVersion};
pub use layer_id::LayerIndex;
pub use names::default_name;
pub use pod::{Container, Pod, PodRole};
pub use preset::{DIND, DIND_CONTAINERS, Daemon, RUNNER};
pub use runner::{ConfigFile, Runner};
pub use scope::{GITHUB, Scope, ScopeKind};
pub use team::Teams;
pub use written::Written;
