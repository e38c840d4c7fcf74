//! Team files: reading them, joining them to the fleet, and holding each team to what it may do.

mod allowance;
mod joined;
mod precedence;

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::written::{header, required};
use crate::api;
use crate::diagnostic::{Diagnostic, Diagnostics, kind, suggest};
use crate::schema::{self, Schema};
use crate::yaml::Node;
pub(super) use joined::Joined;
pub(super) use precedence::warn_of_overridden;

/// The RunnerTeams of a run, as read, by name.
#[derive(Default)]
pub struct Teams {
    files: BTreeMap<SmolStr, Node>,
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
                team.origin.assign_to_team(&name);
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
}
