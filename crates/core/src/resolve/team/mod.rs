//! Team files: reading them, matching their repositories with the fleet's, and holding each team to what it may do.

mod allowance;
mod claims;
mod tenant;

use std::collections::BTreeMap;

pub(super) use allowance::Allowance;
pub(super) use claims::{Claim, Claimed, Claims, declared_twice};
use smol_str::SmolStr;
pub(super) use tenant::Tenant;

use super::environment::TeamSpecs;
use super::written::{header, required};
use crate::api;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind, suggest};
use crate::schema::{self, Schema};
use crate::yaml::Node;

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
            diagnostics.extend(unread_parts(&team));
            if let Some(first) = teams.files.get(&name) {
                let (message, help) =
                    (format!("the team `{name}` has two files"), format!("merge this into {}", first.origin));
                diagnostics.push(kind::TEAM_FILE.at(&team.metadata().name().origin, message, help));
            } else {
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
                kind::TEAM_FILE.at(&file.metadata().name().origin, format!("no fleet here has a team `{name}`"), help)
            },
        )
    }

    pub(super) fn specs(&self) -> TeamSpecs {
        self.files.iter().map(|(name, file)| (name.clone(), file["spec"].clone())).collect()
    }
}

pub(super) fn missing_file(name: &str, origin: &Origin) -> Diagnostic {
    let help = "give its RunnerTeam as a further path; under kustomize, list that in `resources`, beside the fleet";
    kind::TEAM_FILE.at(origin, format!("the team `{name}` has no file here, and its runners would be pruned"), help)
}

/// What in a team's file would otherwise be passed over in silence.
fn unread_parts(team: &Node) -> impl Iterator<Item = Diagnostic> {
    // A host may have put these there itself; only a file has lines.
    let metadata = ["namespace", "labels"].into_iter().map(|field| (field, &team["metadata"][field]));
    let metadata = metadata.filter(|(_, value)| !value.is_empty() && value.origin.position().is_some());
    let metadata = metadata.map(|(field, value)| {
        let help = format!("remove it; a repository or a runner takes `{field}`, if the fleet allows that");
        kind::TEAM_METADATA.at(&value.origin, format!("a team's `metadata.{field}` does not reach its runners"), help)
    });
    let lists = team["spec"]["repositories"].values().filter_map(|scope| scope.get("runners"));
    metadata.chain(lists.filter(|runners| runners.is_null()).map(|runners| {
        let help = "is the file cut off? For no runners, write `runners: {}`";
        kind::NULL_VALUE.at(
            &runners.origin,
            "`runners` has no value, and the team's runners here would be pruned",
            help,
        )
    }))
}
