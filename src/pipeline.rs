//! The way from documents to objects, which every command and host shares.

use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use crate::render::{self, Object};
use crate::resolve::{self, Fleet};
use crate::yaml::{self, Dialect, Node, Style};
use crate::{api, rules};

/// Fleets that passed every check, and their objects.
pub struct Rendered {
    pub fleets: Vec<Fleet>,
    pub objects: Vec<Object>,
}

/// Resolves RunnerFleets and checks them together. They are sound only if there is no error.
pub fn check(documents: &[Node], diagnostics: &mut Diagnostics) -> Vec<Fleet> {
    let mut fleets: Vec<_> = documents.iter().filter_map(|document| resolve::resolve(document, diagnostics)).collect();
    // The first fleet by name owns what several make, whatever order the host passes them in.
    fleets.sort_by(|one, other| one.name.cmp(&other.name));
    rules::check(&fleets, diagnostics);
    fleets
}

/// Renders RunnerFleets together. Nothing if there is any error, earlier ones included.
pub fn run(documents: &[Node], diagnostics: &mut Diagnostics) -> Option<Rendered> {
    let fleets = check(documents, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    let objects = render::objects(&fleets, diagnostics);
    (!diagnostics.has_errors()).then_some(Rendered { fleets, objects })
}

/// A file's documents. A tag or a repeated key is an error only in a fleet: the others are not ours to judge.
pub fn documents_in(name: &str, file: &[u8], diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let mut found = Diagnostics::default();
    let documents = yaml::parse_file(name, file, Dialect::Kustomize, &mut found);
    let holds_fleet = |document: &Node| api::is_fleet(document) || document["items"].items().iter().any(api::is_fleet);
    let others: Vec<_> = documents.iter().flatten().filter(|document| !holds_fleet(document)).collect();
    let is_ours = |finding: &Diagnostic| !others.iter().any(|other| finding.origin.is_within(&other.origin));
    diagnostics.extend(found.into_iter().filter(is_ours));
    documents.map(flatten)
}

/// The RunnerFleets in a file that ought to have one.
pub fn fleets_in(name: &str, file: &[u8], diagnostics: &mut Diagnostics) -> Vec<Node> {
    let Some(documents) = documents_in(name, file, diagnostics) else { return Vec::new() };
    let fleets: Vec<_> = documents.iter().filter(|document| api::is_fleet(document)).cloned().collect();
    if fleets.is_empty() {
        let is_values = documents.iter().any(|document| document.has("githubConfigUrl"));
        diagnostics.push(no_fleet(name, is_values));
    }
    fleets
}

pub fn no_fleet(name: &str, is_helm_values: bool) -> Diagnostic {
    let help = match is_helm_values {
        true => "these look like Helm values: `runner-fleet import` turns them into a fleet",
        false => {
            "a fleet starts with `apiVersion: runnerfleet.dev/v1alpha1` and `kind: RunnerFleet`; `runner-fleet init` \
                writes one"
        }
    };
    kind::NO_FLEET.at(&Origin::named(name), "there is no RunnerFleet here", help)
}

/// Documents with each `List` replaced by its items, as kubectl and kustomize read them.
pub fn flatten(documents: Vec<Node>) -> Vec<Node> {
    let as_document = |item: &Node| item.moved_to(item.origin.as_root());
    let items = |document: Node| match document["kind"].text() {
        "List" => document["items"].items().iter().map(as_document).collect(),
        _ => vec![document],
    };
    documents.into_iter().flat_map(items).collect()
}

/// A stream of YAML documents.
pub fn manifests(objects: &[Object]) -> String {
    let mut text = String::new();
    for object in objects {
        text += "---\n";
        text += &yaml::to_yaml(&object.manifest, Style::Manifest);
    }
    text
}
