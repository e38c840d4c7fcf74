//! Finds the releases of ARC's charts in files, folders and objects.

mod argo;
mod flux;
mod graph;
mod installers;
mod kustomize;
mod legacy;
mod parameters;
mod patch;
mod route;
mod substitution;
mod transformers;
mod umbrella;
mod unread;
mod values_files;
mod workspace;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use graph::Graph;
use workspace::{File, Workspace};

use super::Options;
use super::generated::NamedAccounts;
use super::legacy::Legacy;
use super::manifests::Manifest;
use super::release::{Chart, Release};
use crate::arc::{Version, key};
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::input::files;
use crate::kubernetes::{Deployer, ObjectId};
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
    tool: Deployer,
    origin: Origin,
}

fn text(node: &Node) -> Option<String> {
    node.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// What there is to import.
pub enum Source<'a> {
    Paths(&'a [PathBuf]),
    /// From a cluster.
    #[cfg(feature = "cluster")]
    Objects(Vec<Node>),
}

/// Everything of ARC's in the input. Converting it reads no more files.
pub(super) struct Found {
    pub releases: Vec<Release>,
    pub manifests: Vec<Manifest>,
    pub legacy: Legacy,
    pub named_accounts: NamedAccounts,
}

pub(super) fn find(source: Source<'_>, options: &Options, diagnostics: &mut Diagnostics) -> Found {
    let (workspace, place) = match source {
        Source::Paths(paths) => {
            (Workspace::load(paths, &options.bases, diagnostics), paths.first().map(|path| files::name(path)))
        }
        #[cfg(feature = "cluster")]
        Source::Objects(objects) => {
            let mut workspace = Workspace::default();
            workspace.add("-".into(), objects, true);
            (workspace, Some("the cluster".to_owned()))
        }
    };
    let graph = Graph::new(&workspace.files);
    // These go first: the files that they name are theirs, and no releases of their own.
    let mut releases = declared(&workspace, &graph, options, diagnostics);
    let legacy = legacy::find(&workspace, &graph, diagnostics);
    releases.extend(values_files::releases(&workspace, options, diagnostics));
    let manifests = manifests(&workspace, &graph, !releases.is_empty(), options, diagnostics);
    diagnostics.extend(installers::of_unnamed(&workspace, &releases));
    let mut named_accounts = NamedAccounts::new();
    let others = workspace
        .documents()
        .filter(|(_, document)| Manifest::chart_of(document).is_none() && !is_charts_own(document));
    for (_, document) in others {
        collect_account_names(document, &mut named_accounts);
    }

    diagnostics.extend(workspace.unread.iter().cloned());
    if releases.is_empty() && manifests.is_empty() && legacy.objects.is_empty() && !diagnostics.has_errors() {
        let origin = Origin::named(place.unwrap_or_default());
        diagnostics.push(kind::NOT_IMPORTED.at(
            &origin,
            "there is no release of ARC's charts here, no set, and no legacy runner",
            "from a cluster, run `runner-fleet import --live`",
        ));
    }
    Found { releases, manifests, legacy, named_accounts }
}

fn is_charts_own(object: &Node) -> bool {
    object["metadata"]["labels"][key::PART_OF].text().starts_with("gha-r")
        || object["metadata"]["finalizers"].items().contains(&key::CLEANUP_PROTECTION.into())
}

fn collect_account_names(node: &Node, names: &mut NamedAccounts) {
    let words = node.text().split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c));
    names.extend(words.filter(|word| word.contains("-gha-rs-")).map(str::to_owned));
    node.items().iter().chain(node.values()).for_each(|child| collect_account_names(child, names));
}

/// `document` as it is deployed; nothing, with a note, if it is not.
fn deployed(
    workspace: &Workspace,
    graph: &Graph<'_>,
    file: &File,
    document: &Node,
    diagnostics: &mut Diagnostics,
) -> Option<Node> {
    if !graph.is_reached(file) {
        let help = "if it is deployed all the same, name this file on the command line too: a fleet that lacks it \
            would prune it";
        diagnostics.push(kind::IMPORT_NOTE.at(
            &document.origin,
            "no kustomization here reaches this, so it is left out",
            help,
        ));
        return None;
    }
    Some(route::followed(workspace, graph, file, document, diagnostics))
}

/// HelmReleases, Applications and `helmCharts`.
fn declared(
    workspace: &Workspace,
    graph: &Graph<'_>,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Vec<Release> {
    let mut releases = Vec::new();
    for (file, document) in workspace.documents().filter(|(file, _)| !graph.is_patch(file)) {
        let found = &mut Diagnostics::default();
        let is_arcs = !installs(workspace, file, document, found).is_empty() || found.has_errors();
        if !is_arcs {
            continue;
        }
        let Some(document) = deployed(workspace, graph, file, document, diagnostics) else { continue };
        for install in installs(workspace, file, &document, diagnostics) {
            releases.extend(umbrella::releases(install, &workspace.base, options, None, diagnostics));
        }
    }
    releases
}

/// Sets and controllers as objects. Beside releases, those that a chart or a fleet rendered are only their output.
fn manifests(
    workspace: &Workspace,
    graph: &Graph<'_>,
    has_releases: bool,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Vec<Manifest> {
    let input =
        Rc::new(HashMap::from_iter(workspace.documents().map(|(_, object)| (ObjectId::of(object), object.clone()))));
    let mut manifests = Vec::new();
    for (file, manifest) in workspace.documents().filter(|(file, _)| !graph.is_patch(file)) {
        let is_output = has_releases && manifest["metadata"]["labels"].has(key::MANAGED_BY);
        if is_output {
            continue;
        }
        let Some(chart) = Manifest::chart_of(manifest) else { continue };
        if manifest["metadata"].has("deletionTimestamp") {
            diagnostics.push(kind::IMPORT_NOTE.at(
                &manifest.origin,
                "this is being deleted, so it is left out",
                "import again if it comes back",
            ));
        } else if let Some(mut object) = deployed(workspace, graph, file, manifest, diagnostics) {
            if object["metadata"]["namespace"].text().is_empty() {
                object.set(&["metadata", "namespace"], options.namespace.as_ref());
            }
            let version = match object["metadata"]["labels"].get(key::VERSION) {
                Some(label) => version(label, options, diagnostics),
                None => Manifest::image_version(chart, &object),
            };
            manifests.push(Manifest { chart, object, version, input: input.clone() });
        }
    }
    manifests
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
        _ if document["releases"].is_list() => refuse("a helmfile", unread::HELMFILE_HELP),
        _ => Vec::new(),
    }
}

fn mentions_arc(node: &Node) -> bool {
    node.text().contains("gha-runner-scale-set")
        || node.text().contains("githubConfigUrl")
        || node.has("githubConfigUrl")
        || node.values().chain(node.items()).any(mentions_arc)
}

/// The chart's version, if `stated` is one and not a range.
fn version(stated: &Node, options: &Options, diagnostics: &mut Diagnostics) -> Option<Version> {
    let version = Version::parse(stated.text());
    if version.is_none() && !stated.is_null() && options.arc_version.is_none() {
        let help = "`helm list -A` shows the one that is deployed; pass it as `--arc-version`, or use `runner-fleet \
            import --live`";
        diagnostics.push(kind::NOT_IMPORTED.at(&stated.origin, "this is not one exact chart version", help));
    }
    version
}
