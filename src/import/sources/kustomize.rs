//! The `helmCharts` of a kustomization.

use std::path::Path;

use super::workspace::{File, Workspace};
use super::{Install, text};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::release::{Chart, layered};
use crate::kubernetes::Deployer;
use crate::yaml::Node;

pub(super) fn installs(
    workspace: &Workspace,
    file: &File,
    kustomization: &Node,
    diagnostics: &mut Diagnostics,
) -> Vec<Install> {
    let mut installs = Vec::new();
    for entry in kustomization["helmCharts"].items() {
        let Some(chart) = Chart::named(entry["name"].text()) else { continue };
        let mut read =
            |reference: &Node| workspace.referenced(reference, Path::new(reference.as_str()?), file, diagnostics);
        let (from_file, inline) = (read(&entry["valuesFile"]).unwrap_or_default(), entry["valuesInline"].clone());
        let mut layers = match entry["valuesMerge"].text() {
            "replace" if !inline.is_empty() => vec![inline],
            "merge" => vec![inline, from_file],
            _ => vec![from_file, inline],
        };
        layers.extend(entry["additionalValuesFiles"].items().iter().filter_map(read));
        installs.push(Install {
            chart: Some(chart),
            name: text(&entry["releaseName"]),
            namespace: namespace(entry, kustomization, diagnostics),
            version: entry["version"].clone(),
            values: layered(&layers),
            tool: Deployer::Other,
            origin: entry.origin.clone(),
            ..Install::default()
        });
    }
    installs
}

/// A kustomization's `namespace` replaces a chart's own before kustomize 5.8, and only fills it in since.
fn namespace(entry: &Node, kustomization: &Node, diagnostics: &mut Diagnostics) -> Option<String> {
    let from_above = &kustomization["metadata"]["namespace"];
    let stated = [&entry["namespace"], &kustomization["namespace"], from_above];
    let mut stated = stated.into_iter().filter(|name| !name.text().is_empty());
    let innermost = stated.next()?;
    if let Some(other) = stated.rfind(|other| *other != innermost) {
        let message = format!("the chart has the namespace `{}`, which is assumed to stay", innermost.text());
        let help = "that depends on the version of kustomize; `runner-fleet import --live` is sure";
        diagnostics.push(kind::IMPORT_NOTE.at(&other.origin, message, help));
    }
    text(innermost)
}
