//! One fleet from several: what they share at the top, and their differences under `environments`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use runner_fleet_core::api::key;
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use runner_fleet_core::documents;
use runner_fleet_core::resolve::ScopeKind;
use runner_fleet_core::schema::{Policy, Schema, Shape};
use runner_fleet_core::yaml::{self, Node, Style, node};
use runner_fleet_local::files::shell_word;

use super::document::manifests;
use super::release::{Chart, Identity, values_label};

/// `fleets` are the names of the environments, each with its own fleet as text.
pub(super) fn combine(fleets: &[(&str, String)], diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let documents: Vec<_> =
        fleets.iter().flat_map(|(name, text)| documents::fleets_in(name, text.as_bytes(), diagnostics)).collect();
    let specs = || documents.iter().map(|document| document["spec"].clone());
    let shared = specs().reduce(|one, other| common(&Schema::get().spec, &one, &other)).unwrap_or_default();
    // Sharing is only a matter of style, so it is not worth a failure.
    for base in [shared, node!({})] {
        let environments =
            fleets.iter().zip(specs()).map(|((name, _), spec)| ((*name).into(), environment(&base, &spec)));
        let mut document = documents.first().cloned().unwrap_or_default();
        document.set(&["spec"], base.overlaid(&node!({"environments": (Node::map(environments))})));
        let text = yaml::to_yaml(&document, Style::Compact);
        let is_same = |(name, own): &(&str, String)| {
            manifests(&text, Some(name))
                .is_ok_and(|all| manifests(own, None).is_ok_and(|text| text.lines().eq(without_environment(&all))))
        };
        if fleets.iter().all(is_same) {
            return Ok(text);
        }
    }
    Err(diagnostics.fail(kind::NOT_IMPORTED.at(
        &Origin::BUILT_IN,
        "no one fleet gives all of these environments",
        "import each by itself",
    )))
}

/// The lines of `manifests`, less those in which a set records its environment.
fn without_environment(manifests: &str) -> impl Iterator<Item = &str> {
    manifests.lines().filter(|line| !line.trim_start().starts_with(key::ENVIRONMENT))
}

fn merges(shape: &Shape, one: &Node, other: &Node) -> bool {
    shape.policy() == Policy::ByKey && one.is_map() && other.is_map()
}

fn common(shape: &Shape, one: &Node, other: &Node) -> Node {
    if one == other {
        return one.clone();
    }
    if !merges(shape, one, other) {
        return Node::default();
    }
    let shared = one.mapped(|key, child| common(shape.at(key), child, &other[key]));
    // A runner or a scope that both environments have is named in the shared part, even if they share none of its
    // settings.
    if shape.is_settings() { shared } else { shared.or_absent() }
}

/// What `whole` has beyond `base`, which is part of it.
fn beyond(base: &Node, whole: &Node) -> Node {
    match base {
        _ if base == whole => Node::default(),
        _ if base.is_map() => whole.mapped(|key, child| beyond(&base[key], child)).or_absent(),
        _ => whole.clone(),
    }
}

fn environment(base: &Node, spec: &Node) -> Node {
    let mut environment = node!({}).overlaid(&beyond(base, spec));
    for field in ScopeKind::ALL.map(ScopeKind::field) {
        for (scope, layer) in spec[field].entries() {
            for runner in layer["runners"].keys().filter(|runner| !base[field][scope]["runners"].has(runner)) {
                environment.set(&[field, scope, "runners", runner, "enabled"], true);
            }
        }
    }
    environment
}

/// An error with the command to run, if one controller or one set is among the releases in several places.
pub(super) fn several(found: &[Identity<'_>]) -> Option<Diagnostic> {
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    for one in found {
        places.entry((one.chart == Chart::Set).then_some((one.name, one.namespace))).or_default().push(one);
    }
    let twins =
        places.into_values().max_by_key(|twins| (twins.len(), std::cmp::Reverse(twins[0].origin.to_string())))?;
    let files: Vec<&Path> = twins.iter().filter_map(|twin| Some(Path::new(&twin.origin.source()?.name))).collect();
    let message = format!("`{}` is deployed in {} places, which look like environments", twins[0].name, twins.len());
    Some(kind::NOT_IMPORTED.at(twins.get(1)?.origin, message, advice(&files)?))
}

/// The command that imports each of `files` as an environment, named after the first part in which their paths differ.
/// It is `None` if they are all in one place.
fn advice(files: &[&Path]) -> Option<String> {
    let shared =
        files.iter().map(|file| file.iter().zip(files[0]).take_while(|(one, other)| one == other).count()).min()?;
    let place = |file: &&Path| {
        let path: PathBuf = file.iter().take(shared + 1).collect();
        (values_label(&path).unwrap_or("default").to_owned(), path)
    };
    let places: BTreeMap<_, _> = files.iter().map(place).collect();
    let flags: String = places.iter().map(|(name, path)| format!(" --env {name}={}", shell_word(path))).collect();
    (places.len() > 1).then(|| format!("import them as such: `runner-fleet import{flags}`"))
}
