//! An installation of a GitHub App belongs to one owner, and GitHub refuses it for the repositories of any other.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use runner_fleet_core::arc::{APP_KEYS, TOKEN_KEY, credentials_of};
use runner_fleet_core::diagnostic::Diagnostic;
use runner_fleet_core::resolve::Scope;
use runner_fleet_core::view::SetSpec;
use runner_fleet_core::yaml::Node;

use super::Candidate;
use super::named::Surroundings;
use crate::wording::refusal;

pub(super) fn check(candidates: &[Candidate<'_>], surroundings: &Surroundings<'_>) -> Vec<Diagnostic> {
    let installation_of = |set: &Node| {
        let (secret, scope) = (credentials_of(set)?, Scope::parse(SetSpec::of(set).url().text())?);
        let data = Some(&surroundings.get(&secret)?["data"]).filter(|data| data[TOKEN_KEY].text().is_empty())?;
        let id = data[APP_KEYS[1]].decoded().filter(|id| !id.trim().is_empty())?;
        let owner = scope.key.split('/').next()?.to_lowercase();
        Some(((scope.server, id.trim().to_owned()), owner, secret))
    };
    let mut owners: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (installation, owner, _) in surroundings.coming.sets.iter().filter_map(|set| installation_of(set)) {
        owners.entry(installation).or_default().insert(owner);
    }
    let refuse = |candidate: &Candidate<'_>| {
        let (installation, _, secret) = installation_of(candidate.tree)?;
        let owners = owners.remove(&installation).filter(|owners| owners.len() > 1)?;
        let message = format!(
            "preflight: {secret} has one installation of an App, and sets of several owners use it: {}",
            owners.into_iter().join(", ")
        );
        Some(refusal(
            message,
            "install the App for each owner, and give each its own Secret; or add `--skip-preflight`",
        ))
    };
    candidates.iter().filter_map(refuse).collect()
}
