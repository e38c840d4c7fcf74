//! The most runners that one fleet may have.

use super::scope::ScopeKind;
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::view::{FleetFields, SetFields, TeamTerms};

pub(super) const MAX_RUNNERS: usize = 20_000;

/// Refuses a `spec` that lists too many runners outright, before the work of reading it.
pub(super) fn check_listed_runners(spec: FleetFields<'_>) -> Result<(), Diagnostic> {
    let scopes = ScopeKind::ALL.into_iter().flat_map(|kind| spec.0[kind.field()].values());
    let listed: usize = scopes.map(|scope| SetFields(scope).runners().entries().len()).sum();
    let defaults = spec.teams().values().chain([spec.0]).map(|terms| TeamTerms(terms).defaults());
    let shared = spec.profiles().values().chain(defaults).map(|layer| SetFields(layer).runners().entries().len());
    if shared.chain([listed]).any(|count| count > MAX_RUNNERS) { Err(too_many_runners(&spec.0.origin)) } else { Ok(()) }
}

pub(super) fn too_many_runners(origin: &Origin) -> Diagnostic {
    kind::LIMIT.at(origin, "the fleet has more runners than the limit of 20,000", "split it into several fleets")
}
