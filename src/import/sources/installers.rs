//! Finds what may install a plain values file under a name of its own choosing.
//!
//! Such a file is taken to be named after its release only if nothing else in the input could say otherwise.

use super::unread;
use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::import::release::{Chart, NAME_THE_SET, Release};
use crate::yaml::Node;

/// An error if a release lacks a name or a namespace that something else in the input may give it.
pub(super) fn of_unnamed(workspace: &Workspace, releases: &[Release]) -> Option<Diagnostic> {
    application_set(workspace, releases).or_else(|| {
        let is_unnamed = |release: &&Release| release.name_of_file.is_some() && release.set_name().is_none();
        let release = releases.iter().find(is_unnamed)?;
        let message =
            format!("this may install {} under any name, and that name is what `runs-on` says", release.origin);
        Some(kind::NOT_IMPORTED.at(other_installer(workspace)?, message, NAME_THE_SET))
    })
}

fn application_set(workspace: &Workspace, releases: &[Release]) -> Option<Diagnostic> {
    let release = releases.iter().find(|release| release.name.is_none() || release.namespace.is_none())?;
    let (_, generator) = workspace.documents().find(|(_, document)| document["kind"].text() == "ApplicationSet")?;
    let message = format!(
        "this ApplicationSet may give {} its name and namespace, and only Argo CD can expand it",
        release.origin
    );
    let help = format!("{}; or import one folder at a time, with `--release` and `--namespace`", unread::LIVE);
    Some(kind::NOT_IMPORTED.at(&generator.origin, message, help))
}

/// A script that names the runner chart, or a workflow, playbook or other tool's file that does.
fn other_installer(workspace: &Workspace) -> Option<&Origin> {
    let is_read = |document: &Node| {
        let kinds = ["Application", "HelmRelease", "HelmChart", "OCIRepository"];
        kinds.contains(&document["kind"].text()) || document.has("helmCharts")
    };
    let documents = workspace.unclaimed().into_iter().flat_map(|file| &file.documents);
    let in_yaml = || documents.filter(|document| !is_read(document)).find_map(mention_of_chart);
    workspace.unread.first().map(|finding| &finding.origin).or_else(in_yaml)
}

fn mention_of_chart(node: &Node) -> Option<&Origin> {
    let mut words = node.text().split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    if words.any(|word| word == Chart::Set.name()) {
        return Some(&node.origin);
    }
    node.values().chain(node.items()).find_map(mention_of_chart)
}
