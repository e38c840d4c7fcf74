//! Argo CD Applications.

use std::path::{Path, PathBuf};

use super::workspace::{self, File, Workspace};
use super::{Install, mentions_arc, parameters, text, umbrella};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::release::{Chart, layered};
use crate::kubernetes::Deployer;
use crate::yaml::Node;

pub(super) fn installs(
    workspace: &Workspace,
    file: &File,
    application: &Node,
    diagnostics: &mut Diagnostics,
) -> Vec<Install> {
    let spec = &application["spec"];
    let sources =
        if spec["sources"].is_empty() { std::slice::from_ref(&spec["source"]) } else { spec["sources"].items() };
    let install = |source: &Node| {
        // What is wrong with another chart's values is none of our business.
        let mut found = Diagnostics::default();
        let install = install(workspace, file, application, source, &mut found);
        let is_arc = install.chart.is_some()
            || mentions_arc(source)
            || mentions_arc(&install.values)
            || umbrella::is_umbrella(&install.values, &install.dependencies);
        if !is_arc {
            return None;
        }
        diagnostics.extend(found);
        Some(install)
    };
    sources.iter().filter_map(install).collect()
}

/// Lowest first: the chart's own values, `valueFiles`, `valuesObject` or else `values`, `parameters`.
fn install(
    workspace: &Workspace,
    file: &File,
    application: &Node,
    source: &Node,
    diagnostics: &mut Diagnostics,
) -> Install {
    let helm = &source["helm"];
    let chart = ["chart", "path", "repoURL"].iter().find_map(|field| Chart::named(source[field].text()));
    let chart_path = Path::new(source["path"].text());
    let local_chart = if chart.is_none() && source.has("path") {
        workspace::locate(&chart_path.join("Chart.yaml"), file)
    } else {
        None
    };
    let own_values =
        local_chart.as_ref().map(|chart| chart.with_file_name("values.yaml")).filter(|path| path.is_file());
    let mut layers = Vec::from_iter(own_values.and_then(|path| workspace.values_file(&path, diagnostics)));
    for reference in helm["valueFiles"].items() {
        let path = match reference.text().strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            Some((_, in_other_source)) => PathBuf::from(in_other_source),
            // It is inside another chart's archive.
            None if chart.is_none() && source.has("chart") => continue,
            None => chart_path.join(reference.text()),
        };
        // Any chart may have a `values.yaml`. For one that may not be ARC's, that name is too weak a reason to take a
        // file.
        if chart.is_some() || !path.ends_with("values.yaml") || workspace::locate(&path, file).is_some() {
            layers.extend(workspace.referenced(reference, &path, file, diagnostics));
        }
    }
    layers.push(match (&helm["valuesObject"], &helm["values"]) {
        (object, values) if object.is_null() => {
            if values.is_map() {
                values.clone()
            } else {
                workspace::embedded(values, diagnostics)
            }
        }
        (object, values) => {
            if !values.is_null() {
                diagnostics.push(kind::VALUE_LEFT_OUT.at(
                    &values.origin,
                    "Argo CD ignores `values` beside `valuesObject`",
                    "move what you meant into the fleet",
                ));
            }
            object.clone()
        }
    });
    let mut values = layered(&layers);
    for parameter in helm["parameters"].items() {
        let value = if parameter["forceString"].is_true() {
            parameter["value"].clone()
        } else {
            parameters::typed(&parameter["value"])
        };
        diagnostics.ok(parameters::set(&mut values, &parameter["name"], value));
    }
    for parameter in helm["fileParameters"].items() {
        let message = format!("`{}` comes from a file, which is not read", parameter["name"].text());
        diagnostics.push(kind::VALUE_LEFT_OUT.at(&parameter.origin, message, "add it to the fleet by hand"));
    }
    let directory = local_chart.as_deref().and_then(Path::parent);
    Install {
        chart,
        name: text(&helm["releaseName"]).or(text(&application["metadata"]["name"])),
        namespace: text(&helm["namespace"]).or(text(&application["spec"]["destination"]["namespace"])),
        version: if chart.is_some() { chart_version(&source["targetRevision"]) } else { Node::default() },
        values,
        dependencies: directory.map(|directory| workspace.dependencies(directory, diagnostics)).unwrap_or_default(),
        has_unread_credentials: helm["fileParameters"]
            .items()
            .iter()
            .any(|parameter| parameter["name"].text().contains("githubConfigSecret.")),
        tool: Deployer::ArgoCd,
        origin: source.origin.clone(),
    }
}

/// From ARC's git repository, the revision is a tag that ends in the version.
fn chart_version(revision: &Node) -> Node {
    revision
        .text()
        .strip_prefix("gha-runner-scale-set-")
        .map_or_else(|| revision.clone(), |version| Node::from(version).at(&revision.origin))
}
