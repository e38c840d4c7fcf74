//! Team files: joining them to the fleet, and whose each runner is.

mod allowance;

use std::collections::{BTreeMap, HashMap};

use smol_str::SmolStr;

use super::overlay::{Overlay, Spellings};
use super::scope::ScopeKind;
use super::stack::Stack;
use super::written::{header, required};
use crate::api;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind, suggest};
use crate::schema::{self, Schema};
use crate::yaml::{Node, node};
use allowance::Allowance;

/// The RunnerTeams of a run, as read, by name.
#[derive(Default)]
pub struct Teams {
    files: BTreeMap<SmolStr, Node>,
    /// By the address of each file's root.
    names: HashMap<usize, SmolStr>,
}

impl Teams {
    pub fn read<'a>(documents: impl Iterator<Item = &'a Node>, diagnostics: &mut Diagnostics) -> Self {
        let mut teams = Self::default();
        for written in documents {
            let Ok(team) = schema::read_document(&Schema::get().team, written, diagnostics) else { continue };
            // A file that was cut off would otherwise take all of the team's runners away.
            let help = "add `repositories`; a team with no runners writes `repositories: {}`";
            let _reported = required(written, &team, &["spec", "repositories"], help, diagnostics);
            let Ok(name) = header(written, &team, api::TEAM_KIND, diagnostics).map(SmolStr::from) else { continue };
            if let Some(first) = teams.files.get(&name) {
                let (message, help) =
                    (format!("the team `{name}` has two files"), format!("merge this into {}", first.origin));
                diagnostics.push(kind::TEAM_FILE.at(&team["metadata"]["name"].origin, message, help));
            } else {
                teams.names.extend(team.origin.address().map(|address| (address, name.clone())));
                teams.files.insert(name, team);
            }
        }
        teams
    }

    /// An error for each file whose team is not among the `declared`.
    pub fn undeclared<'a>(&'a self, declared: &'a [&Node]) -> impl Iterator<Item = Diagnostic> {
        self.files.iter().filter(|(name, _)| declared.iter().all(|teams| teams.get(name).is_none())).map(
            |(name, file)| {
                let otherwise =
                    format!("declare it in the fleet's `spec.teams.{name}`, and give the fleet with this file");
                let help = suggest(name, declared.iter().flat_map(|teams| teams.keys()), &otherwise);
                kind::TEAM_FILE.at(&file["metadata"]["name"].origin, format!("no fleet here has a team `{name}`"), help)
            },
        )
    }

    /// The `spec` of the team's file.
    pub(super) fn spec(&self, name: &str) -> Option<&Node> {
        self.files.get(name).map(|file| &file["spec"])
    }

    /// The team in whose file `origin` is.
    fn author(&self, origin: &Origin) -> Option<&SmolStr> {
        self.names.get(&origin.addresses().last()?)
    }

    /// Adds the repositories of each of the `declared` teams to `spec`, and checks them against its allowance.
    pub(super) fn join(&self, declared: &Node, spec: &mut Node, diagnostics: &mut Diagnostics) -> Joined<'_> {
        let mut joined = Joined { teams: self, scope_settings: HashMap::new() };
        let mut spellings = None;
        for (name, terms) in declared.entries() {
            let allowance = Allowance::new(name, terms, diagnostics);
            let Some(team) = self.spec(name) else {
                diagnostics.push(missing_file(name, &terms.origin));
                continue;
            };
            if !spec["repositories"].is_map() {
                spec.set(&["repositories"], node!({}));
            }
            for (written, scope) in team["repositories"].entries() {
                allowance.check(written, scope, diagnostics);
                let key = spellings.get_or_insert_with(|| Spellings::of(spec)).key(ScopeKind::Repository, written);
                let Some(scopes) = spec.get_mut("repositories").and_then(Node::map_mut) else { continue };
                let lower = scopes.entry(key).or_default();
                for (key, runner) in scope["runners"].entries().filter(|(key, _)| lower["runners"].has(key)) {
                    diagnostics.push(declared_twice(key, &runner.origin, &lower["runners"][key].origin));
                }
                Overlay { unconfirmed: &mut Default::default(), diagnostics }.merge(
                    &Schema::get().settings,
                    lower,
                    scope,
                );
                let setting = scope.entries().find(|(key, _)| *key != "runners");
                if let Some((address, (_, setting))) = lower.origin.address().zip(setting) {
                    joined.scope_settings.entry(address).or_default().push(setting.origin.clone());
                }
            }
        }
        joined
    }
}

pub(super) struct Joined<'a> {
    teams: &'a Teams,
    /// By a scope's address: a place at which each team sets something for all of it.
    scope_settings: HashMap<usize, Vec<Origin>>,
}

impl Joined<'_> {
    /// The team that declares the runner, or that brought its repository. No other may have a say in it.
    pub fn owner(&self, stack: &Stack, environments: &Origin, diagnostics: &mut Diagnostics) -> Option<SmolStr> {
        let author = |origin: &Origin| self.teams.author(origin);
        let own_entry = stack.entries.iter().find(|entry| author(entry).is_some());
        let owner = author(own_entry.unwrap_or(&stack.scope.origin));
        // In the fleet's own repository, what `defaults` or a profile lists is the fleet's runner.
        if let Some(own) = own_entry
            && author(&stack.scope.origin) != owner
        {
            let other = stack.entries.iter().find(|entry| author(entry) != owner && !entry.is_within(environments));
            diagnostics.extend(other.map(|other| declared_twice(&stack.key, own, other)));
        }
        let settings = stack.scope.origin.address().and_then(|address| self.scope_settings.get(&address));
        for setting in settings.into_iter().flatten().filter(|setting| author(setting) != owner) {
            let help = format!("move it into your own runners; `{}` is at {}", stack.key, stack.origin);
            diagnostics.push(kind::TEAM_ALLOWANCE.at(
                setting,
                "this would also reach runners that are not the team's",
                help,
            ));
        }
        owner.cloned()
    }
}

fn missing_file(name: &str, origin: &Origin) -> Diagnostic {
    let help = "give its RunnerTeam as a further path; under kustomize, list that in `resources` and the fleet in \
        `transformers`";
    kind::TEAM_FILE.at(origin, format!("the team `{name}` has no file here, and its runners would be pruned"), help)
}

fn declared_twice(key: &str, origin: &Origin, other: &Origin) -> Diagnostic {
    let help = format!("give it another key; the other is at {other}");
    kind::TEAM_FILE.at(origin, format!("the runner `{key}` is declared twice in this repository"), help)
}
