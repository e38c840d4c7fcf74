//! What there is to render in a request, and what becomes of each of its items.

use std::collections::HashSet;
use std::rc::Rc;

use super::bookkeeping::path_of;
use super::history;
use super::request::{Item, Request};
use super::status::Status;
use super::subpackages::Packages;
use crate::api::{self, Step, is_ours, key as ours};
use crate::diagnostic::{Diagnostics, Origin, Source, SourceKind, kind};
use crate::documents;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::{Selection, Sources};
use crate::resolve::Kustomized;
use crate::view::Contents;
use crate::yaml::Node;

/// Gives a fleet or a team the origins that its findings are to have.
pub type Placing<'a> = &'a dyn Fn(&Node) -> Node;

pub struct Job<'a> {
    pub(super) request: &'a Request,
    pub(super) packages: Packages<'a>,
    /// The fleets and teams to render, each once, in the form that a file has.
    pub documents: Vec<Node>,
    /// Those of them that the first pass has not seen.
    pub unprepared: Vec<Node>,
    /// In a package, what the last run made.
    pub(super) earlier: Vec<&'a Item>,
    /// The items that stay. A package loses any file that is not returned, so there the fleets stay too.
    pub(super) kept: Vec<&'a Item>,
    pub sources: Sources,
}

impl<'a> Job<'a> {
    /// `selection` wins over the config's choice of an environment.
    pub fn new(request: &'a Request, selection: &Selection, place: Placing<'_>, diagnostics: &mut Diagnostics) -> Self {
        let packages = Packages::of(request);
        let is_input = |item: &Node| packages.renders(item) && api::step_of(item).is_none();
        let inputs = with_config(
            request,
            request.items.iter().map(|item| &item.node).filter(|item| is_input(item)),
            diagnostics,
        );
        let stays = |item: &&Item| request.is_package || !is_ours(&item.node);
        let (earlier, kept): (Vec<_>, Vec<_>) =
            request.items.iter().filter(stays).partition(|item| packages.is_earlier_output(&item.node));
        let restore = |input: &Node| {
            let mut document = input.clone();
            let status = Status::take_from(&mut document);
            (place(&document), status)
        };
        let documents: Vec<_> = inputs.into_iter().map(restore).collect();
        let unprepared = documents
            .iter()
            .filter(|(_, status)| !status.is_prepared())
            .map(|(document, _)| document.clone())
            .collect();
        let documents = kustomized(request, documents, &kept, diagnostics);
        let chosen = Contents(&request.config).data()["environment"].to_text().map(String::from);
        let selection = Selection { environment: selection.environment.clone().or(chosen), ..selection.clone() };
        let sources = Sources::read_kustomized(&documents, &selection, diagnostics);
        if sources.has_environments() {
            let is_choice = |item: &&Node| {
                Kind::of(item) == Kind::CONFIG_MAP
                    && history::original_id(item).name == ours::TOOL
                    && packages.is_open(item)
                    && !request.is_config(item)
            };
            let choices = kept.iter().map(|item| &item.node).filter(is_choice);
            diagnostics.extend(choices.map(|item| documents::environment_config_map(&named(item, request.is_package))));
        }
        let documents = documents.into_iter().map(|(document, _)| document).collect();
        Self { request, packages, documents, unprepared, earlier, kept, sources }
    }
}

/// With paths that start at the document, and its file or else its name as their source.
pub(super) fn named(document: &Node, is_package: bool) -> Node {
    let (kind, name) = (document.kind().text(), document.metadata().name().text());
    let source = match path_of(document) {
        Some(file) if is_package => Source::named(file),
        _ => Source::new(format!("{kind}/{name}"), SourceKind::Object(kind.to_owned(), name.to_owned())),
    };
    document.moved_to(Origin::root(&source, None))
}

/// The config is a fleet to render too, unless one of the items is the same object.
fn with_config<'a>(
    request: &'a Request,
    items: impl Iterator<Item = &'a Node>,
    diagnostics: &mut Diagnostics,
) -> Vec<&'a Node> {
    let (config, mut inputs) = (&request.config, items.collect::<Vec<_>>());
    if !api::has_our_api_group(config) || api::step_of(config).is_some() {
        return inputs;
    }
    let copies: Vec<_> = inputs.iter().filter(|item| request.is_config(item)).collect();
    // Two files may have one id until an overlay moves one of them.
    let is_doubtful = |item: &&&Node| {
        !request.is_package && ObjectId::of(item) != ObjectId::of(config) && item["spec"] != config["spec"]
    };
    if copies.is_empty() {
        inputs.insert(0, config);
    } else if copies.iter().all(is_doubtful) {
        let message = "this fleet is the function's config, and one among the resources has had its name too";
        let help = "list each fleet under `resources` alone, and `function-config/render` under `transformers`";
        diagnostics.push(kind::OVERLAY.at(&named(config, false).origin, message, help));
    }
    inputs
}

fn kustomized(
    request: &Request,
    documents: Vec<(Node, Status)>,
    kept: &[&Item],
    diagnostics: &mut Diagnostics,
) -> Vec<(Node, Kustomized)> {
    let is_any_prepared = documents.iter().any(|(_, status)| status.is_prepared());
    for (document, status) in
        documents.iter().filter(|(document, status)| status.is_prepared() || is_any_prepared && api::is_team(document))
    {
        status.refuse_new_lists(document, diagnostics);
    }
    if api::step_of(&request.config) == Some(Step::Render) {
        require_prepared_fleet(&documents, diagnostics);
    }
    let patched: HashSet<_> = documents.iter().flat_map(|(document, status)| status.patched(document)).collect();
    let beside = Rc::new(history::renamed(kept.iter().map(|item| &item.node)));
    let with_status = |(document, status): (Node, Status)| {
        let kustomized = if api::is_team(&document) {
            Kustomized::default()
        } else {
            status.kustomized(&document, &patched, &beside)
        };
        (document, kustomized)
    };
    documents.into_iter().map(with_status).collect()
}

/// An empty build would make a host prune every runner, and an unprepared fleet would miss its prefix and its images.
fn require_prepared_fleet(documents: &[(Node, Status)], diagnostics: &mut Diagnostics) {
    let mut fleets = documents.iter().filter(|(document, _)| !api::is_team(document)).peekable();
    if fleets.peek().is_none() {
        let help = "list the fleet's file or folder under `resources`, and `render` only in the last kustomization that \
            changes the fleet";
        diagnostics.push(kind::NO_FLEET.at(
            &Origin::named("function-config/render"),
            "there is no RunnerFleet to render",
            help,
        ));
    }
    for (fleet, _) in fleets.filter(|(_, status)| !status.is_prepared()) {
        diagnostics.push(kind::OVERLAY.at(
            &fleet.origin,
            "this fleet has not been through the first pass",
            api::ADD_COMPONENT,
        ));
    }
}
