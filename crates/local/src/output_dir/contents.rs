//! What an output folder holds already.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::pipeline::Rendered;
use runner_fleet_core::render::Object;
use runner_fleet_core::yaml::{self, Node};
use runner_fleet_core::{arc, documents};

use super::file::{self, Generated};
use crate::files::{self, Links, name};

/// Files are keyed by their paths in it.
#[derive(Default)]
pub(super) struct Contents {
    pub generated: BTreeMap<String, Generated>,
    /// The text of each of those, with Unix line ends.
    pub texts: BTreeMap<String, String>,
    /// The user's own manifests.
    pub others: Vec<Node>,
}

impl Contents {
    pub fn read(directory: &Path, diagnostics: &mut Diagnostics) -> Self {
        let mut contents = Self::default();
        let paths = if directory.exists() {
            files::files_in(directory, files::YAML, Links::PassOver, diagnostics)
        } else {
            Vec::new()
        };
        for path in paths {
            let file = path.strip_prefix(directory).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            let Some(bytes) = diagnostics.ok(files::read(&path)) else { continue };
            // Any other file can neither be ours nor need one of ours.
            if !files::mentions(&bytes, &[file::MARK, arc::API_VERSION]) {
                continue;
            }
            let Some(documents) = documents::documents_in(&name(&path), &bytes, diagnostics) else { continue };
            let text = yaml::decode(&file, &bytes).unwrap_or_default().replace("\r\n", "\n");
            match (file::author(&file, &text), documents.as_slice()) {
                (Some(author), [manifest]) if !path.is_symlink() => {
                    contents.generated.insert(file.clone(), Generated::read(author, &text, manifest.clone()));
                    contents.texts.insert(file, text);
                }
                // A copy is the user's to keep, and stands for no object of its own.
                (None, _) if text.lines().next().is_some_and(|line| line.contains(file::MARK)) => {}
                _ => contents.others.extend(documents),
            }
        }
        contents
    }

    /// The file of each object: the one that it has, or else the first of its names that no other object has.
    pub fn names_of(&self, rendered: &Rendered) -> Vec<String> {
        let mut stored: HashMap<_, _> =
            self.generated.iter().map(|(name, file)| (ObjectId::of(&file.manifest), name)).collect();
        // Not every file system tells capitals from small letters.
        let mut taken: HashSet<_> = stored.values().map(|name| name.to_lowercase()).collect();
        let name = |object: &Object| {
            let new = || object.id.file_names().find(|name| taken.insert(name.to_lowercase()));
            stored.remove(&object.id).cloned().or_else(new).unwrap_or_default()
        };
        rendered.objects.iter().map(name).collect()
    }

    /// The error if writing `file` would replace one of the user's, or lead out of `directory`.
    pub fn obstacle(&self, directory: &Path, file: &str) -> Option<Diagnostic> {
        let path = directory.join(file);
        // An empty file holds nothing to lose, and an interrupted run of an earlier release may have left it.
        let is_users = path.symlink_metadata().is_ok_and(|found| !found.is_file() || found.len() > 0)
            && !self.generated.contains_key(file);
        let (path, message) = match path.parent().filter(|folder| folder.is_symlink()) {
            Some(folder) => (folder, "this link leads out of the folder"),
            None => (Some(&*path).filter(|_| is_users)?, "this file is in the way, and runner-fleet did not write it"),
        };
        Some(kind::IO.at(&Origin::named(name(path)), message, "move it; nothing was changed"))
    }
}
