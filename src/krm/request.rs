//! What a host asks for.

use std::collections::BTreeMap;

use super::bookkeeping::{PACKAGE_PATH, path_of};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, Source, SourceKind, kind};
use crate::input::files::STANDARD_INPUT;
use crate::kubernetes::ObjectId;
use crate::pipeline::Selection;
use crate::yaml::{self, Node};
use crate::{api, input};

pub(super) struct Item {
    pub node: Node,
    /// As the host wrote it, where that can be passed on.
    pub text: Option<String>,
}

pub(super) struct Request {
    items: Vec<Item>,
    /// What the pipeline takes of the config and the items, each once.
    pub fleets: Vec<Node>,
    pub selection: Selection,
    /// Whether the output replaces a folder of files, as under kpt, rather than going to a stream.
    pub is_package: bool,
}

impl Request {
    pub fn read(bytes: &[u8], diagnostics: &mut Diagnostics) -> Option<Self> {
        let text = diagnostics.ok(yaml::decode(STANDARD_INPUT, bytes))?;
        let documents = input::parse(&Source::named(STANDARD_INPUT), &text, diagnostics)?;
        let is_list = |root: &Node| {
            root["kind"].text() == input::RESOURCE_LIST && (root["items"].is_list() || root["items"].is_null())
        };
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
        if !config.is_empty() && !api::has_our_api_group(config) {
            check_other_config(config, diagnostics);
        }
        // kustomize gives generated items a path too, but only kustomize gives them its own id.
        let is_kustomize =
            listed.items().iter().any(|item| item["metadata"]["annotations"].has("kustomize.config.k8s.io/id"));
        let is_package = !is_kustomize && listed.items().iter().chain([config]).any(|item| path_of(item).is_some());
        let texts = yaml::verbatim_items(&text, document, listed);
        let items = listed.items().iter().zip(texts).map(|(node, text)| Item { node: node.clone(), text }).collect();
        if is_package {
            check_team_files(listed.items(), diagnostics);
        }
        let selection = Selection { environment: config["data"]["environment"].to_text().map(Into::into), today: None };
        Some(Self { items, fleets: fleets(config, listed.items(), is_package), selection, is_package })
    }

    /// `manifests` is empty for a generator.
    pub fn read_legacy(config: &[u8], manifests: &[u8], diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        let config = input::fleets_in("the plugin's config", config, diagnostics)
            .into_iter()
            .find(api::has_our_api_group)
            .unwrap_or_default();
        let text = diagnostics.require(yaml::decode(STANDARD_INPUT, manifests))?;
        let documents = input::parse(&Source::named(STANDARD_INPUT), &text, diagnostics).unwrap_or_default();
        let listed: Vec<_> = documents.into_iter().map(|document| document.root).collect();
        let flow = if listed.is_empty() { yaml::Flow::of("") } else { yaml::Flow::of(&text) };
        if config.is_null() {
            diagnostics.all_clear()?;
        }
        let fleets = fleets(&config, &listed, false);
        Ok(Self {
            items: listed
                .into_iter()
                .map(|node| Item { text: flow.text_of(&node).map(|text| format!("---\n{text}\n")), node })
                .collect(),
            fleets,
            selection: Selection::default(),
            is_package: false,
        })
    }

    /// A package loses any file that is not returned, the fleet's own too. kustomize would print a fleet or, worse,
    /// let it swallow a patch.
    pub fn passed_on(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| self.is_package || !api::has_our_api_group(&item.node))
    }
}

fn check_other_config(config: &Node, diagnostics: &mut Diagnostics) {
    if config["kind"].text() != "ConfigMap" {
        let help = "write `kind: RunnerFleet`; or pass a ConfigMap or no config, to render the fleets among the items";
        diagnostics.push(kind::NO_FLEET.at(&config.origin, "the function's config is not a RunnerFleet", help));
    }
    for (key, value) in config["data"].entries().filter(|(key, _)| *key != "environment") {
        diagnostics.push(kind::UNKNOWN_FIELD.at(
            &value.origin,
            format!("unknown field `{key}`"),
            "remove it: a ConfigMap as config sets only `environment`",
        ));
    }
}

fn check_team_files(items: &[Node], diagnostics: &mut Diagnostics) {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, item) in items.iter().filter_map(|item| Some((path_of(item)?, item))) {
        files.entry((item["metadata"]["annotations"][PACKAGE_PATH].text(), path)).or_default().push(item);
    }
    for ((_, path), documents) in files {
        let in_file = |error| Diagnostic { origin: Origin::named(path), ..error };
        diagnostics.extend(input::strays_in_team_file(&documents).map(in_file));
    }
}

fn fleets(config: &Node, items: &[Node], is_package: bool) -> Vec<Node> {
    // kustomize may have renamed or patched the config's copy among the resources.
    let is_config = |item: &Node| {
        ObjectId::of(item) == ObjectId::of(config) || !api::is_team(item) && item["spec"] == config["spec"]
    };
    let listed: Vec<_> = items.iter().filter(|item| input::is_for_pipeline(item)).collect();
    // The item is then the config as earlier steps left it and, in a package, knows its file.
    let config = Some(config).filter(|config| {
        api::has_our_api_group(config) && !listed.iter().any(|item| api::has_our_api_group(item) && is_config(item))
    });
    let with_own_paths = |fleet: &Node| {
        let (kind, name) = (fleet["kind"].text(), fleet["metadata"]["name"].text());
        let source = match path_of(fleet) {
            Some(file) if is_package => Source::named(file),
            _ => Source::new(format!("{kind}/{name}"), SourceKind::Object(kind.to_owned(), name.to_owned())),
        };
        fleet.moved_to(Origin::root(&source, None))
    };
    config.into_iter().chain(listed).map(with_own_paths).collect()
}
