//! What a host asks for.

use std::collections::BTreeMap;

use super::bookkeeping::{PACKAGE_PATH, package_of, path_of};
use super::history;
use crate::api::{self, Step, is_ours};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, Source, kind};
use crate::documents;
use crate::documents::STANDARD_INPUT;
use crate::view::Contents;
use crate::yaml::{self, Flow, Node, Style, node};

pub(super) struct Item {
    pub node: Node,
    /// As the host wrote it, where that can be passed on.
    pub text: Option<String>,
}

pub struct Request {
    pub(super) config: Node,
    pub(super) items: Vec<Item>,
    /// Whether the output replaces a folder of files, as under kpt, rather than going to a stream.
    pub(super) is_package: bool,
    /// Whether it came by kustomize's older convention: the config in a file, and plain manifests in and out.
    pub(super) is_legacy: bool,
}

impl Request {
    pub fn read(bytes: &[u8], diagnostics: &mut Diagnostics) -> Option<Self> {
        let text = diagnostics.ok(yaml::decode(STANDARD_INPUT, bytes))?;
        let documents = documents::parse(&Source::named(STANDARD_INPUT), &text, diagnostics)?;
        let is_list = |root: &Node| {
            root.kind().text() == documents::RESOURCE_LIST && (root["items"].is_list() || root["items"].is_null())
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
        // kustomize gives generated items a path too.
        let is_package = !listed.items().iter().any(history::is_from_kustomize)
            && listed.items().iter().chain([config]).any(|item| path_of(item).is_some());
        let texts = yaml::verbatim_items(&text, document, listed);
        let items = listed.items().iter().zip(texts).map(|(node, text)| Item { node: node.clone(), text }).collect();
        if is_package {
            check_team_files(listed.items(), diagnostics);
        }
        Some(Self { config: config.clone(), items, is_package, is_legacy: false })
    }

    /// `manifests` is empty for a generator.
    pub fn read_legacy(config: &[u8], manifests: &[u8], diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        const NAME: &str = "the plugin's config";
        let configs = documents::documents_in(NAME, config, diagnostics).unwrap_or_default();
        let text = diagnostics.require(yaml::decode(STANDARD_INPUT, manifests))?;
        let documents = documents::parse(&Source::named(STANDARD_INPUT), &text, diagnostics).unwrap_or_default();
        diagnostics.all_clear()?;
        let config = configs.iter().find(|config| api::has_our_api_group(config));
        let config = diagnostics.require(config.ok_or_else(|| documents::no_fleet(NAME, &configs)))?.clone();
        let flow = Flow::of(&text);
        let item = |node: Node| Item { text: flow.text_of(&node).map(|text| format!("---\n{text}\n")), node };
        let items = documents.into_iter().map(|document| item(document.root)).collect();
        Ok(Self { config, items, is_package: false, is_legacy: true })
    }

    /// As a ResourceList that [`Self::read`] takes. The first pass has none, since the last one sees all that it did.
    pub fn to_record(&self) -> Option<String> {
        let items: Node = self.items.iter().map(|item| &item.node).collect();
        let list = node!({"kind": (documents::RESOURCE_LIST), "items": items, "functionConfig": (&self.config)});
        (api::step_of(&self.config) != Some(Step::Prepare)).then(|| yaml::to_yaml(&list, Style::Ordered))
    }

    /// Whether `item` is the config, as earlier steps have left it.
    pub(super) fn is_config(&self, item: &Node) -> bool {
        let (config, annotations) = (&self.config, self.config.metadata().annotations());
        if config.is_empty() || *item.kind() != *config.kind() {
            return false;
        }
        let (item_id, config_id) = (history::original_id(item), history::original_id(config));
        if !self.is_package || path_of(config).is_none() {
            return item_id == config_id;
        }
        // A setter may have changed the item's namespace, while the config is read from its file.
        let is_in_package = !annotations.has(PACKAGE_PATH) || package_of(item) == package_of(config);
        is_in_package && path_of(item) == path_of(config) && item_id.name == config_id.name
    }
}

fn check_other_config(config: &Node, diagnostics: &mut Diagnostics) {
    if config.kind().text() != "ConfigMap" {
        let help = "write `kind: RunnerFleet`; or pass a ConfigMap or no config, to render the fleets among the items";
        diagnostics.push(kind::NO_FLEET.at(&config.origin, "the function's config is not a RunnerFleet", help));
    }
    for (key, value) in Contents(config).data().entries().filter(|(key, _)| *key != "environment") {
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
        files.entry((package_of(item), path)).or_default().push(item);
    }
    for ((_, path), documents) in files.into_iter().filter(|(_, items)| items.iter().copied().any(is_ours)) {
        let in_file = |error| Diagnostic { origin: Origin::named(path), ..error };
        diagnostics.extend(documents::strays_in_team_file(&documents).map(in_file));
    }
}
