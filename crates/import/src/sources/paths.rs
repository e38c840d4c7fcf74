//! Reads the paths of the command line.

use std::collections::HashSet;
use std::path::PathBuf;

use runner_fleet_core::diagnostic::Diagnostics;
use runner_fleet_local::files;

use super::file::{CHART_MANIFEST, File};
use super::folder::Folders;
use super::foreign;
use super::input::Input;
use super::recipe::Recipe;
use crate::Options;

pub(super) fn read(paths: &[PathBuf], options: &Options, recipe: &mut Recipe, diagnostics: &mut Diagnostics) -> Input {
    let (mut input, mut seen, mut folders) = (Input::default(), HashSet::new(), Vec::new());
    seen.extend(options.bases.iter().map(|base| files::identity(base)));
    for path in paths {
        if path.is_dir() {
            folders.push(path.as_path());
        } else if files::is_kustomization(path) || path.ends_with(CHART_MANIFEST) {
            folders.push(files::folder_of(path));
        } else if foreign::is_code(path) {
            foreign::code(path, recipe, diagnostics);
        } else if let Some(file) = File::read(path, true, diagnostics) {
            let is_new = seen.insert(file.identity.clone());
            if file.is_values() {
                input.named_values.push(file);
            } else if is_new {
                if !foreign::installs(&file) {
                    recipe.settled_files.push(file.path);
                }
                input.objects.extend(file.documents);
            }
        }
    }
    Folders::read(&folders, seen, recipe, diagnostics).settle(&mut input, options, recipe, diagnostics);
    input
}
