//! Plain values files: those that no HelmRelease, Application or kustomization names.

use std::collections::HashSet;
use std::path::Path;

use super::workspace::{self, File, Workspace};
use super::{Install, umbrella};
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::import::Options;
use crate::import::release::{Chart, Release};
use crate::input::files;
use crate::yaml::Node;

pub(super) fn releases(workspace: &Workspace, options: &Options, diagnostics: &mut Diagnostics) -> Vec<Release> {
    let (mut releases, mut folders, mut partial) = (Vec::new(), HashSet::new(), Vec::new());
    for file in workspace.unclaimed() {
        let Some(install) = install(workspace, file, options, diagnostics) else { continue };
        let is_key = |key: &str| Chart::Set.keys().any(|known| known == key);
        let is_partial = !install.values.is_empty() && install.values.keys().all(is_key);
        let found = umbrella::releases(install, &workspace.base, options, Some(&file.path), diagnostics);
        let origin = Origin::named(files::name(&file.path));
        if !found.is_empty() {
            folders.insert(file.directory());
        } else if file.is_named && !diagnostics.has_errors() {
            let help = "say which chart they are for, with `--chart set` or `--chart controller`";
            diagnostics.push(kind::NOT_IMPORTED.at(&origin, "these values could be any chart's", help));
        } else if is_partial {
            partial.push((file.directory(), origin));
        }
        releases.extend(found);
    }
    for (_, origin) in partial.iter().filter(|(folder, _)| folders.contains(folder)) {
        let help = "name the files in the order that Helm gets them: `runner-fleet import --base FIRST SECOND`";
        diagnostics.push(kind::NOT_IMPORTED.at(
            origin,
            "this looks like a second values file for a release beside it",
            help,
        ));
    }
    releases
}

fn is_values(document: &Node) -> bool {
    document.is_map()
        && !document.has("apiVersion")
        && !document["helmCharts"].is_list()
        && !document["releases"].is_list()
}

fn install(workspace: &Workspace, file: &File, options: &Options, diagnostics: &mut Diagnostics) -> Option<Install> {
    if !file.documents.iter().all(is_values) || file.documents.is_empty() && !file.is_named {
        return None;
    }
    let values = workspace::values_of(&file.documents);
    let dependencies = workspace.dependencies(file.path.parent().unwrap_or(Path::new("")), diagnostics);
    // In a folder, `--chart` must not turn every stray file into a release.
    let fits = |chart: &Chart| file.is_named || chart.keys().any(|key| values.has(key));
    let chart = if umbrella::is_umbrella(&values, &dependencies) { None } else { options.chart.filter(fits) };
    Some(Install { chart, values, dependencies, origin: Origin::named(files::name(&file.path)), ..Install::default() })
}
