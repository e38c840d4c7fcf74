//! `render --output-dir`: a file for each object, in a folder that other fleets and the user may share.

mod changes;
mod file;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub use changes::Changes;
use file::Generated;

use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use crate::input::files::{self, Links, io_error, name};
use crate::pipeline::Rendered;
use crate::yaml::{self, Node};
use crate::{arc, input};

/// What a folder holds. Files are keyed by their paths in it.
#[derive(Default)]
struct Contents {
    generated: BTreeMap<String, Generated>,
    /// The text of each of those, with Unix line ends.
    texts: BTreeMap<String, String>,
    /// The user's own manifests.
    others: Vec<Node>,
}

impl Contents {
    fn read(directory: &Path, diagnostics: &mut Diagnostics) -> Self {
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
            let Some(documents) = input::documents_in(&name(&path), &bytes, diagnostics) else { continue };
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
}

/// What it takes to bring `directory` up to date. It fails if that would overwrite what is not these fleets'.
pub fn changes(directory: &Path, rendered: &Rendered, diagnostics: &mut Diagnostics) -> Result<Changes, Reported> {
    let contents = Contents::read(directory, diagnostics);
    diagnostics.all_clear()?;
    for file in rendered.objects.iter().map(|object| object.id.file_name()) {
        let path = directory.join(&file);
        if path.symlink_metadata().is_ok() && !contents.generated.contains_key(&file) {
            let message = "this file is in the way, and runner-fleet did not write it";
            diagnostics.push(kind::IO.at(&Origin::named(name(&path)), message, "move it; nothing was changed"));
        }
    }
    let changes = Changes::between(&contents, rendered, diagnostics);
    diagnostics.all_clear().map(|()| changes)
}

pub fn write(directory: &Path, changes: &Changes) -> Result<(), Diagnostic> {
    fs::create_dir_all(directory).map_err(|error| io_error(directory, "create", &error))?;
    for (file, text) in &changes.written {
        let path = directory.join(file);
        let written = fs::create_dir_all(path.parent().unwrap_or(directory)).and_then(|()| fs::write(&path, text));
        written.map_err(|error| io_error(&path, "write", &error))?;
    }
    for path in changes.removed.iter().map(|file| directory.join(file)) {
        fs::remove_file(&path).map_err(|error| io_error(&path, "remove", &error))?;
        // This fails, as it should, while anything is left in the folder.
        let _ = path.parent().filter(|folder| *folder != directory).map(fs::remove_dir);
    }
    Ok(())
}
