//! Each final value of one runner, and the layer that set it.

use crate::api::credential;
use crate::diagnostic::{Diagnostic, Origin, Path, Step, kind, one_of, redact, suggest};
use crate::resolve::{Fleet, LayerIndex, Runner};
use crate::schema::{Schema, Shape};
use crate::yaml::{self, Node, Style, node};

/// `runner` is an object's name, `scope/key`, a key or a `runs-on` name. `field` narrows the answer to one path.
pub fn explain(fleets: &[Fleet], runner: &str, field: Option<&str>) -> Result<String, Diagnostic> {
    let (fleet, runner) = find(fleets, runner)?;
    let layers = LayerIndex::new(&fleet.parts);
    // `profiles.large (fleet.yaml:31)`.
    let layer_of = |origin: &Origin| {
        format!("{}{}", layers.of(origin).map_or("metadata".to_owned(), ToString::to_string), line_of(origin))
    };
    let invalid = |message: String, help: &str| kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, help);
    let path = field.map_or(Ok(Path::default()), str::parse::<Path>);
    let path =
        path.map_err(|error| invalid(format!("the field {error}"), "write it like `containers.runner.image`"))?;
    let (mut shape, mut keys) = (&Schema::get().settings, Vec::new());
    for key in path.keys() {
        let fields = shape.record().into_iter().flat_map(|record| record.fields.keys().map(String::as_str));
        keys.push(if let Shape::Keyed(keyed) = shape { keyed.canonical(key) } else { key });
        shape = shape.child(key).ok_or_else(|| {
            invalid(
                format!("there is no field `{key}` here"),
                &suggest(key, fields, "leave the field out to see them all"),
            )
        })?;
    }
    let (values, derived) = final_values(runner);
    let values = fleet.hidden.masked(&values);
    let mut rows = vec![["FIELD", "VALUE", "SET BY"].map(str::to_owned)];
    collect(shape, values.dig(&keys), &mut Path::of(keys.iter().copied()), &mut |path, node| {
        let is_derived = path.keys().first().is_some_and(|field| derived.has(field));
        let value = if node.is_null() { "(not set)".to_owned() } else { redact(&yaml::to_yaml(node, Style::Line)) };
        let layer = match &node.origin {
            _ if node.is_null() => String::new(),
            origin if origin.is_built_in() => if is_derived { "default" } else { "preset" }.to_owned(),
            origin => {
                let variable = |set: &Origin| format!(", with {} from {}", name_of(set), layer_of(set));
                layer_of(origin) + &origin.variables().iter().map(variable).collect::<String>()
            }
        };
        rows.push([path.to_string(), value, layer]);
    });
    Ok(super::table(&rows))
}

pub fn find<'a>(fleets: &'a [Fleet], wanted: &str) -> Result<(&'a Fleet, &'a Runner), Diagnostic> {
    let runners = || fleets.iter().flat_map(|fleet| fleet.runners.iter().map(move |runner| (fleet, runner)));
    let object = |runner: &Runner| format!("{}/{}", runner.namespace, runner.name);
    let mut found: Vec<_> = runners()
        .filter(|(_, runner)| {
            [&runner.name, &runner.plain_name, &object(runner), &runner.title()].contains(&&wanted.to_owned())
        })
        .collect();
    if found.is_empty() {
        found = runners().filter(|(_, runner)| runner.key == wanted || runner.runs_on == wanted).collect();
    }
    let (message, help) = match found.as_slice() {
        [only] => return Ok(*only),
        [] => {
            let names = runners().flat_map(|(_, runner)| [runner.name.as_str(), &runner.key]);
            (
                format!("there is no runner `{wanted}`"),
                suggest(wanted, names, "`runner-fleet list` shows them; a disabled one is not among them"),
            )
        }
        several => {
            let objects: Vec<_> = several.iter().take(10).map(|(_, runner)| object(runner)).collect();
            (
                format!("{} runners go by `{wanted}`", several.len()),
                format!("name the object: {}", one_of(objects.iter().map(String::as_str))),
            )
        }
    };
    Err(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, help))
}

/// The runner's tree with what is worked out from it, and that part alone.
fn final_values(runner: &Runner) -> (Node, Node) {
    let worked_out = |field, value: &str| Node::from(value).at(&runner.tree[field].origin);
    let derived = node!({
        "name": (worked_out("name", &runner.name)),
        "runsOn": (worked_out("runsOn", &runner.runs_on)),
        "namespace": (worked_out("namespace", &runner.namespace)),
        "serviceAccountName": (worked_out("serviceAccountName", &runner.account)),
        "containerMode": (worked_out("containerMode", runner.mode().as_str())),
        "labels": (runner.labels.clone().or_absent()),
        "annotations": (runner.annotations.clone().or_absent()),
    });
    let mut values = credential::masked("", &runner.tree.overlaid(&derived));
    if !runner.has_listener_template {
        values.remove(&["listener"]);
    }
    (values, derived)
}

fn collect(shape: &Shape, node: &Node, path: &mut Path, row: &mut impl FnMut(&Path, &Node)) {
    let mut descend = |step, shape, child: &Node| {
        path.0.push(step);
        collect(shape, child, path, row);
        path.0.pop();
    };
    match shape {
        // Each item of these may come from another layer.
        Shape::List { item, adds: true } if !node.is_empty() => {
            for (index, child) in node.items().iter().enumerate() {
                descend(Step::Index(index), item, child);
            }
        }
        _ if node.is_map() && !node.is_empty() => {
            let mut entries: Vec<_> = node.entries().collect();
            entries.sort_by_key(|(key, _)| *key);
            for (key, child) in entries {
                let mut child = child.clone();
                if let Shape::Keyed(keyed) = shape {
                    child.remove(&[&keyed.key]);
                }
                descend(Step::Key(key.clone()), shape.at(key), &child);
            }
        }
        _ => row(path, node),
    }
}

/// `vars.cpu`.
fn name_of(variable: &Origin) -> String {
    Path::of(["vars"].into_iter().chain(variable.path().keys().last().copied())).to_string()
}

fn line_of(origin: &Origin) -> String {
    origin
        .source()
        .zip(origin.position())
        .map(|(source, (line, _))| format!(" ({}:{line})", source.name))
        .unwrap_or_default()
}
