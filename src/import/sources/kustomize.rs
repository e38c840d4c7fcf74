//! The `helmCharts` of a kustomization.

use std::path::Path;

use super::workspace::{File, Workspace};
use super::{Install, text};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::release::{Chart, Tool, layered};
use crate::yaml::Node;

/// What a kustomization may do to the chart's objects afterwards, and whether that can change how runners work.
const TRANSFORMERS: [(&str, bool); 11] = [
    ("namePrefix", true),
    ("nameSuffix", true),
    ("patches", true),
    ("patchesStrategicMerge", true),
    ("patchesJson6902", true),
    ("images", true),
    ("replacements", true),
    ("replicas", true),
    ("labels", false),
    ("commonLabels", false),
    ("commonAnnotations", false),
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
            tool: Tool::Other,
            origin: entry.origin.clone(),
            ..Install::default()
        });
    }
    installs
}

/// `kustomization` has ARC's charts, or builds on one that has.
pub(super) fn check_transformers(file: &File, kustomization: &Node, diagnostics: &mut Diagnostics) {
    for (field, is_decisive) in TRANSFORMERS.into_iter().filter(|(field, _)| !kustomization[field].is_empty()) {
        let level = if is_decisive { kind::NOT_IMPORTED } else { kind::VALUE_LEFT_OUT };
        let help = format!(
            "import the result: `kustomize build --enable-helm {} | runner-fleet import -`",
            file.directory().display()
        );
        diagnostics.push(level.at(&kustomization[field].origin, format!("`{field}` is not imported"), help));
    }
}
