//! Flux's `${NAME}`, `${NAME:=default}` and `${NAME:-default}`. What cannot be known stays a placeholder.

use std::collections::HashMap;

use super::graph::User;
use super::workspace::Workspace;
use crate::yaml::{self, Dialect, Node, Value};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// `document` with the `postBuild` variables of `user`, if that has any.
pub(super) fn applied(workspace: &Workspace, user: &User<'_>, document: &Node) -> Node {
    let post_build = &user.settings["postBuild"];
    let opts_out = |field: &str| document["metadata"][field][OPT_OUT].text() == "disabled";
    if !post_build.is_map() || opts_out("labels") || opts_out("annotations") {
        return document.clone();
    }
    let stored = post_build["substituteFrom"].items().iter().map(|source| match source["kind"].text() {
        "ConfigMap" => workspace.object(source, user.document, user.file).map(|stored| &stored["data"]),
        _ => None,
    });
    let stored: Vec<_> = stored.collect();
    // A later source wins over an earlier one, so the sources after the last missing one are certain.
    let certain = stored.rsplit(Option::is_none).next().unwrap_or_default().iter().flatten().copied();
    let variables = certain.chain([&post_build["substitute"]]).flat_map(Node::entries);
    let variables = variables.filter_map(|(name, value)| Some((name.as_str(), value.to_text()?.to_string()))).collect();
    Substitution { variables, is_complete: stored.iter().all(Option::is_some) }.apply(document)
}

struct Substitution<'a> {
    variables: HashMap<&'a str, String>,
    /// Whether a variable that is not here is not set.
    is_complete: bool,
}

impl Substitution<'_> {
    fn apply(&self, node: &Node) -> Node {
        let value = match &node.value {
            Value::Map(map) => {
                Node::from(yaml::Map::from_iter(
                    map.entries().iter().map(|(key, child)| (key.clone(), self.apply(child))),
                ))
                .value
            }
            Value::List(items) => items.iter().map(|item| self.apply(item)).collect::<Node>().value,
            // Flux substitutes in the text that kustomize printed, where such a value has no quotes.
            Value::Text(text) if text.contains("${") => match yaml::resolve(&self.text(text), Dialect::Helm) {
                Value::Null => Value::Text("".into()),
                value => value,
            },
            other => other.clone(),
        };
        Node::new(value, &node.origin)
    }

    /// `expression` is `NAME`, `NAME:=default` or `NAME:-default`.
    fn value_of<'a>(&'a self, expression: &'a str) -> Option<&'a str> {
        let value = |name| self.variables.get(name).map(String::as_str);
        match expression.split_once(":=").or(expression.split_once(":-")) {
            Some((name, default)) => match value(name) {
                Some("") => Some(default),
                known => known.or(self.is_complete.then_some(default)),
            },
            None => value(expression),
        }
    }

    fn text(&self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if filled.ends_with('$') {
                // `$${NAME}` is Flux's way to write `${NAME}`.
                filled.extend(["{", part]);
            } else if let Some((inner, rest)) = part.split_once('}')
                && let Some(value) = self.value_of(inner)
            {
                filled.extend([value, rest]);
            } else {
                filled.extend(["${", part]);
            }
        }
        filled
    }
}
