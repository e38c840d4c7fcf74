//! Finds the fleets at the paths on the command line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostics;
use crate::files::{YAML, files_in, is_kustomization, mentions, name, read};
use crate::pipeline::{self, Rendered};
use crate::yaml::{self, Dialect, MAX_INPUT_BYTES, Node};

/// What some paths hold.
#[derive(Default)]
pub(super) struct Found {
    pub fleets: Vec<Node>,
    /// Those in folders.
    pub kustomizations: Vec<Node>,
    seen: HashSet<PathBuf>,
    bytes: usize,
}

impl Found {
    pub fn at(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Self {
        let mut found = Self::default();
        for path in paths {
            if path.is_dir() {
                if !found.add_folder(path, diagnostics) && !diagnostics.has_errors() {
                    diagnostics.push(pipeline::no_fleet(&path.display().to_string(), false));
                }
            } else if let Some(bytes) = diagnostics.ok(read(path)).filter(|bytes| found.admit(path, bytes, diagnostics))
            {
                found.fleets.extend(pipeline::fleets_in(&name(path), &bytes, diagnostics));
            }
        }
        found
    }

    /// False for a file that was read already, or that takes the input over its limit.
    fn admit(&mut self, path: &Path, bytes: &[u8], diagnostics: &mut Diagnostics) -> bool {
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return false;
        }
        let was_within_limit = self.bytes <= MAX_INPUT_BYTES;
        self.bytes += bytes.len();
        if was_within_limit && self.bytes > MAX_INPUT_BYTES {
            diagnostics.push(yaml::too_large(&name(path)));
        }
        self.bytes <= MAX_INPUT_BYTES
    }

    /// A folder may hold anything, so only what mentions a fleet is parsed. Says whether something does.
    fn add_folder(&mut self, folder: &Path, diagnostics: &mut Diagnostics) -> bool {
        let files = files_in(folder, YAML, diagnostics);
        let mut patches = HashSet::new();
        for file in files.iter().filter(|file| is_kustomization(file)) {
            let bytes = diagnostics.ok(read(file)).unwrap_or_default();
            for kustomization in yaml::parse_file(&name(file), &bytes, Dialect::Kustomize, &mut Diagnostics::default())
                .unwrap_or_default()
            {
                let listed = kustomization["patches"].items().iter().map(|patch| &patch["path"]);
                let listed = listed.chain(kustomization["patchesStrategicMerge"].items()).filter_map(Node::as_str);
                patches.extend(listed.filter_map(|patch| file.with_file_name(patch).canonicalize().ok()));
                self.kustomizations.push(kustomization);
            }
        }
        let mut has_fleet = false;
        for file in &files {
            let Some(bytes) = diagnostics.ok(read(file)).filter(|bytes| mentions_fleet(bytes)) else { continue };
            if file.canonicalize().is_ok_and(|file| patches.contains(&file)) {
                super::console::say(&format!("note: {} is a patch, which only kustomize applies", name(file)));
            } else if self.admit(file, &bytes, diagnostics) {
                let documents = pipeline::documents_in(&name(file), &bytes, diagnostics).unwrap_or_default();
                let before = self.fleets.len();
                self.fleets.extend(documents.into_iter().filter(crate::api::is_fleet));
                has_fleet |= self.fleets.len() > before;
            } else {
                has_fleet = true;
            }
        }
        has_fleet
    }
}

pub(super) fn mentions_fleet(bytes: &[u8]) -> bool {
    mentions(bytes, &[crate::api::KIND, crate::api::API_VERSION])
}

/// The fleets at `paths`, checked and rendered together.
pub(super) fn render(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Option<Rendered> {
    pipeline::run(&Found::at(paths, diagnostics).fleets, diagnostics)
}
