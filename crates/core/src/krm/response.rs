//! The ResourceList that goes back to the host.

use super::request::Item;
use crate::api::API_VERSION;
use crate::diagnostic::{Diagnostic, Diagnostics, SourceKind, print};
use crate::documents::STANDARD_INPUT;
use crate::yaml::{self, Node, Style, node};

pub(super) enum Output<'a> {
    Item(&'a Item),
    /// An item that has been changed, whose keys keep their order.
    Document(Node),
    Object(Node),
}

impl Output<'_> {
    /// `write` appends a tree as an item of a list, or as a document.
    fn write(self, text: &mut String, write: fn(&mut String, &Node, Style)) {
        match self {
            Self::Item(Item { text: Some(verbatim), .. }) => *text += verbatim,
            Self::Item(Item { node, .. }) => write(text, node, Style::Ordered),
            Self::Document(node) => write(text, &node, Style::Ordered),
            Self::Object(manifest) => write(text, &manifest, Style::Manifest),
        }
    }
}

pub(super) fn write<'a>(items: impl IntoIterator<Item = Output<'a>>, diagnostics: &Diagnostics) -> String {
    let mut items = items.into_iter().peekable();
    let mut text = String::from("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n");
    text += if items.peek().is_none() { "items: []\n" } else { "items:\n" };
    for item in items {
        item.write(&mut text, yaml::write_item);
    }
    let results: Node = diagnostics.sorted().into_iter().map(result).collect();
    if !results.is_empty() {
        text += &yaml::to_yaml(&node!({"results": results}), Style::Ordered);
    }
    text
}

pub(super) fn write_legacy<'a>(items: impl Iterator<Item = Output<'a>>) -> String {
    let mut text = String::new();
    for item in items {
        item.write(&mut text, yaml::write_document);
    }
    text
}

fn result(diagnostic: &Diagnostic) -> Node {
    let (object, file) = match diagnostic.origin.source().map(|source| (&source.kind, &source.name)) {
        Some((SourceKind::Object(kind, name), _)) => {
            let version = if kind == "ConfigMap" { "v1" } else { API_VERSION };
            (Some(node!({"apiVersion": version, "kind": kind, "name": name})), None)
        }
        Some((SourceKind::File, name)) if name != STANDARD_INPUT => (None, Some(name)),
        _ => (None, None),
    };
    node!({
        "message": (format!("{}; {}", diagnostic.message.text(), diagnostic.message.help())),
        "severity": (diagnostic.severity.as_str()),
        "resourceRef": object,
        "field": (print::field(diagnostic).map(|path| node!({"path": path}))),
        "file": (file.map(|path| node!({"path": path}))),
        "tags": {"rule": (diagnostic.rule)},
    })
}
