//! The patches of a kustomization.

use std::path::{Path, PathBuf};

use runner_fleet_core::yaml::Node;

use crate::files::identity;

/// With its replacements. `holder` is a kustomization, or what Flux or Argo CD adds to one.
pub fn of(holder: &Node) -> impl Iterator<Item = &Node> {
    ["patches", "patchesStrategicMerge", "patchesJson6902", "replacements"]
        .into_iter()
        .flat_map(|field| holder[field].items())
}

/// The file that holds `patch`, unless it is written out in the file `owner`.
pub fn file(owner: &Path, patch: &Node) -> Option<PathBuf> {
    let name = patch.get("path").unwrap_or(patch).as_str().filter(|name| !name.contains(['\n', '{']))?;
    Some(identity(&owner.with_file_name(name)))
}
