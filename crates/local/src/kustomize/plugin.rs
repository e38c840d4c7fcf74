//! Which program a plugin's config names.

use std::env;
use std::path::Path;

use runner_fleet_core::api::{self, Step, key as ours};
use runner_fleet_core::documents;
use runner_fleet_core::kubernetes::Image;
use runner_fleet_core::yaml::Node;

use crate::files::identity;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Plugin {
    /// Part of kustomize.
    BuiltIn,
    /// This program, as an exec function.
    Function,
    /// This program, as a legacy plugin.
    Legacy,
    /// An image that is named as ours is. Only the user knows what it holds.
    Container,
    Other,
}

impl Plugin {
    pub fn of(config: &Node) -> Self {
        let metadata = &config["metadata"];
        if config.api_version().text() == "builtin" {
            return Self::BuiltIn;
        }
        if metadata.get("configFn").is_some() || metadata["annotations"].has("config.k8s.io/function") {
            return Self::Other;
        }
        let Some(annotation) = metadata["annotations"].get(ours::FUNCTION) else {
            let is_ours = config.api_version().text() == api::API_VERSION && config.kind().text() == api::KIND;
            return if is_ours { Self::Legacy } else { Self::Other };
        };
        // The words are compared, and not their meaning: any other spelling could be read in two ways.
        let words = annotation.text().split([' ', '\n', '\r', '{', '}', '"', '\'']).filter(|word| !word.is_empty());
        let parsed = documents::unjudged("", annotation.text().as_bytes());
        let spec = parsed.first().unwrap_or(Node::ABSENT);
        match words.collect::<Vec<_>>().as_slice() {
            ["exec:", "path:", path] if spec["exec"]["path"].text() == *path && is_this_program(path) => Self::Function,
            _ if Image::new(spec["container"]["image"].text()).name.ends_with(&format!("/{}", ours::TOOL)) => {
                Self::Container
            }
            _ => Self::Other,
        }
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Function | Self::Legacy | Self::Container)
    }
}

fn is_this_program(path: &str) -> bool {
    let is_running = || env::current_exe().is_ok_and(|running| identity(&running) == identity(Path::new(path)));
    path == ours::TOOL || Path::new(path).is_absolute() && is_running()
}

/// Whether the plugin of `config` replaces fleets with their objects.
pub(super) fn renders(config: &Node) -> bool {
    let is_ours = api::has_our_api_group(config) || Plugin::of(config).is_ours();
    is_ours && api::step_of(config) != Some(Step::Prepare)
}
