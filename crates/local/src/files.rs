//! Reading files, folders and standard input, within the size limit.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use runner_fleet_core::documents::STANDARD_INPUT;
use runner_fleet_core::yaml::MAX_INPUT_BYTES;
use walkdir::WalkDir;

pub fn io_error(path: &Path, action: &str, error: &io::Error) -> Diagnostic {
    kind::IO.at(
        &Origin::named(name(path)),
        format!("cannot {action} `{}`: {error}", name(path)),
        "check the path and its permissions",
    )
}

pub fn name(path: &Path) -> String {
    if path == Path::new("-") {
        STANDARD_INPUT.to_owned()
    } else {
        path.strip_prefix(".").unwrap_or(path).display().to_string()
    }
}

/// A file's or a folder's name, for a message.
pub fn place(path: &Path) -> String {
    if path.is_dir() { path.display().to_string() } else { name(path) }
}

/// A folder's name, for a command that the user is to copy.
pub fn shell_word(folder: &Path) -> String {
    match name(folder) {
        _ if folder == Path::new("-") => "-".to_owned(),
        name if name.is_empty() => ".".to_owned(),
        name => shell_text(&name),
    }
}

/// `text` as one word of a shell's command.
pub fn shell_text(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A file, or standard input for `-`. It stops just past the limit, which the decoder then reports.
pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let bounded = |reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        reader.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = if path == Path::new("-") {
        bounded(&mut io::stdin())
    } else {
        fs::File::open(path).and_then(|mut file| bounded(&mut file))
    };
    bytes.map_err(|error| io_error(path, "read", &error))
}

/// Whether a file that may not decode or parse holds one of some ASCII `words`.
pub fn mentions(bytes: &[u8], words: &[&str]) -> bool {
    // A file with NULs is refused when it is read, which it has to be if it may matter.
    let text = encoding_rs::UTF_8.decode(bytes).0.replace('\0', "");
    words.iter().any(|word| text.contains(word))
}

/// The folder that `file` is in, which for a bare name is `.`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub fn is_kustomization(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "kustomization") || path.ends_with("Kustomization")
}

/// Whether a link to a folder is searched too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Follow,
    /// The same, but one that leads nowhere is no error unless it has a wanted extension.
    FollowIfThere,
    PassOver,
}

/// The files below `folder` with one of `extensions`, in a fixed order. Hidden files and folders are passed over.
pub fn files_in(folder: &Path, extensions: &[&str], links: Links, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_wanted = |path: &Path| has_extension(path, extensions);
    let leads_nowhere = |path: &Path| path.is_symlink() && !is_wanted(path) && matches!(path.try_exists(), Ok(false));
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(links != Links::PassOver).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) => files.push(entry.into_path()),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) if links == Links::FollowIfThere && error.path().is_some_and(leads_nowhere) => {}
            Err(error) => {
                diagnostics.push(io_error(error.path().unwrap_or(folder).to_owned().as_path(), "read", &error.into()));
            }
        }
    }
    files.into_iter().filter(|path| is_wanted(path) && path.is_file()).collect()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|wanted| path.extension().unwrap_or_default().eq_ignore_ascii_case(wanted))
}

/// One name for a file, however the path to it is spelt.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The root of the git repository that `path` is in. `path` must be absolute.
pub fn repository_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The name by which GitHub knows a file: its path from the root of its git repository, if it is in one.
pub fn name_in_repository(file: &str) -> String {
    let within = || {
        let path = Path::new(file).canonicalize().ok()?;
        let parts = path.strip_prefix(repository_root(&path)?).ok()?.iter().map(|part| part.to_string_lossy());
        Some(parts.into_iter().join("/"))
    };
    within().unwrap_or_else(|| file.to_owned())
}

/// Whether `file` is among the templates of a Helm chart.
pub fn is_chart_template(file: &Path) -> bool {
    file.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}

pub const YAML: &[&str] = &["yaml", "yml", "json"];
