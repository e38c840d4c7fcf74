//! Finds the releases of ARC in an install: the install itself, or the subcharts under an umbrella chart's keys.

use std::path::Path;

use super::{GET_VALUES, Install, version};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::Options;
use crate::import::release::{Chart, Release, layered, values_label};
use crate::yaml::{Map, Node};

/// One of ARC's charts under a key of an umbrella's values.
struct Subchart<'a> {
    key: &'a str,
    chart: Chart,
    version: &'a Node,
}

fn subcharts<'a>(values: &'a Node, dependencies: &'a Node) -> Vec<Subchart<'a>> {
    let declared = dependencies.items().iter().filter_map(|dependency| {
        let key = dependency["alias"].as_str().unwrap_or(dependency["name"].text());
        Some(Subchart { key, chart: Chart::named(dependency["name"].text())?, version: &dependency["version"] })
    });
    let declared: Vec<_> = declared.collect();
    if !declared.is_empty() {
        return declared;
    }
    // Without a Chart.yaml the aliases have to be told by their content, and these keys only hold anchors.
    let is_scaffold = |key: &str| {
        key.starts_with(['.', '_']) || key.starts_with("x-") || ["common", "defaults", "global"].contains(&key)
    };
    let recognised = values.entries().filter(|(key, _)| !is_scaffold(key)).filter_map(|(key, values)| {
        let is_controller = key.ends_with("controller")
            && values.is_map()
            && values.keys().all(|key| Chart::Controller.keys().any(|known| known == key));
        let chart =
            Chart::named(key).or_else(|| Chart::recognise(values)).or(is_controller.then_some(Chart::Controller))?;
        Some(Subchart { key, chart, version: Node::ABSENT })
    });
    let recognised: Vec<_> = recognised.collect();
    // Any chart may have a key called `controller`.
    let is_arc = |subchart: &Subchart<'_>| {
        Chart::named(subchart.key).or_else(|| Chart::recognise(&values[subchart.key])).is_some()
    };
    if recognised.iter().any(is_arc) { recognised } else { Vec::new() }
}

pub(super) fn is_umbrella(values: &Node, dependencies: &Node) -> bool {
    !values.has("githubConfigUrl") && !subcharts(values, dependencies).is_empty()
}

/// Whether the values are for a wrapper chart. A `githubConfigUrl` deeper than a subchart's own is read by templates
/// that we cannot see.
fn is_wrapper(values: &Node, depth: usize) -> bool {
    depth > 1 && values.has("githubConfigUrl")
        || values.values().any(|child| is_wrapper(child, depth + 1))
        || values.items().iter().any(|child| is_wrapper(child, depth + 2))
}

/// `file` is the values file, if that is all there is.
pub(super) fn releases(
    install: Install,
    base: &Node,
    options: &Options,
    file: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Vec<Release> {
    let Install { values, dependencies, origin, .. } = &install;
    let release = |chart, values: Node, version| {
        let given = options.controller.as_ref().filter(|_| chart == Chart::Controller);
        let (name, namespace) = given.map(|given| (given.name.clone(), given.namespace.clone())).unzip();
        Release {
            chart,
            name: install.name.clone().or(name).or(options.release.clone()),
            name_of_file: file.filter(|_| chart == Chart::Set).and_then(release_of),
            namespace: install.namespace.clone().or(namespace).or(options.namespace.clone()),
            version,
            values,
            has_unread_credentials: install.has_unread_credentials,
            tool: install.tool,
            origin: origin.clone(),
        }
    };
    if install.chart.is_none() && !values.has("githubConfigUrl") && is_wrapper(values, 0) {
        let message = "these values are for a home-made wrapper chart, whose templates decide what they mean";
        let help =
            format!("get plain values for each set: {GET_VALUES}; or import what `helm template` makes of the wrapper");
        diagnostics.push(kind::NOT_IMPORTED.at(origin, message, help));
        return Vec::new();
    }
    let recognised = || if is_umbrella(values, dependencies) { None } else { Chart::recognise(values) };
    if let Some(chart) = install.chart.or_else(recognised) {
        return vec![release(
            chart,
            layered([&own_part(base, chart), values]),
            version(&install.version, options, diagnostics),
        )];
    }
    let subcharts = subcharts(values, dependencies);
    for (key, other) in values
        .entries()
        .filter(|(key, _)| !subcharts.is_empty() && subcharts.iter().all(|subchart| subchart.key != *key))
    {
        diagnostics.push(kind::VALUE_LEFT_OUT.at(
            &other.origin,
            format!("`{key}` is not for one of ARC's charts"),
            "keep what it makes beside the fleet",
        ));
    }
    let mut releases = Vec::new();
    for Subchart { key, chart, version: stated } in subcharts {
        let mut values = layered([base.get(key).unwrap_or(&own_part(base, chart)), &values[key]]);
        let enabled = values.remove(&["enabled"]);
        if enabled == false.into() {
            diagnostics.push(kind::IMPORT_NOTE.at(
                &enabled.origin,
                format!("`{key}` is not enabled, so it is left out"),
                "enable it to import it",
            ));
        } else {
            releases.push(release(chart, values, version(stated, options, diagnostics)));
        }
    }
    releases
}

/// The part of `--base` that is for `chart`. The base lies beneath both charts, so a key of the other chart is no
/// mistake.
fn own_part(base: &Node, chart: Chart) -> Node {
    let other = if chart == Chart::Set { Chart::Controller } else { Chart::Set };
    let is_others = |key: &str| other.keys().any(|known| known == key) && chart.keys().all(|known| known != key);
    Node::from(
        base.entries()
            .filter(|(key, _)| !is_others(key))
            .map(|(key, node)| (key.clone(), node.clone()))
            .collect::<Map>(),
    )
}

/// `web.yaml`, `values-web.yaml` and `web/values.yaml` all hold the release `web`.
fn release_of(file: &Path) -> Option<String> {
    let file = Some(file).filter(|file| *file != Path::new("-"))?.canonicalize().ok()?;
    let label = values_label(&file).or_else(|| file.parent()?.file_name()?.to_str())?;
    Some(label.to_lowercase())
}
