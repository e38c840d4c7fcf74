//! Which repositories the teams name, and who else names each.

use std::collections::HashMap;
use std::rc::Rc;

use smol_str::SmolStr;

use super::tenant::Tenant;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use crate::resolve::scope::Scope;
use crate::yaml::Node;

/// What one team wrote for one repository.
pub struct Claim {
    pub team: Rc<Tenant>,
    pub key: SmolStr,
    pub written: Node,
}

/// A repository that a team names.
#[derive(Default)]
pub struct Claimed {
    /// Its key in `spec.repositories`, if the fleet or the environment names it too.
    pub key_in_spec: Option<SmolStr>,
    /// What the fleet wrote for it, without the environment.
    pub fleets_own: Node,
    pub claims: Vec<Claim>,
}

/// The repositories of the fleet and of the teams so far, by each way to name them.
pub struct Claims {
    pub repositories: Vec<Claimed>,
    positions: HashMap<String, usize>,
}

/// A key without a server is on `home`, and also names the repository of another such key.
fn identities(key: &str, home: &str) -> Vec<String> {
    match Scope::parse(key) {
        Some(scope) => {
            let url = scope.url(scope.server.as_deref().unwrap_or(home)).to_lowercase();
            let bare = scope.server.is_none().then(|| scope.key.to_lowercase());
            bare.into_iter().chain([url]).collect()
        }
        None => vec![key.to_owned()],
    }
}

impl Claims {
    /// `merged` is `spec.repositories` with the environment, and `base` without. `home` is the fleet's GitHub server.
    pub fn new(merged: &Node, base: &Node, home: &str) -> Self {
        let (mut repositories, mut positions) = (Vec::new(), HashMap::new());
        for (key, layer) in merged.entries() {
            for identity in identities(key, layer["githubServerUrl"].as_str().unwrap_or(home)) {
                positions.entry(identity).or_insert(repositories.len());
            }
            repositories.push(Claimed {
                key_in_spec: Some(key.clone()),
                fleets_own: base[key].clone(),
                claims: Vec::new(),
            });
        }
        Self { repositories, positions }
    }

    pub fn add(&mut self, claim: Claim, diagnostics: &mut Diagnostics) {
        let identities = identities(&claim.key, &claim.team.server);
        let known = identities.iter().find_map(|identity| self.positions.get(identity).copied());
        let position = known.unwrap_or(self.repositories.len());
        if known.is_none() {
            self.repositories.push(Claimed::default());
            self.positions.extend(identities.into_iter().map(|identity| (identity, position)));
        }
        if let Some(repository) = self.repositories.get_mut(position) {
            diagnostics.extend(repository.respelling(&claim));
            repository.claims.push(claim);
        }
    }
}

impl Claimed {
    /// The first claim, unless the fleet names the repository.
    pub fn first(&self) -> Option<&Claim> {
        self.claims.first().filter(|_| self.fleets_own.is_null())
    }

    /// The team that names it, if neither the fleet nor another team does.
    pub fn sole_team(&self) -> Option<&Rc<Tenant>> {
        self.first().filter(|_| self.claims.len() == 1).map(|claim| &claim.team)
    }

    /// The error for a runner that no team lists, where two teams name a repository and the fleet does not.
    pub fn contest(&self) -> Option<Diagnostic> {
        if !(self.first().is_some() && self.claims.len() > 1) {
            return None;
        }
        let Claim { key, written, .. } = self.claims.last()?;
        let message = format!("two teams use `{key}`, so the runners that `defaults` list there are neither's");
        let help = format!("leave it to one team, or have the fleet name it: `spec.repositories.{key}: {{}}`");
        Some(kind::TEAM_FILE.at(&written.origin, message, help))
    }

    /// The first spelling is in every runner's URL, and nothing tells which team came first.
    fn respelling(&self, new: &Claim) -> Option<Diagnostic> {
        let origin = &new.written.origin;
        // A team's claims are added together.
        if let Some(earlier) = self.claims.last().filter(|earlier| earlier.team.name == new.team.name) {
            let help = format!("merge it into {}", earlier.written.origin);
            return Some(kind::DUPLICATE_KEY.at(origin, format!("this file has `{}` twice", new.key), help));
        }
        let first = self.first().filter(|first| first.key != new.key)?;
        let help = format!(
            "spell it alike here and at {}; the runners of whoever changes it get a new URL, and roll",
            first.written.origin
        );
        Some(kind::TEAM_FILE.at(origin, format!("another team writes this repository as `{}`", first.key), help))
    }
}

pub fn declared_twice(key: &str, origin: &Origin, other: &Origin) -> Diagnostic {
    let help = format!("give it another key; the other is at {other}");
    kind::TEAM_FILE.at(origin, format!("the runner `{key}` is declared twice in this repository"), help)
}
