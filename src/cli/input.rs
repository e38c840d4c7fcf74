//! Files, folders and standard input.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use crate::pipeline::{self, Rendered};
use crate::yaml::{self, Dialect, MAX_INPUT_BYTES, Node};

pub(super) const STANDARD_INPUT: &str = "standard input";

pub(super) fn io_error(path: &Path, action: &str, error: &io::Error) -> Diagnostic {
    kind::IO.at(&Origin::named(name(path)), format!("cannot {action} `{}`: {error}", name(path)), "check the path and its permissions")
}

pub(super) fn name(path: &Path) -> String {
    if path == Path::new("-") { STANDARD_INPUT.to_owned() } else { path.strip_prefix(".").unwrap_or(path).display().to_string() }
}

/// A file, or standard input for `-`. It stops just past the limit, which the decoder then reports.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let bounded = |reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        reader.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = if path == Path::new("-") { bounded(&mut io::stdin()) } else { fs::File::open(path).and_then(|mut file| bounded(&mut file)) };
    bytes.map_err(|error| io_error(path, "read", &error))
}

/// The files below `folder` with one of `extensions`, in a fixed order. Hidden files and folders are passed over.
pub(super) fn files_in(folder: &Path, extensions: &[&str], diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let is_visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => diagnostics.push(io_error(error.path().unwrap_or(folder).to_owned().as_path(), "read", &error.into())),
        }
    }
    let is_wanted = |path: &PathBuf| path.extension().is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)));
    files.into_iter().filter(|path| is_wanted(path) && path.is_file()).collect()
}

pub(super) const YAML: &[&str] = &["yaml", "yml", "json"];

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
            } else if let Some(bytes) = diagnostics.ok(read(path)).filter(|bytes| found.admit(path, bytes, diagnostics)) {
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
        for file in files.iter().filter(|file| file.file_stem().is_some_and(|stem| stem == "kustomization")) {
            let bytes = diagnostics.ok(read(file)).unwrap_or_default();
            for kustomization in yaml::parse_file(&name(file), &bytes, Dialect::Kustomize, &mut Diagnostics::default()).unwrap_or_default() {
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
                let documents = yaml::parse_file(&name(file), &bytes, Dialect::Kustomize, diagnostics).unwrap_or_default();
                let before = self.fleets.len();
                self.fleets.extend(pipeline::flatten(documents).into_iter().filter(crate::api::is_fleet));
                has_fleet |= self.fleets.len() > before;
            } else {
                has_fleet = true;
            }
        }
        has_fleet
    }
}

/// Whatever the encoding: UTF-16 is ASCII with NULs between.
pub(super) fn mentions_fleet(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    text.contains(crate::api::KIND) || text.contains(crate::api::API_VERSION)
}

/// The fleets at `paths`, checked and rendered together.
pub(super) fn render(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Option<Rendered> {
    pipeline::run(&Found::at(paths, diagnostics).fleets, diagnostics)
}
