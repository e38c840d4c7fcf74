//! From text to documents, for every command and host.

use std::rc::Rc;

use crate::api;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Source, Step, kind};
use crate::kubernetes::Kind;
use crate::view::Contents;
use crate::yaml::{self, Dialect, Document, Node};

pub const STANDARD_INPUT: &str = "standard input";
pub const RESOURCE_LIST: &str = "ResourceList";

fn is_list(document: &Node) -> bool {
    let kind = document.kind().text();
    kind == "List" || kind.ends_with("List") && document["items"].is_list()
}

/// A tag or a repeated key is an error only in a document of ours: the others are not ours to judge.
pub fn parse(source: &Rc<Source>, text: &str, diagnostics: &mut Diagnostics) -> Option<Vec<Document>> {
    let mut found = Diagnostics::default();
    let documents = yaml::parse(source, text, Dialect::Kustomize, &mut found);
    let is_ours = |finding: &Diagnostic| {
        let mut roots = documents.iter().flatten().map(|document| &document.root);
        let Some(root) = roots.find(|root| finding.origin.is_within(&root.origin)) else { return true };
        match finding.origin.path().0.as_slice() {
            _ if !is_list(root) => api::is_ours(root),
            [Step::Key(key), Step::Index(at), ..] if key == "items" => {
                root["items"].items().get(*at).is_none_or(api::is_ours)
            }
            _ => true,
        }
    };
    diagnostics.extend(found.into_iter().filter(is_ours));
    documents
}

/// A file's documents; `None` if it is not YAML.
pub fn documents_in(name: &str, file: &[u8], diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let text = diagnostics.ok(yaml::decode(name, file))?;
    let documents = parse(&Source::file(name, text.clone()), &text, diagnostics)?;
    Some(flatten(documents.into_iter().map(|document| document.root).collect()))
}

/// The documents of a text that is not ours to judge; none if it is not YAML.
pub fn unjudged(name: &str, text: &[u8]) -> Vec<Node> {
    documents_in(name, text, &mut Diagnostics::default()).unwrap_or_default()
}

pub fn is_environment_config_map(document: &Node) -> bool {
    Kind::of(document) == Kind::CONFIG_MAP && document.metadata().name().text() == api::key::TOOL
}

/// For a ConfigMap `runner-fleet` beside a fleet with environments. To pass over it would build the wrong one.
pub fn environment_config_map(config_map: &Node) -> Diagnostic {
    let name = Contents(config_map).data()["environment"].as_str().unwrap_or("NAME");
    let help = format!(
        "remove it, and choose with `--env {name}`, with kpt's `configMap` or `configPath`, or with this in the overlay:\n\
        patches: [{{target: {{kind: RunnerFleet}}, patch: '- {{op: add, path: /spec/environment, value: {name}}}'}}]\n\
        a patch reaches a fleet under `resources`: list `function-config` under `components` beside it, and \
        `function-config/render` under the overlay's `transformers`. `runner-fleet init` writes that folder"
    );
    kind::INVALID_ENVIRONMENT.at(&config_map.origin, "a ConfigMap `runner-fleet` chooses no environment", help)
}

/// Whoever may edit a team's file could otherwise declare anything in it.
pub fn strays_in_team_file(documents: &[&Node]) -> impl Iterator<Item = Diagnostic> {
    let team = documents.iter().position(|document| api::is_team(document));
    let others = documents
        .iter()
        .enumerate()
        .filter(move |(at, document)| team.is_some_and(|team| team != *at) && document.is_present());
    others.map(|(_, document)| {
        let help = "a team's file holds its RunnerTeam alone: move this to a file of its own";
        kind::TEAM_FILE.at(&document.origin, "there is another document in a team's file", help)
    })
}

/// The pipeline's documents in a file that ought to have a fleet.
pub fn fleets_in(name: &str, file: &[u8], diagnostics: &mut Diagnostics) -> Vec<Node> {
    let Some(documents) = documents_in(name, file, diagnostics) else { return Vec::new() };
    let fleets: Vec<_> = documents.iter().filter(|document| api::is_fleet_or_team(document)).cloned().collect();
    if fleets.is_empty() {
        diagnostics.push(no_fleet(name, &documents));
    }
    fleets
}

/// `found` is what there is instead.
pub fn no_fleet(name: &str, found: &[Node]) -> Diagnostic {
    let help = if found.iter().any(|document| document.has("githubConfigUrl")) {
        "these look like Helm values: `runner-fleet import` turns them into a fleet"
    } else {
        "a fleet starts with `apiVersion: runnerfleet.dev/v1alpha1` and `kind: RunnerFleet`; `runner-fleet init` \
            writes one"
    };
    kind::NO_FLEET.at(&Origin::named(name), "there is no RunnerFleet here", help)
}

/// Documents with each list replaced by its items, as kubectl and kustomize read them.
pub fn flatten(documents: Vec<Node>) -> Vec<Node> {
    let items = |list: Node| {
        if !is_list(&list) {
            return vec![list];
        }
        let as_document = |item: &Node| {
            let mut document = item.moved_to(item.origin.as_root());
            // The API server says what they are only once, in the list's own kind.
            let kind = list.kind().text().strip_suffix("List").filter(|kind| !kind.is_empty() && !item.has("kind"));
            document.set(&["apiVersion"], kind.and(list.get("apiVersion")));
            document.set(&["kind"], kind);
            document
        };
        flatten(list["items"].items().iter().map(as_document).collect())
    };
    documents.into_iter().flat_map(items).collect()
}
