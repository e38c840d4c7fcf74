//! What a host asks for.

use super::package;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Source, Step, kind};
use crate::files::STANDARD_INPUT;
use crate::kubernetes::ObjectId;
use crate::yaml::{self, Dialect, Document, Node};
use crate::{api, pipeline};

pub(super) struct Item {
    pub node: Node,
    /// As the host wrote it, where that can be passed on.
    pub text: Option<String>,
}

pub(super) struct Request {
    items: Vec<Item>,
    /// The config and the RunnerFleets among the items, each once.
    pub fleets: Vec<Node>,
    /// Whether the output replaces a folder of files, as under kpt, rather than going to a stream.
    pub is_package: bool,
}

impl Request {
    pub fn read(input: &[u8], diagnostics: &mut Diagnostics) -> Option<Self> {
        let text = diagnostics.ok(yaml::decode(STANDARD_INPUT, input))?;
        let documents = parse(&text, diagnostics)?;
        let is_list =
            |root: &Node| root["kind"].text() == "ResourceList" && (root["items"].is_list() || root["items"].is_null());
        let Some(document) = documents.first().filter(|document| documents.len() == 1 && is_list(&document.root))
        else {
            let help = "with no arguments this is a function for kustomize or kpt; to render a file, run \
                `runner-fleet render FILE`";
            diagnostics.push(kind::NO_FLEET.at(
                &Origin::named(STANDARD_INPUT),
                "the input is not a ResourceList",
                help,
            ));
            return None;
        };
        let (config, listed) = (&document.root["functionConfig"], &document.root["items"]);
        if !config.is_empty() && !api::is_fleet(config) {
            check_other_config(config, diagnostics);
        }
        // kustomize gives generated items a path too, but only kustomize gives them its own id.
        let is_kustomize =
            listed.items().iter().any(|item| item["metadata"]["annotations"].has("kustomize.config.k8s.io/id"));
        let is_package =
            !is_kustomize && listed.items().iter().chain([config]).any(|item| package::path_of(item).is_some());
        let texts = yaml::verbatim_items(&text, document, listed);
        let items = listed.items().iter().zip(texts).map(|(node, text)| Item { node: node.clone(), text }).collect();
        Some(Self { items, fleets: fleets(config, listed.items(), is_package), is_package })
    }

    /// `manifests` is empty for a generator.
    pub fn read_legacy(config: &[u8], manifests: &[u8], diagnostics: &mut Diagnostics) -> Option<Self> {
        let config = pipeline::fleets_in("the plugin's config", config, diagnostics).into_iter().next()?;
        let listed = yaml::parse_file(STANDARD_INPUT, manifests, Dialect::Kustomize, diagnostics)?;
        let fleets = fleets(&config, &listed, false);
        Some(Self {
            items: listed.into_iter().map(|node| Item { node, text: None }).collect(),
            fleets,
            is_package: false,
        })
    }

    /// A package loses any file that is not returned, the fleet's own too. kustomize would print a fleet or, worse,
    /// let it swallow a patch.
    pub fn passed_on(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| self.is_package || !api::is_fleet(&item.node))
    }
}

/// A tag or a repeated key in an item that is only passed on is not ours to judge.
fn parse(text: &str, diagnostics: &mut Diagnostics) -> Option<Vec<Document>> {
    let mut found = Diagnostics::default();
    let documents = yaml::parse(&Source::named(STANDARD_INPUT), text, Dialect::Kustomize, &mut found);
    let items = documents.iter().flatten().next().map_or(Node::ABSENT, |document| &document.root["items"]);
    let is_passed_on = |finding: &Diagnostic| match finding.origin.path().0.get(1) {
        Some(Step::Index(index)) if finding.origin.is_within(&items.origin) => {
            items.items().get(*index).is_some_and(|item| !api::is_fleet(item))
        }
        _ => false,
    };
    diagnostics.extend(found.into_iter().filter(|finding| !is_passed_on(finding)));
    documents
}

fn check_other_config(config: &Node, diagnostics: &mut Diagnostics) {
    if config["kind"].text() != "ConfigMap" {
        let help = "write `kind: RunnerFleet`; or pass a ConfigMap or no config, to render the fleets among the items";
        diagnostics.push(kind::NO_FLEET.at(&config.origin, "the function's config is not a RunnerFleet", help));
    }
    for (key, value) in config["data"].entries() {
        diagnostics.push(kind::UNKNOWN_FIELD.at(
            &value.origin,
            format!("unknown field `{key}`"),
            "remove it: a ConfigMap as config sets nothing",
        ));
    }
}

fn fleets(config: &Node, items: &[Node], is_package: bool) -> Vec<Node> {
    // kustomize may have renamed or patched the config's copy among the resources.
    let is_config = |item: &Node| ObjectId::of(item) == ObjectId::of(config) || item["spec"] == config["spec"];
    let listed: Vec<_> = items.iter().filter(|item| api::is_fleet(item)).collect();
    // The item is then the config as earlier steps left it and, in a package, knows its file.
    let config = Some(config).filter(|config| api::is_fleet(config) && !listed.iter().any(|item| is_config(item)));
    let with_own_paths = |fleet: &Node| {
        let file = package::path_of(fleet).filter(|_| is_package).map(str::to_owned);
        let name = file.unwrap_or_else(|| format!("{}/{}", api::KIND, fleet["metadata"]["name"].text()));
        fleet.moved_to(Origin::named(name))
    };
    config.into_iter().chain(listed).map(with_own_paths).collect()
}
