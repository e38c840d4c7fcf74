//! The `helmCharts` of a kustomization.

use std::path::Path;

use super::workspace::{File, Workspace};
use super::{Install, text};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::release::{Chart, layered};
use crate::yaml::Node;

/// What a kustomization may do to the chart's objects afterwards.
const TRANSFORMERS: [&str; 8] = [
    "namePrefix",
    "nameSuffix",
    "patches",
    "patchesStrategicMerge",
    "images",
    "labels",
    "commonLabels",
    "replacements",
];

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
            namespace: text(&entry["namespace"]).or(text(&kustomization["namespace"])),
            version: entry["version"].clone(),
            values: layered(&layers),
            origin: entry.origin.clone(),
            ..Install::default()
        });
    }
    for field in TRANSFORMERS.into_iter().filter(|field| !installs.is_empty() && kustomization.has(field)) {
        let help = "keep it in the kustomization that runs the fleet, or write what it changes in the fleet";
        diagnostics.push(kind::VALUE_LEFT_OUT.at(
            &kustomization[field].origin,
            format!("`{field}` is not imported"),
            help,
        ));
    }
    installs
}
