//! Where a team's values meet the platform's in one runner: what it may not undo, and what is undone for it.

use std::collections::HashSet;

use super::fleet::Fleet;
use super::layer::{Author, Authored, Layer};
use super::scope::GITHUB;
use super::stack::Stack;
use super::team::Tenant;
use crate::api::expression;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind};
use crate::kubernetes::{ENFORCED_LEVEL, Kind};
use crate::schema::{Policy, Schema, Shape};
use crate::view::SetFields;
use crate::yaml::Node;

/// What the fleet's layer for a repository may give a team's runner there. None of it opens anything to a job.
const OF_THE_REPOSITORY: [&[&str]; 16] = [
    &["containerDefaults", "resources"],
    &["containers", "*", "name"],
    &["containers", "*", "resources"],
    &["enabled"],
    &["githubServerTLS"],
    &["githubServerUrl"],
    &["listenerConfig"],
    &["listenerMetrics"],
    &["maxRunners"],
    &["minRunners"],
    &["name"],
    &["paused"],
    &["podSecurity"],
    &["proxy"],
    &["runsOn"],
    &["schedule"],
];
/// Without one of these a runner falls back on the place or the rights of the fleet's own runners.
const KEPT: [&[&str]; 6] = [
    &["githubServerUrl"],
    &["job", "serviceAccountName"],
    &["keyVault"],
    &["namespace"],
    &["podSecurity"],
    &["serviceAccountName"],
];

pub struct Precedence<'a> {
    pub fleet: &'a Fleet,
    /// Of `spec.environments`.
    pub environments: &'a Origin,
    pub stack: &'a Stack,
    pub team: &'a Tenant,
    /// The runner's layers, merged and not yet filled in.
    pub tree: &'a Node,
}

/// A team has the last word on a field.
struct LastWord<'a> {
    origin: &'a Origin,
    /// Null if it unsets the field.
    value: &'a Node,
    /// The platform's, which it takes the place of.
    beneath: &'a Node,
}

impl<'a> Precedence<'a> {
    pub fn check(&self, diagnostics: &mut Diagnostics) {
        self.warn_of_overridden(diagnostics);
        if !self.is_false(SetFields(self.tree).enabled()) {
            self.refuse_borrowed(diagnostics);
            self.refuse_removals(diagnostics);
            diagnostics.extend(self.other_server());
        }
        let team = &self.team.name;
        let allow = |field| format!("or the fleet's owners can add `{field}` to `spec.teams.{team}.allow.settings`");
        if let Some(word) =
            self.last_word("enabled").filter(|word| self.is_false(word.beneath) && !self.is_false(word.value))
        {
            let message = format!("the team `{team}` may not switch on a runner that the fleet has switched off");
            let help = format!("remove this: it is off at {}; {}", word.beneath.origin, allow("enabled"));
            diagnostics.push(kind::TEAM_ALLOWANCE.at(word.origin, message, help));
        }
        let follows = |value| self.follows_environment(value, &mut HashSet::new());
        if let Some(word) = self.last_word("runsOn").filter(|word| follows(word.beneath) && !follows(word.value)) {
            let message = "this name is the same in each environment, so that they would share one scale set";
            let help = format!(
                "keep the variable that {} has, or put `<< fleet.environment >>` in it; {}",
                word.beneath.origin,
                allow("runsOn")
            );
            diagnostics.push(kind::TEAM_ALLOWANCE.at(word.origin, message, help));
        }
    }

    /// `None` if the fleet names `field` among what the team is allowed, and so leaves it to the team.
    fn last_word(&self, field: &str) -> Option<LastWord<'a>> {
        if self.team.allowance.leaves(field) {
            return None;
        }
        let (mut beneath, mut word) = (Node::ABSENT, None);
        for layer in &self.stack.layers {
            let value = &layer.values[field];
            match if value.is_null() { layer.unsetting_of(&[field]) } else { Some(&value.origin) } {
                Some(origin) if layer.is_teams() => word = Some(LastWord { origin, value, beneath }),
                Some(_) => (beneath, word) = (value, None),
                None => {}
            }
        }
        word
    }

    /// The fleet may have written its layer for a repository with only its own runners in mind.
    fn refuse_borrowed(&self, diagnostics: &mut Diagnostics) {
        let (layers, team) = (&self.stack.layers, &self.team.name);
        for (position, layer) in layers.iter().enumerate().filter(|(_, layer)| layer.author == Author::Repository) {
            each_value(&layer.values, &mut Vec::new(), &mut |path, value| {
                let matches = |listed: &&[&str]| {
                    listed.len() <= path.len()
                        && listed.iter().zip(path).all(|(listed, key)| listed == key || *listed == "*")
                };
                let replaces = |higher: &Authored| {
                    higher.unsetting_of(path).is_some() || higher.values.dig(path).is_present() && !adds_up(path)
                };
                if !OF_THE_REPOSITORY.iter().any(matches)
                    && self.tree.dig(path).is_present()
                    && !layers.iter().skip(position + 1).any(replaces)
                {
                    let field = Path::of(path.iter().copied());
                    let message =
                        format!("the runners of the team `{team}` in this repository would get this `{field}`");
                    let help = format!(
                        "the fleet's owners can move it to the fleet's own runners there, or to `spec.teams.{team}.defaults`. \
                            An environment may set it where the team's `repositories` name this one with no wildcard"
                    );
                    diagnostics.push(kind::TEAM_ALLOWANCE.at(&value.origin, message, help));
                }
            });
        }
    }

    /// A team may replace what it is allowed to, and may not leave its runner without.
    fn refuse_removals(&self, diagnostics: &mut Diagnostics) {
        let layers = &self.stack.layers;
        let objects = layers.iter().flat_map(|layer| layer.fields().objects().entries());
        let namespaces = objects.filter(|(_, object)| Kind::of(object) == Kind::NAMESPACE);
        let levels = namespaces.map(|(key, _)| vec!["objects", key, "metadata", "labels", ENFORCED_LEVEL]);
        for path in KEPT.into_iter().map(<[_]>::to_vec).chain(levels).filter(|path| self.tree.dig(path).is_null()) {
            let Some(last) = layers.iter().rposition(|layer| layer.values.dig(&path).is_present()) else { continue };
            let removal =
                layers.iter().skip(last + 1).find_map(|layer| Some((layer.author, layer.unsetting_of(&path)?)));
            if let Some((Author::Team, origin)) = removal {
                let message = format!("the team `{}` may not remove `{}`", self.team.name, Path::of(path));
                let help = format!(
                    "keep it, or write another value if the team may; this reaches the runner at {}",
                    self.stack.origin
                );
                diagnostics.push(kind::TEAM_ALLOWANCE.at(origin, message, help));
            }
        }
    }

    /// ARC would send the credentials to the runner's server, so that has to be the one that they are for.
    fn other_server(&self) -> Option<Diagnostic> {
        let (layers, scope) = (&self.stack.layers, &self.stack.scope);
        let server_in = |tree: &Node| {
            Some(self.filled(&Shape::Text, SetFields(tree).server_url()).as_str()?.trim_end_matches('/').to_owned())
        };
        let server = scope.server.clone().or_else(|| server_in(self.tree)).unwrap_or_else(|| GITHUB.to_owned());
        let secret_at = layers.iter().rposition(|layer| layer.fields().secret().is_present())?;
        let stated_at = layers
            .iter()
            .take(secret_at + 1)
            .rposition(|layer| !layer.is_teams() && layer.fields().server_url().is_present());
        let stating = stated_at.and_then(|position| layers.get(position));
        let brought = stating.filter(|layer| matches!(layer.author, Author::Team | Author::Repository));
        let secrets_server =
            brought.and_then(|layer| server_in(&layer.values)).unwrap_or_else(|| self.team.server.clone());
        // The terms may name a repository on another server, and give the team a Secret for that.
        let has_own_secret = stated_at.is_none_or(|at| at < secret_at && layers[secret_at].author != Author::Fleet);
        let is_meant = has_own_secret && self.team.allowance.has_repository(&scope.url(&server));
        (!server.eq_ignore_ascii_case(&secrets_server) && !is_meant).then(|| {
            let message = format!("this runner is on {server}, and its `githubConfigSecret` is for {secrets_server}");
            let help = format!("write the repository without a server; or the fleet's owners can give the team a Secret for that one in `spec.teams.{}.defaults`", self.team.name);
            kind::TEAM_ALLOWANCE.at(&self.stack.origin, message, help)
        })
    }

    /// Null if it cannot be filled in, which is reported if it is the final value.
    fn filled(&self, shape: &Shape, value: &Node) -> Node {
        let (mut filling, mut unreported) = (self.fleet.filling(), Diagnostics::default());
        filling.of(self.tree, Some(self.stack.subject()), &mut unreported).filled(shape, value).unwrap_or_default()
    }

    fn is_false(&self, flag: &Node) -> bool {
        self.filled(&Shape::Flag, flag).is_false()
    }

    fn follows_environment(&self, value: &'a Node, seen: &mut HashSet<&'a str>) -> bool {
        const MOST_VARIABLES: usize = 128;
        value.origin.is_within(self.environments)
            || expression::names_in(value.text()).any(|name| match name.strip_prefix("vars.") {
                _ if seen.len() >= MOST_VARIABLES || !seen.insert(name) => false,
                Some(variable) => self.follows_environment(&SetFields(self.tree).vars()[variable], seen),
                None if name == "runner.name" => self.follows_environment(SetFields(self.tree).name(), seen),
                None if name == "runner.namespace" => self.follows_environment(SetFields(self.tree).namespace(), seen),
                None => name == "fleet.environment",
            })
    }

    /// An environment's `overrides` are passed over, since the team's value still counts in the others.
    fn warn_of_overridden(&self, diagnostics: &mut Diagnostics) {
        let (layers, team) = (&self.stack.layers, &self.team.name);
        for overrides in layers.get(self.stack.team_overrides.clone()).unwrap_or_default() {
            for layer in layers.iter().take(self.stack.team_overrides.start).filter(|layer| layer.is_teams()) {
                each_value(&layer.values, &mut Vec::new(), &mut |path, value| {
                    let undoing = undoing(overrides, path, value);
                    if let Some(undoing) = undoing.filter(|origin| !origin.is_within(self.environments)) {
                        let message = format!("this has no effect: the `overrides` of the team `{team}` undo it");
                        let help = format!("remove it, or ask the fleet's owners to change {undoing}");
                        diagnostics.push(kind::TEAM_OVERRIDDEN.at(&value.origin, message, help));
                    }
                });
            }
        }
    }
}

/// Where `overrides` remove the `value` at `path`, or give it another.
fn undoing<'a>(overrides: &'a Layer, path: &[&str], value: &Node) -> Option<&'a Origin> {
    let higher = overrides.values.dig(path);
    if higher.is_null() {
        overrides.unsetting_of(path)
    } else {
        (higher != value && !adds_up(path)).then_some(&higher.origin)
    }
}

fn adds_up(path: &[&str]) -> bool {
    Schema::get().settings.dig(path).policy() == Policy::Add
}

fn each_value<'a>(node: &'a Node, path: &mut Vec<&'a str>, visit: &mut impl FnMut(&[&str], &Node)) {
    if !node.is_map() {
        return visit(path, node);
    }
    for (key, child) in node.entries() {
        path.push(key);
        each_value(child, path, visit);
        path.pop();
    }
}
