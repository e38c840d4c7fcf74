//! Flux HelmReleases.

use std::path::Path;

use k8s_openapi::ByteString;

use super::workspace::{self, File, Workspace};
use super::{Install, mentions_arc, parameters, text, umbrella};
use crate::diagnostic::{Diagnostics, Origin, Source, kind};
use crate::import::release::{Chart, layered};
use crate::kubernetes::Deployer;
use crate::yaml::Node;

pub(super) fn install(
    workspace: &Workspace,
    file: &File,
    release: &Node,
    diagnostics: &mut Diagnostics,
) -> Option<Install> {
    let spec = &release["spec"];
    // What is wrong with another chart's values is none of our business.
    let mut found = Diagnostics::default();
    let (values, has_unread_credentials) = values(workspace, file, release, &mut found);
    let (chart, version) = chart(workspace, file, release, &values);
    if chart.is_none() && !mentions_arc(&values) && !umbrella::is_umbrella(&values, Node::ABSENT) {
        return None;
    }
    diagnostics.extend(found);
    if spec.has("postRenderers") {
        diagnostics.push(kind::NOT_IMPORTED.at(
            &spec["postRenderers"].origin,
            "post-renderers change what the chart renders, which only Flux can do",
            super::unread::LIVE,
        ));
    }
    let target = text(&spec["targetNamespace"]);
    let default_name = text(&release["metadata"]["name"])
        .map(|name| target.as_ref().map_or(name.clone(), |target| format!("{target}-{name}")));
    Some(Install {
        chart,
        name: text(&spec["releaseName"]).or(default_name),
        namespace: target.or(text(&release["metadata"]["namespace"])),
        version,
        values,
        has_unread_credentials,
        tool: Deployer::Flux,
        origin: release.origin.clone(),
        ..Install::default()
    })
}

fn chart(workspace: &Workspace, file: &File, release: &Node, values: &Node) -> (Option<Chart>, Node) {
    let reference = &release["spec"]["chartRef"];
    let (name, version) = match workspace.object(reference, release, file).map(|source| &source["spec"]) {
        _ if reference.is_null() => {
            (&release["spec"]["chart"]["spec"]["chart"], &release["spec"]["chart"]["spec"]["version"])
        }
        Some(source) if source.has("url") => {
            (&source["url"], source["ref"].get("tag").unwrap_or(&source["ref"]["semver"]))
        }
        Some(source) => (&source["chart"], &source["version"]),
        // The chart's source is not in the input, so only the values and the source's name show which chart it is.
        None => return (Chart::recognise(values).or(Chart::named(reference["name"].text())), Node::default()),
    };
    let chart = Chart::named(name.text());
    (chart, if chart.is_some() { version.clone() } else { Node::default() })
}

/// Lowest first: `valuesFrom`, `values`, and then what has a `targetPath`.
fn values(workspace: &Workspace, file: &File, release: &Node, diagnostics: &mut Diagnostics) -> (Node, bool) {
    let spec = &release["spec"];
    let (mut layers, mut targeted, mut has_unread_credentials) = (Vec::new(), Vec::new(), false);
    for reference in spec["valuesFrom"].items() {
        let key = reference["valuesKey"].as_str().unwrap_or("values.yaml");
        let target = &reference["targetPath"];
        let marked = |values: Node| match reference["kind"].text() {
            "Secret" => values.moved_to(Origin::root(&Source::secret(values.origin.to_string()), None)),
            _ => values,
        };
        match stored(workspace, file, release, reference, key).map(marked) {
            Some(text) if target.is_null() => layers.push(workspace::embedded(&text, diagnostics)),
            Some(text) => targeted.push((target, text)),
            None => match generated(workspace, file, reference, key, diagnostics) {
                Some(values) if target.is_null() => layers.push(marked(values)),
                _ if workspace.base_has(target) => {}
                _ => {
                    // A Secret usually holds the credentials alone, which stay out of the fleet anyway.
                    let is_whole_secret = target.is_null() && reference["kind"].text() == "Secret";
                    has_unread_credentials |= is_whole_secret || target.text().starts_with("githubConfigSecret.");
                    let what =
                        target.as_str().map_or_else(|| "what it says".to_owned(), |target| format!("`{target}`"));
                    let message = format!(
                        "valuesFrom the {} `{}` could not be read, so the fleet lacks {what}",
                        reference["kind"].text(),
                        reference["name"].text()
                    );
                    let is_credential = is_whole_secret || target.text().starts_with("githubConfigSecret");
                    let level = if is_credential || reference["optional"].is_true() {
                        kind::VALUE_LEFT_OUT
                    } else {
                        kind::NOT_IMPORTED
                    };
                    diagnostics.push(level.at(
                        &reference.origin,
                        message,
                        "import its manifest too, pass its values as `--base`, or use `runner-fleet import --live`",
                    ));
                }
            },
        }
    }
    let mut values = layered(layers.iter().chain([&spec["values"]]));
    for (target, text) in targeted {
        diagnostics.ok(parameters::set(&mut values, target, parameters::typed(&text)));
    }
    (values, has_unread_credentials)
}

/// The text under `key` in a ConfigMap or Secret among the files.
fn stored(workspace: &Workspace, file: &File, release: &Node, reference: &Node, key: &str) -> Option<Node> {
    let object = workspace.object(reference, release, file).filter(|object| !object.has("sops"))?;
    let data = &object["data"][key];
    match object["stringData"].get(key) {
        Some(text) => Some(text.clone()),
        None if object["kind"].text() == "ConfigMap" => data.as_str().map(|_| data.clone()),
        None => Some(Node::from(String::from_utf8(data.to_typed::<ByteString>().ok()?.0).ok()?).at(&data.origin)),
    }
}

/// The values in the file that a kustomization makes the ConfigMap or Secret from.
fn generated(
    workspace: &Workspace,
    file: &File,
    reference: &Node,
    key: &str,
    diagnostics: &mut Diagnostics,
) -> Option<Node> {
    let field = if reference["kind"].text() == "Secret" { "secretGenerator" } else { "configMapGenerator" };
    workspace.kustomizations_over(file).into_iter().find_map(|(owner, kustomization)| {
        let generator = kustomization[field].items().iter().find(|generator| generator["name"] == reference["name"])?;
        let path = generator["files"].items().iter().find_map(|entry| match entry.text().split_once('=') {
            Some((name, path)) => (name == key).then_some(path),
            None => Path::new(entry.text()).ends_with(key).then_some(entry.text()),
        })?;
        let path = owner.directory().join(path);
        path.is_file().then(|| workspace.values_file(&path, diagnostics))?.filter(|values| !values.has("sops"))
    })
}
