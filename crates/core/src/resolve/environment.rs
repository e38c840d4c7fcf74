//! A fleet's environments: choosing one, and merging it into `spec`.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use smol_str::SmolStr;

use super::layer::unset_path;
use super::overlay::{Overlay, Spellings};
use super::scope::{Scope, ScopeKind};
use crate::diagnostic::{Diagnostic, Origin, kind, one_of, suggest};
use crate::schema::Schema;
use crate::view::{EnvironmentFields, FleetFields, SetFields};
use crate::yaml::{Map, Node};

const MAX_DEPTH: usize = 128;
/// In a message.
const MAX_LISTED: usize = 20;

/// `spec.environments`, as read.
pub(super) struct Environments(pub Node);

/// The `spec` of each team's file, by the team's name.
pub(super) type TeamSpecs = BTreeMap<SmolStr, Node>;

/// The environments that make up one, lowest first.
pub(super) type Chain<'a> = IndexMap<&'a str, &'a Node>;

impl Environments {
    /// Those that can be chosen.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter(|name| self.has(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|environment| !EnvironmentFields(environment).is_abstract().is_true())
    }

    /// `chosen` is null if nothing chooses one.
    pub fn chain<'a>(&'a self, chosen: &'a Node) -> Result<Chain<'a>, Diagnostic> {
        let mut chain = Chain::new();
        let listed = || match one_of(self.names().take(MAX_LISTED)) {
            names if names.is_empty() => "declare one that is not abstract in `spec.environments`".to_owned(),
            names => format!("choose {names}"),
        };
        let (message, help) = match chosen.as_str() {
            None if self.0.is_empty() => return Ok(chain),
            Some(name) if self.has(name) => return self.descend(chosen, &mut Vec::new(), &mut chain).map(|()| chain),
            None => (
                "the fleet has environments, and none is chosen".to_owned(),
                format!("{}, with `--env`, or with `spec.environment`, which an overlay can patch", listed()),
            ),
            Some(name) if self.0.has(name) => (format!("the environment `{name}` is abstract"), listed()),
            Some(name) => (format!("there is no environment `{name}`"), suggest(name, self.names(), &listed())),
        };
        Err(kind::INVALID_ENVIRONMENT.at(chosen.origin.or(&self.0.origin), message, help))
    }

    /// Finds cycles and unknown names in environments that are not chosen, too.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let mut done = Chain::new();
        self.0
            .values()
            .flat_map(|environment| EnvironmentFields(environment).extends().items())
            .try_for_each(|name| self.descend(name, &mut Vec::new(), &mut done))
    }

    fn descend<'a>(
        &'a self,
        named: &'a Node,
        trail: &mut Vec<&'a str>,
        chain: &mut Chain<'a>,
    ) -> Result<(), Diagnostic> {
        let name = named.text();
        let invalid = |message: String, help: &str| Err(kind::INVALID_ENVIRONMENT.at(&named.origin, message, help));
        let Some(environment) = self.0.get(name) else {
            let help = suggest(name, self.0.keys(), "an environment extends others; profiles go in `defaults.extends`");
            return invalid(format!("there is no environment `{name}`"), &help);
        };
        if trail.contains(&name) {
            let message = format!("environments extend each other: {} -> {name}", trail.join(" -> "));
            return invalid(message, "remove one of these links");
        }
        if trail.len() >= MAX_DEPTH {
            let message = format!("environments extend each other past the depth limit of {MAX_DEPTH}");
            return Err(kind::LIMIT.at(&named.origin, message, "shorten the chain"));
        }
        if !chain.contains_key(name) {
            trail.push(name);
            for extended in EnvironmentFields(environment).extends().items() {
                self.descend(extended, trail, chain)?;
            }
            trail.pop();
            chain.insert(name, environment);
        }
        Ok(())
    }
}

/// What an environment unsets goes from the `teams` too. What it sets lies above their layers.
pub(super) fn merge(chain: &Chain<'_>, spec: &mut Node, teams: &mut TeamSpecs, overlay: &mut Overlay<'_>) {
    let (shape, before) = (&Schema::get().spec, spec.clone());
    let mut spellings = None;
    for environment in chain.values().filter(|environment| environment.is_present()) {
        let spellings = spellings.get_or_insert_with(|| Spellings::of(spec));
        for written in EnvironmentFields(environment).unset().items() {
            let Some(path) = overlay.diagnostics.ok(unset_path(shape, written)) else { continue };
            let is_in = |part: &Node| part.dig(&path.keys()).is_present();
            let of_teams =
                teams.values_mut().map(|team| team.remove(&path.keys())).filter(|removed| removed.is_present());
            let is_teams = of_teams.count() > 0;
            if spec.remove(&path.keys()).is_null()
                && !is_teams
                && !is_in(&before)
                && !chain.values().copied().any(is_in)
            {
                overlay.diagnostics.push(unused_unset(&written.origin));
            }
        }
        unset_in_teams(EnvironmentFields(environment).repositories(), teams);
        let mut part = (*environment).clone();
        for own in ["extends", "abstract", "unset"] {
            part.remove(&[own]);
        }
        for kind in ScopeKind::ALL.into_iter().filter(|kind| environment.has(kind.field())) {
            let mut scopes = Map::default();
            for (key, scope) in environment[kind.field()].entries() {
                let key = if spec[kind.field()].has(key) { key.clone() } else { spellings.key(kind, key) };
                if scopes.insert(key.clone(), scope.clone()).is_some() {
                    let message = format!("this environment has the scope `{key}` twice");
                    overlay.diagnostics.push(kind::DUPLICATE_KEY.at(&scope.origin, message, "merge the two"));
                }
            }
            part.set(&[kind.field()], Node::from(scopes).at(&environment[kind.field()].origin));
        }
        overlay.merge(shape, spec, &part);
    }
}

/// Takes the runners that an environment's `repositories` unset off the teams' lists.
fn unset_in_teams(repositories: &Node, teams: &mut TeamSpecs) {
    let name = |key: &str| Scope::parse(key).map(|scope| scope.key.to_lowercase());
    let unsetting = repositories.entries().filter(|(_, layer)| SetFields(layer).unset().is_present());
    let unsetting: HashMap<_, _> =
        unsetting.filter_map(|(key, layer)| Some((name(key)?, SetFields(layer).unset()))).collect();
    if !unsetting.is_empty() {
        for team in teams.values_mut() {
            for key in FleetFields(team).repositories().clone().keys() {
                let paths = name(key).and_then(|name| unsetting.get(&name)).into_iter().flat_map(|unset| unset.items());
                for path in paths.filter_map(|path| unset_path(&Schema::get().settings, path).ok()) {
                    team.remove(&[&["repositories", key], &path.keys()[..]].concat());
                }
            }
        }
    }
}

fn unused_unset(origin: &Origin) -> Diagnostic {
    let help =
        "check its spelling; for what a profile or the preset gives, write `unset` in a layer such as `overrides`";
    kind::UNUSED_UNSET.at(origin, "nothing is written at this path", help)
}
