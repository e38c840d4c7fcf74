//! Plain values files: those that no HelmRelease, Application or kustomization names.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::workspace::{self, File, Workspace};
use super::{Install, umbrella};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use crate::import::Options;
use crate::import::release::{Chart, Release, layered, values_label};
use crate::input::files::{self, identity};
use crate::yaml::Node;

pub(super) fn releases(workspace: &Workspace, options: &Options, diagnostics: &mut Diagnostics) -> Vec<Release> {
    let (mut releases, mut folders, mut partial) = (Vec::new(), HashSet::new(), Vec::new());
    let unclaimed = workspace.unclaimed();
    let mut seconds: BTreeMap<PathBuf, Vec<&File>> = BTreeMap::new();
    for file in &unclaimed {
        if let Some(first) = charts_own_values(workspace, file) {
            seconds.entry(identity(&first)).or_default().push(file);
        }
    }
    for file in unclaimed {
        if let Some(seconds) = seconds.get(&file.identity) {
            diagnostics.extend(unchosen(seconds));
            continue;
        }
        let Some(install) = install(workspace, file, options, diagnostics) else { continue };
        let is_key = |key: &str| Chart::Set.keys().any(|known| known == key);
        let is_partial = !install.values.is_empty() && install.values.keys().all(is_key);
        let named_after = charts_own_values(workspace, file).unwrap_or_else(|| file.path.clone());
        let found = umbrella::releases(install, &workspace.base, options, Some(&named_after), diagnostics);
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

/// The `values.yaml` of the umbrella chart for which `file` holds further values. Helm always puts that beneath them.
fn charts_own_values(workspace: &Workspace, file: &File) -> Option<PathBuf> {
    let first = file.path.with_file_name("values.yaml");
    if !first.is_file() || identity(&first) == file.identity || !file.documents.iter().all(is_values) {
        return None;
    }
    let dependencies = workspace.dependencies(file.directory(), &mut Diagnostics::default());
    let values = workspace::values_of(&file.documents);
    let is_for = |dependency: &Node| {
        Chart::named(dependency["name"].text()).is_some()
            && values.has(dependency["alias"].as_str().unwrap_or(dependency["name"].text()))
    };
    dependencies.items().iter().any(is_for).then_some(first)
}

/// An error unless the command line names those of an umbrella's further values files that count.
fn unchosen(seconds: &[&File]) -> Option<Diagnostic> {
    let file = seconds.iter().find(|file| !file.is_named)?;
    let flag = |file: &&File| {
        let name = values_label(&file.path).unwrap_or("default");
        format!(" --env {name}={}", files::shell_word(&file.path))
    };
    let help = format!(
        "name each that is deployed, and the chart's values.yaml goes beneath it: `runner-fleet import{}`",
        String::from_iter(seconds.iter().map(flag))
    );
    Some(kind::NOT_IMPORTED.at(
        &Origin::named(files::name(&file.path)),
        "nothing says whether these values are in use",
        help,
    ))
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
    let beneath = charts_own_values(workspace, file).and_then(|first| workspace.values_file(&first, diagnostics));
    let values = layered(beneath.iter().chain([&workspace::values_of(&file.documents)]));
    let dependencies = workspace.dependencies(file.path.parent().unwrap_or(Path::new("")), diagnostics);
    // In a folder, `--chart` must not turn every stray file into a release.
    let fits = |chart: &Chart| file.is_named || chart.keys().any(|key| values.has(key));
    let chart = if umbrella::is_umbrella(&values, &dependencies) { None } else { options.chart.filter(fits) };
    Some(Install { chart, values, dependencies, origin: Origin::named(files::name(&file.path)), ..Install::default() })
}
