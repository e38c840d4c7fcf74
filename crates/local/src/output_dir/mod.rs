//! `render --output-dir`: a file for each object, in a folder that other fleets and the user may share.

mod changes;
mod contents;
mod file;
mod freshness;
mod safety;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

pub use changes::{Changes, Options};
use contents::Contents;
pub use freshness::Freshness;
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Reported};
use runner_fleet_core::pipeline::Rendered;

use crate::files::{folder_of, io_error};

/// What it takes to bring `directory` up to date. It fails if that would overwrite what is not these fleets', or is not safe.
pub fn changes(
    directory: &Path,
    rendered: &Rendered,
    options: Options,
    diagnostics: &mut Diagnostics,
) -> Result<Changes, Reported> {
    let contents = Contents::read(directory, diagnostics);
    diagnostics.all_clear()?;
    let changes = Changes::between(directory, &contents, rendered, options, diagnostics);
    diagnostics.all_clear().map(|()| changes)
}

pub fn write(directory: &Path, changes: &Changes) -> Result<(), Diagnostic> {
    fs::create_dir_all(directory).map_err(|error| io_error(directory, "create", &error))?;
    for (file, text) in &changes.written {
        let path = directory.join(file);
        write_whole(&path, text, changes.private.contains(file)).map_err(|error| io_error(&path, "write", &error))?;
    }
    for path in changes.removed.iter().map(|file| directory.join(file)) {
        fs::remove_file(&path).map_err(|error| io_error(&path, "remove", &error))?;
        // This fails, as it should, while anything is left in the folder.
        let _ = path.parent().filter(|folder| *folder != directory).map(fs::remove_dir);
    }
    Ok(())
}

/// The file is the old one or the new one, whenever the run ends.
#[cfg_attr(not(unix), expect(unused_variables, unused_mut, reason = "only Unix has a file mode"))]
fn write_whole(path: &Path, text: &str, is_private: bool) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if is_private { 0o600 } else { 0o666 }));
    let mut file = builder.tempfile_in(folder_of(path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(io::Error::from)
}
