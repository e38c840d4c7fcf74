//! Argo CD Applications.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use runner_fleet_core::arc::{self, Version};
use runner_fleet_core::diagnostic::{Diagnostics, kind};
use runner_fleet_core::kubernetes::{Deployer, Kind};
use runner_fleet_core::view::{ApplicationSource, ApplicationSpec, HelmOptions, HelmParameter};
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::shell_text;

use super::file::{self, mentions_arc};
use super::input::Input;
use super::parameters::Assignment;
use super::recipe::{Recipe, Unsettled};
use super::text;
use crate::release::{Chart, Release, layered};

pub(super) fn is_application(object: &Node) -> bool {
    Kind::of(object).name == "Application" && !sources(object).iter().all(Node::is_null)
}

pub(super) fn sources(application: &Node) -> &[Node] {
    let spec = ApplicationSpec(&application["spec"]);
    if spec.sources().is_empty() { std::slice::from_ref(spec.source()) } else { spec.sources().items() }
}

pub(super) fn manifests_command(application: &Node) -> String {
    format!("argocd app manifests {}", shell_text(application.metadata().name().text()))
}

/// `None` for the cluster that Argo CD runs in.
pub(super) fn cluster(application: &Node) -> Option<&str> {
    let named = ["server", "name"].iter().find_map(|field| application["spec"]["destination"][field].as_str());
    named.filter(|cluster| *cluster != "in-cluster" && !cluster.starts_with("https://kubernetes.default.svc"))
}

/// The name and the namespace of the Helm release that `source` renders.
pub(super) fn release_id(application: &Node, source: &Node) -> (Option<String>, Option<String>) {
    let helm = ApplicationSource(source).helm();
    let namespace = text(helm.namespace()).or(text(&application["spec"]["destination"]["namespace"]));
    (text(helm.release_name()).or(text(application.metadata().name())), namespace)
}

/// Whether the `helm` of a source takes all of its values from files.
pub(super) fn has_only_files(helm: &Node) -> bool {
    helm.keys().all(|key| ["releaseName", "valueFiles"].contains(&key))
}

/// The values files that it takes are added to `claimed`.
pub(super) fn releases(
    application: &Node,
    input: &Input,
    claimed: &mut HashSet<PathBuf>,
    recipe: &mut Recipe,
    diagnostics: &mut Diagnostics,
) -> Vec<Release> {
    let mut releases = Vec::new();
    for source in sources(application).iter().map(ApplicationSource) {
        let by_argo = |node: &Node, cause: &str| Unsettled::by(&node.origin, cause, manifests_command(application));
        let helm = source.helm();
        let Some(chart) = chart(source) else {
            // A chart in a folder at hand speaks for itself.
            let is_wrapper = mentions_arc(helm.0) && !has_only_files(helm.0);
            if is_wrapper || mentions_arc(source.chart()) {
                recipe.unsettled.push(by_argo(source.0, "this is another chart than ARC's two"));
            }
            continue;
        };
        let parameters = || helm.parameters().items().iter().map(HelmParameter);
        let has_variable = parameters().any(|parameter| parameter.value().text().contains("ARGOCD_"));
        if has_variable || source.plugin().is_present() || !helm.file_parameters().is_empty() {
            recipe
                .unsettled
                .push(by_argo(source.0, "this takes values from Argo CD's variables, a plugin or `fileParameters`"));
            continue;
        }
        let mut layers = Vec::new();
        // The chart's own values lie beneath all others anyway.
        for reference in helm.value_files().items().iter().skip_while(|file| file.text() == "values.yaml") {
            match values_file(reference, input, claimed) {
                Ok(values) => layers.push(values),
                Err(found) if found.is_empty() => {
                    let cause = format!("the values file `{}` is not here", reference.text());
                    recipe.unsettled.push(by_argo(reference, &cause));
                }
                Err(found) => {
                    let cause = format!("only you can say that `{}` is the file at that path here", reference.text());
                    recipe.unsettled.push(Unsettled::by_naming(&reference.origin, cause, found));
                }
            }
        }
        let mut values = layered(layers.iter().chain([&inline_values(helm, diagnostics)]));
        for parameter in parameters() {
            let assignment = Assignment::new(parameter.name(), parameter.value(), parameter.force_string().is_true());
            diagnostics.ok(assignment.map(|assignment| assignment.apply(&mut values)));
        }
        let (name, namespace) = release_id(application, source.0);
        // In ARC's git repository, the revision is a tag that ends in the version.
        let version = Version::parse(source.target_revision().text().trim_start_matches("gha-runner-scale-set-"));
        let mut release = Release::new(chart, values, Deployer::ArgoCd, &source.0.origin);
        (release.name, release.namespace, release.version) = (name, namespace, version);
        releases.push(release);
    }
    releases
}

/// A folder of that name in another repository than ARC's may have been changed.
fn chart(source: ApplicationSource<'_>) -> Option<Chart> {
    let repository = source.repo_url().text();
    let in_git = Chart::named(source.path().text()).filter(|_| repository.contains(arc::REPOSITORY));
    Chart::named(source.chart().text())
        .or(in_git)
        .or(Chart::named(repository).filter(|_| repository.starts_with("oci://")))
}

/// The file on the command line that `$source/path` names. `Err` has the one in a folder that it could be.
fn values_file(reference: &Node, input: &Input, claimed: &mut HashSet<PathBuf>) -> Result<Node, Vec<PathBuf>> {
    let path = reference.text().strip_prefix('$').and_then(|rest| rest.split_once('/')).ok_or_else(Vec::new)?.1;
    let path = Path::new(path.trim_start_matches("./"));
    let only = |files: &'_ [file::File]| {
        let mut fitting = files.iter().filter(|file| file.identity.ends_with(path));
        fitting.next().filter(|_| fitting.next().is_none()).cloned()
    };
    if let Some(named) = only(&input.named_values) {
        claimed.insert(named.identity.clone());
        return Ok(named.values);
    }
    let found = only(&input.found_values);
    claimed.extend(found.iter().map(|file| file.identity.clone()));
    Err(found.map(|file| file.path).or(path.is_file().then(|| path.to_owned())).into_iter().collect::<Vec<_>>())
}

fn inline_values(helm: HelmOptions<'_>, diagnostics: &mut Diagnostics) -> Node {
    let (object, values) = (helm.values_object(), helm.values());
    if object.is_null() {
        return if values.is_map() { values.clone() } else { file::embedded(values, diagnostics) };
    }
    if values.is_present() {
        let message = "Argo CD ignores `values` beside `valuesObject`";
        diagnostics.push(kind::VALUE_LEFT_OUT.at(&values.origin, message, "move what you meant into the fleet"));
    }
    object.clone()
}
