//! Joins the teams' repositories to the fleet's, and says whose each runner is.

use std::collections::HashMap;

use smol_str::SmolStr;

use super::Teams;
use super::allowance::Allowance;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use crate::resolve::overlay::{Overlay, Spellings};
use crate::resolve::scope::ScopeKind;
use crate::schema::Schema;
use crate::yaml::{Node, node};

/// Who wrote in each repository that a team uses, by its key in `spec`.
pub struct Joined<'a> {
    repositories: HashMap<SmolStr, Repository<'a>>,
    /// Of `spec.environments`.
    environments: &'a Origin,
}

struct Repository<'a> {
    /// What the fleet itself wrote for it, if anything.
    fleets_own: Node,
    /// What each team wrote for it, and under which spelling.
    parts: Vec<(&'a SmolStr, &'a Node)>,
}

impl<'a> Joined<'a> {
    /// Adds the repositories of each of the `declared` teams to `spec`, and checks them against its allowance.
    pub fn new(
        teams: &'a Teams,
        declared: &Node,
        environments: &'a Origin,
        spec: &mut Node,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut joined = Self { repositories: HashMap::new(), environments };
        let mut spellings = None;
        for (name, terms) in declared.entries() {
            let allowance = Allowance::new(name, terms, diagnostics);
            let Some(team) = teams.spec(name) else {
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
                let lower = scopes.entry(key.clone()).or_default();
                let first = || Repository { fleets_own: lower.clone(), parts: Vec::new() };
                joined.repositories.entry(key).or_insert_with(first).parts.push((written, scope));
                for (key, runner) in scope["runners"].entries().filter(|(key, _)| lower["runners"].has(key)) {
                    diagnostics.push(declared_twice(key, &runner.origin, &lower["runners"][key].origin));
                }
                let mut overlay = Overlay { unconfirmed: &mut Default::default(), diagnostics };
                overlay.merge(&Schema::get().settings, lower, scope);
            }
        }
        joined
    }

    /// The team that uses a repository which neither the fleet nor another team names.
    pub fn sole_team(&self, repository: &str) -> Option<&SmolStr> {
        self.repositories.get(repository).filter(|repository| repository.parts.len() == 1)?.bringer()
    }

    /// The team that declares the runner `key`, or that brought its repository. No other may have a say in it.
    ///
    /// `entries` are the places that list the runner, lowest first.
    pub fn owner(
        &self,
        repository: &str,
        key: &str,
        entries: &[Origin],
        diagnostics: &mut Diagnostics,
    ) -> Option<SmolStr> {
        let repository = self.repositories.get(repository)?;
        let bringer = repository.bringer();
        let own_entry = entries.iter().find(|entry| entry.team().is_some());
        let owner = own_entry.map_or(bringer, Origin::team);
        // In the fleet's own repository, what `defaults` or a profile lists is the fleet's runner.
        if let Some(own) = own_entry
            && bringer != owner
        {
            let other = entries.iter().find(|entry| entry.team() != owner && !entry.is_within(self.environments));
            diagnostics.extend(other.map(|other| declared_twice(key, own, other)));
        }
        for (_, part) in repository.parts.iter().filter(|(_, part)| part.origin.team() != owner) {
            let setting = part.entries().find(|(key, _)| *key != "runners");
            if let Some(((_, setting), runner)) = setting.zip(entries.last()) {
                let help = format!("move it into your own runners; `{key}` is at {runner}");
                let message = "this would also reach runners that are not the team's";
                diagnostics.push(kind::TEAM_ALLOWANCE.at(&setting.origin, message, help));
            }
        }
        owner.cloned()
    }
}

impl Repository<'_> {
    /// The first team to name it, unless the fleet does.
    fn bringer(&self) -> Option<&SmolStr> {
        self.parts.first().filter(|_| self.fleets_own.is_null()).and_then(|(_, part)| part.origin.team())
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
