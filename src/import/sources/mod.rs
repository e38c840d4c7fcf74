//! Finds the releases of ARC's charts in files and folders.

mod argo;
mod flux;
mod kustomize;
mod parameters;
mod umbrella;
mod workspace;

use std::path::{Path, PathBuf};

use workspace::{File, Workspace};

use super::Options;
use super::release::{Chart, Release, layered};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::input::files;
use crate::yaml::Node;

const GET_VALUES: &str =
    "`helm get values RELEASE -n NAMESPACE | runner-fleet import --release RELEASE --namespace NAMESPACE -`";

/// Something that installs a chart, which may be ARC's, an umbrella over it, or neither.
#[derive(Default)]
struct Install {
    /// If the source names one of ARC's.
    chart: Option<Chart>,
    name: Option<String>,
    namespace: Option<String>,
    version: Node,
    values: Node,
    /// The `dependencies` of its Chart.yaml, where that is at hand.
    dependencies: Node,
    has_unread_credentials: bool,
    origin: Origin,
}

fn text(node: &Node) -> Option<String> {
    node.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(super) fn releases(paths: &[PathBuf], options: &Options, diagnostics: &mut Diagnostics) -> Vec<Release> {
    let workspace = Workspace::load(paths, diagnostics);
    let bases: Vec<_> = options.bases.iter().filter_map(|base| workspace.values_file(base, diagnostics)).collect();
    let base = layered(&bases);
    let mut releases = Vec::new();
    // These go first: the files that they name are theirs, and no releases of their own.
    for (file, document) in workspace.documents() {
        for install in installs(&workspace, file, document, diagnostics) {
            releases.extend(umbrella::releases(install, &base, options, None, diagnostics));
        }
    }
    for file in workspace.unclaimed() {
        if let Some(install) = plain_values(&workspace, file, options, diagnostics) {
            let found = umbrella::releases(install, &base, options, Some(&file.path), diagnostics);
            if found.is_empty() && file.is_named && !diagnostics.has_errors() {
                let help = "say which chart they are for, with `--chart set` or `--chart controller`";
                diagnostics.push(kind::NOT_IMPORTED.at(
                    &Origin::named(files::name(&file.path)),
                    "these values could be any chart's",
                    help,
                ));
            }
            releases.extend(found);
        }
    }
    if releases.is_empty() && !diagnostics.has_errors() {
        let origin = Origin::named(paths.first().map(|path| files::name(path)).unwrap_or_default());
        diagnostics.push(kind::NOT_IMPORTED.at(
            &origin,
            "there is no release of ARC's charts here",
            format!("from a cluster, run {GET_VALUES}"),
        ));
    }
    releases
}

fn installs(workspace: &Workspace, file: &File, document: &Node, diagnostics: &mut Diagnostics) -> Vec<Install> {
    let mut refuse = |what: &str, how: &str| {
        if mentions_arc(document) {
            diagnostics.push(kind::NOT_IMPORTED.at(
                &document.origin,
                format!("{what} holds templates, which only its own tool can fill in"),
                how,
            ));
        }
        Vec::new()
    };
    match document["kind"].text() {
        "Application" => argo::installs(workspace, file, document, diagnostics),
        "HelmRelease" => flux::install(workspace, file, document, diagnostics).into_iter().collect(),
        "ApplicationSet" => {
            refuse("an ApplicationSet", "import what it generates: `kubectl get applications -n argocd -o yaml`")
        }
        _ if document["helmCharts"].is_list() => kustomize::installs(workspace, file, document, diagnostics),
        _ if document["releases"].is_list() => refuse("a helmfile", workspace::HELMFILE_HELP),
        _ => Vec::new(),
    }
}

fn mentions_arc(node: &Node) -> bool {
    node.text().contains("gha-runner-scale-set")
        || node.text().contains("githubConfigUrl")
        || node.has("githubConfigUrl")
        || node.values().chain(node.items()).any(mentions_arc)
}

fn is_values(document: &Node) -> bool {
    document.is_map()
        && !document.has("apiVersion")
        && !document["helmCharts"].is_list()
        && !document["releases"].is_list()
}

fn plain_values(
    workspace: &Workspace,
    file: &File,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Install> {
    if !file.documents.iter().all(is_values) || file.documents.is_empty() && !file.is_named {
        return None;
    }
    let values = workspace::values_of(&file.documents);
    let dependencies = workspace.dependencies(file.path.parent().unwrap_or(Path::new("")), diagnostics);
    // In a folder, `--chart` must not turn every stray file into a release.
    let fits = |chart: &Chart| file.is_named || chart.keys().any(|key| values.has(key));
    let chart = options.chart.filter(fits).filter(|_| !umbrella::is_umbrella(&values, &dependencies));
    Some(Install { chart, values, dependencies, origin: Origin::named(files::name(&file.path)), ..Install::default() })
}

/// The chart's version, if `stated` is one and not a range.
fn version(stated: &Node, diagnostics: &mut Diagnostics) -> Option<Version> {
    let version = Version::parse(stated.text());
    if version.is_none() && !stated.is_null() {
        let help = "`helm list` shows the one that is deployed; pass it as `--arc-version`";
        diagnostics.push(kind::IMPORT_NOTE.at(&stated.origin, "this is not one exact chart version", help));
    }
    version
}
