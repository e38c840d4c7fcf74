//! Which layer a value was written in.

use std::collections::HashMap;
use std::fmt;

use smol_str::SmolStr;

use super::scope::ScopeKind;
use crate::diagnostic::{Origin, Path};
use crate::view::{FleetFields, SetFields};
use crate::yaml::Node;

/// One of the things that are merged into a fleet's `spec`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Fleet,
    Environment(SmolStr),
    Team(SmolStr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Section {
    /// Its labels and annotations reach runners too.
    Spec,
    Controller,
    Defaults,
    Overrides,
    /// A team's `defaults` or `overrides`, by that field.
    ForTeam(SmolStr, &'static str),
    Profile(SmolStr),
    Scope(ScopeKind, SmolStr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayerId {
    pub part: Part,
    pub section: Section,
    /// For an entry of the section's `runners`.
    pub runner: Option<SmolStr>,
    /// For one of the layer's `containerDefaults`, which lie beneath its containers: the path to it.
    container_defaults: &'static [&'static str],
}

impl Section {
    /// The layers of Settings in `spec`, other than runners.
    pub fn layers_of(spec: FleetFields<'_>) -> impl Iterator<Item = (Self, &Node)> {
        let profiles = spec.profiles().entries().map(|(name, layer)| (Self::Profile(name.clone()), layer));
        let scopes = ScopeKind::ALL.into_iter().flat_map(|kind| {
            spec.0[kind.field()].entries().map(move |(key, layer)| (Self::Scope(kind, key.clone()), layer))
        });
        let teams = spec.teams().entries().flat_map(|(name, terms)| {
            ["defaults", "overrides"].map(|field| (Self::ForTeam(name.clone(), field), &terms[field]))
        });
        [(Self::Defaults, spec.defaults().0), (Self::Overrides, spec.overrides())]
            .into_iter()
            .chain(teams)
            .chain(profiles)
            .chain(scopes)
    }
}

/// `repositories.acme/web.runners.small`.
impl fmt::Display for LayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut keys = match (&self.part, &self.section) {
            (Part::Fleet, Section::Spec) => vec!["spec"],
            (Part::Fleet, _) => Vec::new(),
            (Part::Environment(name), _) => vec!["environments", name],
            (Part::Team(name), _) => vec!["teams", name],
        };
        match &self.section {
            Section::Spec => {}
            Section::Controller => keys.push("controller"),
            Section::Defaults => keys.push("defaults"),
            Section::Overrides => keys.push("overrides"),
            Section::ForTeam(name, field) => keys.extend(["teams", name, field]),
            Section::Profile(name) => keys.extend(["profiles", name]),
            Section::Scope(kind, key) => keys.extend([kind.field(), key]),
        }
        keys.extend(self.runner.iter().flat_map(|key| ["runners", key]));
        Path::of(keys.into_iter().chain(self.container_defaults.iter().copied())).fmt(f)
    }
}

/// Finds a value's layer by its origin.
pub struct LayerIndex(HashMap<Origin, LayerId>);

impl LayerIndex {
    pub fn new(parts: &[(Part, Node)]) -> Self {
        const CONTAINER_DEFAULTS: [&[&str]; 4] =
            [&[], &["containerDefaults"], &["listener", "containerDefaults"], &["job", "containerDefaults"]];
        let mut index = HashMap::new();
        for (part, spec) in parts {
            let others = [(Section::Spec, spec), (Section::Controller, FleetFields(spec).controller().0)];
            for (section, layer) in Section::layers_of(FleetFields(spec)).chain(others) {
                let runners = SetFields(layer).runners().entries().map(|(key, runner)| (Some(key), runner));
                for (runner, layer) in runners.chain([(None, layer)]) {
                    for path in CONTAINER_DEFAULTS {
                        let (part, section, runner) = (part.clone(), section.clone(), runner.cloned());
                        let id = LayerId { part, section, runner, container_defaults: path };
                        index.insert(layer.dig(path).origin.clone(), id);
                    }
                }
            }
        }
        Self(index)
    }

    /// The innermost layer around `origin`.
    pub fn of(&self, origin: &Origin) -> Option<&LayerId> {
        origin.outwards().find_map(|around| self.0.get(around))
    }
}
