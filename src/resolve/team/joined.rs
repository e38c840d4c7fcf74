//! Joins the teams' repositories to the fleet's, and says whose each runner is.

use std::collections::{HashMap, HashSet};

use smol_str::SmolStr;

use super::Teams;
use super::allowance::Allowance;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind};
use crate::resolve::overlay::{Overlay, Spellings};
use crate::resolve::scope::ScopeKind;
use crate::resolve::written::Written;
use crate::schema::Schema;
use crate::yaml::{Node, node};

/// Who wrote in each repository that a team uses, by its key in `spec`.
pub struct Joined<'a> {
    repositories: HashMap<SmolStr, Repository<'a>>,
    /// Of `spec.environments`.
    pub environments: &'a Origin,
}

struct Repository<'a> {
    /// What the fleet itself wrote for it, if anything.
    fleets_own: Node,
    /// What each team wrote for it, and under which spelling.
    parts: Vec<(&'a SmolStr, &'a Node)>,
    /// Whether a runner there may come out otherwise for one of these teams than for another.
    does_owner_matter: bool,
}

impl<'a> Joined<'a> {
    /// Adds the repositories of each of the `declared` teams to `spec`, and checks them against its allowance.
    pub fn new(
        teams: &'a Teams,
        declared: &Node,
        fleet: &'a Written,
        spec: &mut Node,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut joined = Self { repositories: HashMap::new(), environments: &fleet.environments.0.origin };
        let (mut spellings, uses_team_name) = (None, fleet.mentioned.contains("runner.team"));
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
                let lower = scopes.slot(key.clone());
                let first = || Repository { fleets_own: lower.clone(), parts: Vec::new(), does_owner_matter: false };
                let repository = joined.repositories.entry(key).or_insert_with(first);
                diagnostics.extend(repository.respelling(written, scope));
                repository.parts.push((written, scope));
                repository.does_owner_matter |= uses_team_name || terms.has("defaults") || terms.has("overrides");
                for (key, runner) in scope["runners"].entries().filter(|(key, _)| lower["runners"].has(key)) {
                    diagnostics.push(declared_twice(key, &runner.origin, &lower["runners"][key].origin));
                }
                let mut overlay = Overlay { unconfirmed: &mut Default::default(), diagnostics };
                overlay.merge(&Schema::get().settings, lower, scope);
            }
        }
        for repository in joined.repositories.values().filter(|repository| repository.sole_team().is_none()) {
            for (_, part) in &repository.parts {
                diagnostics.extend(unlisting(part, &spec["profiles"]).map(|written| {
                    let message = "this would remove runners from a repository that is not the team's alone";
                    kind::TEAM_ALLOWANCE.at(
                        &written.origin,
                        message,
                        "remove it; for a runner of your own, write `enabled: false`",
                    )
                }));
            }
        }
        joined
    }

    /// What the fleet itself wrote for a repository that a team uses too.
    pub fn fleets_own(&self, repository: &str) -> &Node {
        self.repositories.get(repository).map_or(Node::ABSENT, |repository| &repository.fleets_own)
    }

    /// The teams that share a repository which the fleet does not name, each with the error for a runner there that is
    /// nobody's.
    pub fn rivals(&self, repository: &str) -> impl Iterator<Item = (&SmolStr, Diagnostic)> {
        let contested = self.repositories.get(repository).filter(|repository| repository.is_contested());
        let parts = contested.into_iter().flat_map(|repository| &repository.parts);
        parts.filter_map(|(key, part)| Some((part.origin.team()?, contested_runners(key, &part.origin))))
    }

    /// The team that uses a repository which neither the fleet nor another team names.
    pub fn sole_team(&self, repository: &str) -> Option<&SmolStr> {
        self.repositories.get(repository)?.sole_team()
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
        let is_contested = own_entry.is_none() && repository.is_contested();
        if let Some((key, part)) = repository.parts.last().filter(|_| is_contested && repository.does_owner_matter) {
            diagnostics.push(contested_runners(key, &part.origin));
        }
        // In a repository that others use too, what `defaults` or a profile lists is not the team's to change.
        if let Some(own) = own_entry
            && repository.sole_team() != owner
        {
            let other = entries.iter().find(|entry| entry.team() != owner && !entry.is_within(self.environments));
            diagnostics.extend(other.map(|other| declared_twice(key, own, other)));
        }
        for (_, part) in repository.parts.iter().filter(|(_, part)| is_contested || part.origin.team() != owner) {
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

    fn sole_team(&self) -> Option<&SmolStr> {
        self.bringer().filter(|_| self.parts.len() == 1)
    }

    fn is_contested(&self) -> bool {
        self.fleets_own.is_null() && self.parts.len() > 1
    }

    /// The first spelling is in every runner's URL, and nothing tells which team came first.
    fn respelling(&self, written: &str, part: &Node) -> Option<Diagnostic> {
        let is_same_file = |other: &Node| other.origin.team() == part.origin.team();
        if let Some((_, first)) = self.parts.iter().find(|(_, other)| is_same_file(other)) {
            let help = format!("merge it into {}", first.origin);
            return Some(kind::DUPLICATE_KEY.at(&part.origin, format!("this file has `{written}` twice"), help));
        }
        let (spelling, first) =
            self.parts.first().filter(|(first, _)| *first != written && self.fleets_own.is_null())?;
        let help = format!(
            "spell it alike here and at {}; the runners of whoever changes it get a new URL, and roll",
            first.origin
        );
        Some(kind::TEAM_FILE.at(&part.origin, format!("another team writes this repository as `{spelling}`"), help))
    }
}

/// The `unset` by which `layer`, or a profile beneath it, takes a runner off the list or changes one there.
fn unlisting<'a>(layer: &'a Node, profiles: &'a Node) -> Option<&'a Node> {
    let is_of_runners =
        |path: &&Node| path.text().parse::<Path>().is_ok_and(|path| path.keys().starts_with(&["runners"]));
    let is_own = |path: &Node| {
        let path = path.text().parse::<Path>().unwrap_or_default();
        path.keys().get(1).is_some_and(|key| layer["runners"].has(key))
    };
    let unsets = |layer: &'a Node| layer["unset"].items().iter().filter(is_of_runners).find(|path| !is_own(path));
    let reaches = |first: &&Node| {
        let (mut seen, mut left) = (HashSet::new(), vec![first.text()]);
        while let Some(name) = left.pop() {
            if unsets(&profiles[name]).is_some() {
                return true;
            }
            left.extend(profiles[name]["extends"].items().iter().map(Node::text).filter(|name| seen.insert(*name)));
        }
        false
    };
    unsets(layer).or_else(|| layer["extends"].items().iter().find(reaches))
}

fn contested_runners(repository: &str, origin: &Origin) -> Diagnostic {
    let message = format!("two teams use `{repository}`, so the runners that `defaults` list there are neither's");
    let help = format!("leave it to one team, or have the fleet name it: `spec.repositories.{repository}: {{}}`");
    kind::TEAM_FILE.at(origin, message, help)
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
