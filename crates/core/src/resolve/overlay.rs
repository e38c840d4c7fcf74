//! Merges an environment into a fleet's `spec`. Nothing is resolved yet, so nulls,
//! `extends` and `unset` are carried along.

use std::collections::{HashMap, HashSet};

use smol_str::SmolStr;

use super::layer::unset_path;
use super::merge::mixed_objects;
use super::scope::{Scope, ScopeKind};
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::schema::{self, Policy, Shape};
use crate::view::SetFields;
use crate::yaml::{Map, Node};

/// The runner entries that an overlay was the first to write, without `enabled: true`.
pub(super) type Unconfirmed = HashSet<Origin>;

pub(super) struct Overlay<'a> {
    pub unconfirmed: &'a mut Unconfirmed,
    pub diagnostics: &'a mut Diagnostics,
}

impl Overlay<'_> {
    pub fn merge(&mut self, shape: &Shape, lower: &mut Node, higher: &Node) {
        if higher.is_null() {
            if lower.is_null() {
                *lower = higher.clone();
            } else if !lower.is_empty() {
                self.null_over_value(&higher.origin);
            }
            return;
        }
        if !higher.is_map() || shape.policy() == Policy::Replace || shape.replaces(lower, higher) {
            return schema::merge(shape, lower, higher);
        }
        if !lower.is_map() {
            *lower = Node::from(Map::default()).at(&higher.origin);
        }
        if shape.is_settings() {
            self.prepare_layer(shape, lower, SetFields(higher));
        }
        let Some(entries) = lower.map_mut() else { return };
        for (key, value) in higher.entries() {
            let entry = entries.slot(key.clone());
            if shape.is_settings() && matches!(key.as_str(), "extends" | "unset") {
                *entry =
                    entry.items().iter().chain(value.items()).collect::<Node>().without_repeats().at(&value.origin);
            } else {
                self.merge(shape.at(key), entry, value);
            }
        }
        // As reading does: only what was written as a list has an order of its own.
        if !matches!(shape, Shape::Keyed(_))
            || entries.entries().iter().all(|(_, entry)| entry.origin.parent_map().is_some())
        {
            entries.sort_keys();
        }
    }

    fn prepare_layer(&mut self, shape: &Shape, lower: &mut Node, higher: SetFields<'_>) {
        // A bad path is reported when the merged layer is read.
        for path in higher.unset().items().iter().filter_map(|path| unset_path(shape, path).ok()) {
            lower.remove(&path.keys());
        }
        self.diagnostics.extend(mixed_objects(lower, higher.0));
        let new = higher.runners().entries().filter(|(key, _)| !SetFields(lower).runners().has(key));
        let unconfirmed = new.filter(|(_, runner)| !SetFields(runner).enabled().is_true());
        self.unconfirmed.extend(unconfirmed.map(|(_, runner)| runner.origin.clone()));
    }

    fn null_over_value(&mut self, origin: &Origin) {
        let message = "null does not remove a value of the fleet's: kustomize patches drop nulls unseen";
        self.diagnostics.push(kind::NULL_VALUE.at(origin, message, "name its path in `unset`, or delete this line"));
    }
}

/// The key under which `spec` has each scope, so that another spelling of one does not become a second scope.
pub(super) struct Spellings(HashMap<(ScopeKind, String), SmolStr>);

impl Spellings {
    pub fn of(spec: &Node) -> Self {
        let mut spellings = Self(HashMap::new());
        for kind in ScopeKind::ALL {
            for (key, _) in spec[kind.field()].entries() {
                spellings.key(kind, key);
            }
        }
        spellings
    }

    /// The first spelling that was seen of the scope `written`.
    pub fn key(&mut self, kind: ScopeKind, written: &SmolStr) -> SmolStr {
        let identity = Scope::parse(written).map_or_else(|| written.to_string(), |scope| scope.identity());
        self.0.entry((kind, identity)).or_insert_with(|| written.clone()).clone()
    }
}
