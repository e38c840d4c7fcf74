//! What one team may write.

use std::collections::HashMap;

use glob::{MatchOptions, Pattern};
use smol_str::SmolStr;

use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind, one_of};
use crate::resolve::layer::unset_path;
use crate::resolve::scope::Scope;
use crate::schema::{Schema, Shape};
use crate::view::{SetFields, TeamTerms};
use crate::yaml::Node;

const ALWAYS_ALLOWED: [&str; 4] = ["enabled", "runsOn", "minRunners", "maxRunners"];
/// In `allow.settings`: any path may be unset.
const ANY_UNSET: &str = "unset";
/// More than a server's name, an owner's and a repository's come to.
const LONGEST_NAME: usize = 512;
/// In a message.
const MOST_LISTED: usize = 30;

pub struct Allowance {
    team: SmolStr,
    terms: Node,
    /// Of URLs, by the text before the first wildcard, so that a long list need not be tried for each repository.
    repositories: HashMap<String, Vec<Pattern>>,
    settings: Vec<Path>,
}

impl Allowance {
    /// `terms` is the team's entry in the fleet. A repository there with no server is on `server`.
    pub fn new(team: &str, terms: &Node, server: &str, diagnostics: &mut Diagnostics) -> Self {
        let mut repositories: HashMap<_, Vec<_>> = HashMap::new();
        for glob in
            TeamTerms(terms).repositories().items().iter().filter_map(|glob| diagnostics.ok(pattern(glob, server)))
        {
            let start = glob.as_str().split(['*', '?', '[']).next().unwrap_or_default();
            repositories.entry(start.to_owned()).or_default().push(glob);
        }
        let listed = TeamTerms(terms).allow().settings().items().iter().filter(|path| path.text() != ANY_UNSET);
        let listed = listed.filter_map(|path| diagnostics.ok(unset_path(&Schema::get().settings, path)));
        let settings = ALWAYS_ALLOWED.map(|field| Path::of([field])).into_iter().chain(listed).collect();
        Self { team: team.into(), terms: terms.clone(), repositories, settings }
    }

    /// Whether the terms have `defaults` or `overrides`.
    pub fn has_layers(&self) -> bool {
        TeamTerms(&self.terms).defaults().is_present() || TeamTerms(&self.terms).overrides().is_present()
    }

    /// Whether `allow.settings` has just this `field`, and so leaves it to the team.
    pub fn leaves(&self, field: &str) -> bool {
        TeamTerms(&self.terms).allow().settings().items().contains(&field.into())
    }

    /// Whether the terms name the repository `key` with no wildcard.
    pub fn lists(&self, key: &str, server: &str) -> bool {
        url_of(key, server)
            .is_some_and(|url| self.repositories.get(&url).into_iter().flatten().any(|glob| glob.as_str() == url))
    }

    pub fn has_repository(&self, url: &str) -> bool {
        let (url, options) =
            (url.to_lowercase(), MatchOptions { require_literal_separator: true, ..MatchOptions::new() });
        let starts = (0..=url.len().min(LONGEST_NAME)).filter_map(|length| self.repositories.get(url.get(..length)?));
        starts.flatten().any(|glob| glob.matches_with(&url, options))
    }

    /// `scope` is what the team wrote under the repository `key`.
    pub fn check(&self, key: &str, scope: &Node, server: &str, diagnostics: &mut Diagnostics) {
        // A key that is no repository gets its own error.
        if url_of(key, server).is_some_and(|url| !self.has_repository(&url)) {
            let allowed = TeamTerms(&self.terms).repositories().items().iter().map(|glob| glob.text().to_owned());
            let mut refusal =
                self.refusal(&scope.origin, &format!("use the repository `{key}`"), "repositories", allowed);
            if key.contains("://") {
                refusal.message.add_help(format!("\nthe team's GitHub server is {server}"));
            }
            diagnostics.push(refusal);
        }
        for layer in SetFields(scope).runners().values().chain([scope]) {
            self.check_layer(SetFields(layer), diagnostics);
        }
    }

    fn check_layer(&self, layer: SetFields<'_>, diagnostics: &mut Diagnostics) {
        let (shape, allow) = (&Schema::get().settings, TeamTerms(&self.terms).allow().0);
        for profile in layer.extends().items().iter().filter(|name| !allow["profiles"].items().contains(name)) {
            let allowed = allow["profiles"].items().iter().map(|name| name.text().to_owned());
            let deed = format!("extend `{}`", profile.text());
            diagnostics.push(self.refusal(&profile.origin, &deed, "allow.profiles", allowed));
        }
        let may_unset_any = allow["settings"].items().contains(&ANY_UNSET.into());
        for written in layer.unset().items() {
            let is_allowed =
                |path: &Path| self.allows(&path.keys()) || may_unset_any && !path.keys().starts_with(&["runners"]);
            if let Some(path) = unset_path(shape, written).ok().filter(|path| !is_allowed(path)) {
                diagnostics.push(self.refused_setting(&written.origin, "unset", &path));
            }
        }
        for (key, value) in
            layer.0.entries().filter(|(key, _)| !matches!(key.as_str(), "runners" | "extends" | "unset"))
        {
            self.check_value(shape.at(key), value, &mut vec![key], diagnostics);
        }
    }

    fn check_value<'n>(&self, shape: &Shape, node: &'n Node, path: &mut Vec<&'n str>, diagnostics: &mut Diagnostics) {
        if self.allows(path) {
            return;
        }
        if !node.is_map() || !self.settings.iter().any(|allowed| allowed.keys().starts_with(path)) {
            return diagnostics.push(self.refused_setting(&node.origin, "set", &Path::of(path.iter().copied())));
        }
        for (key, child) in node.entries() {
            let inner = shape.at(key);
            path.push(key);
            if let (Shape::Keyed(keyed), true) = (shape, child.is_map()) {
                let mut entry = child.clone();
                entry.remove(&[&keyed.key]);
                self.check_value(inner, &entry, &mut path.clone(), diagnostics);
            } else {
                self.check_value(inner, child, path, diagnostics);
            }
            path.pop();
        }
    }

    fn allows(&self, path: &[&str]) -> bool {
        self.settings.iter().any(|allowed| path.starts_with(&allowed.keys()))
    }

    fn refused_setting(&self, origin: &Origin, verb: &str, path: &Path) -> Diagnostic {
        self.refusal(origin, &format!("{verb} `{path}`"), "allow.settings", self.settings.iter().map(Path::to_string))
    }

    fn refusal(&self, origin: &Origin, deed: &str, field: &str, allowed: impl Iterator<Item = String>) -> Diagnostic {
        let allowed = match one_of(allowed.take(MOST_LISTED).collect::<Vec<_>>().iter().map(String::as_str)) {
            none if none.is_empty() => "it is allowed none".to_owned(),
            names => format!("it may use {names}"),
        };
        let help = format!("{allowed}; the fleet's owners can add to `spec.teams.{}.{field}`", self.team);
        kind::TEAM_ALLOWANCE.at(origin, format!("the team `{}` may not {deed}", self.team), help)
    }
}

fn url_of(key: &str, server: &str) -> Option<String> {
    Scope::parse(key).map(|scope| scope.url(scope.server.as_deref().unwrap_or(server)).to_lowercase())
}

fn pattern(glob: &Node, server: &str) -> Result<Pattern, Diagnostic> {
    let invalid = || {
        kind::INVALID_VALUE.at(&glob.origin, "this matches no repository", "write `acme/web`, `acme/web-*` or `acme/*`")
    };
    let text = glob.text();
    let url = if text.contains("://") { text.to_owned() } else { format!("{}/{text}", Pattern::escape(server)) };
    if text.contains('/') { Pattern::new(&url.to_lowercase()).map_err(|_| invalid()) } else { Err(invalid()) }
}
