//! The values of variables that are credentials, so that no text built from one is ever shown.

use std::collections::{BTreeSet, HashSet};

use smol_str::SmolStr;

use crate::api::credential::is_credential;
use crate::api::expression;
use crate::diagnostic::MASK;
use crate::kubernetes::Kind;
use crate::view::SetFields;
use crate::yaml::Node;

/// A shorter value stands in much that has nothing to do with it, so it is found by its origin alone.
const SHORTEST: usize = 4;

#[derive(Clone, Default)]
pub struct Hidden {
    names: HashSet<SmolStr>,
    values: HashSet<SmolStr>,
    lengths: BTreeSet<usize>,
}

impl Hidden {
    /// Adds those of one runner: what sounds or looks like a credential, what feeds a Secret, and all that went into
    /// either. The two trees are its layers before and after they were filled in.
    pub(super) fn add_runner(&mut self, unfilled: SetFields<'_>, filled: SetFields<'_>) {
        let text_of = |name: &str| filled.vars()[name].to_text().unwrap_or_default();
        let mut left: Vec<_> =
            filled.vars().keys().filter(|name| is_credential(name, &text_of(name).as_str().into())).collect();
        for (key, _) in filled.objects().entries().filter(|(_, object)| Kind::of(object) == Kind::SECRET) {
            let data = ["data", "stringData"].into_iter().flat_map(|field| unfilled.objects()[key][field].values());
            left.extend(data.flat_map(|value| expression::variables_in(value.text())));
        }
        let mut seen = HashSet::new();
        while let Some(name) = left.pop() {
            if seen.insert(name) {
                self.names.insert(name.into());
                self.add_value(text_of(name));
                left.extend(expression::variables_in(unfilled.vars()[name].text()));
            }
        }
    }

    fn add_value(&mut self, value: SmolStr) {
        if value.len() >= SHORTEST {
            self.lengths.insert(value.len());
            self.values.insert(value);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        for value in &other.values {
            self.add_value(value.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn masked_text(&self, text: &str) -> String {
        let (mut masked, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let is_value = |length: &&usize| rest.get(..**length).is_some_and(|start| self.values.contains(start));
            let length = self.lengths.range(..=rest.len()).rev().find(is_value);
            masked += if length.is_some() { MASK } else { &rest[..first.len_utf8()] };
            rest = &rest[length.copied().unwrap_or(first.len_utf8())..];
        }
        masked
    }

    pub fn masked(&self, tree: &Node) -> Node {
        let shown = match tree.to_text() {
            _ if self.is_empty() => return tree.clone(),
            None if tree.is_map() => tree.mapped(|_, child| self.masked(child)),
            None if tree.is_list() => tree.items().iter().map(|item| self.masked(item)).collect(),
            None => tree.clone(),
            Some(text) => match self.masked_text(&text) {
                masked if masked != text => masked.into(),
                _ if self.has_gone_into(tree) => MASK.into(),
                _ => tree.clone(),
            },
        };
        shown.at(&tree.origin)
    }

    fn has_gone_into(&self, value: &Node) -> bool {
        value
            .origin
            .variables()
            .iter()
            .chain([&value.origin])
            .any(|origin| matches!(origin.path().keys()[..], [.., "vars", name] if self.names.contains(name)))
    }
}
