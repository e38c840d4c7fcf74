//! The part of a cluster that `status`, `restart` and `doctor` are about: all of it, or one fleet's.

use runner_fleet_core::arc;
use smol_str::SmolStr;

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::inventory::Inventories;
use super::ownership::{self, Ownership};
use super::snapshot::Snapshot;
use super::survey::Survey;

/// The namespaces to read. An empty name stands for the whole cluster.
pub fn namespaces(desired: Option<&Desired>) -> Vec<SmolStr> {
    desired.map_or_else(|| vec![SmolStr::default()], Desired::namespaces_with_controller)
}

/// Refuses to take another environment's sets for the fleet's. `survey` must have the sets already.
pub fn require_environment(survey: &Survey<'_>, desired: Option<&Desired>) -> Result<(), Error> {
    let Some(desired) = desired else { return Ok(()) };
    // A set that an earlier release applied has its environment only in the inventory. These commands need no right to
    // ConfigMaps, so a refusal is kept out of their snapshot.
    let inventories = match desired.identity().environment {
        Some(_) => ownership::read_inventories(&mut survey.empty_copy(), desired)?,
        None => Inventories::default(),
    };
    Ownership::of(desired, &survey.snapshot, &inventories)
        .sets_of_another_environment()
        .map_or(Ok(()), |error| Err(error.into()))
}

/// For a command that goes by labels, and reads no inventory.
pub fn by_labels<'a>(desired: &'a Desired, snapshot: &'a Snapshot) -> Ownership<'a> {
    Ownership::of(desired, snapshot, Inventories::NONE)
}

/// With a fleet, the sets of other namespaces too, as far as they may be listed. Without one, a survey has them all.
pub fn sets_around(cluster: &Cluster<'_>, desired: Option<&Desired>) -> Result<Option<Snapshot>, Error> {
    let Some(desired) = desired else { return Ok(None) };
    let mut survey = Survey::new(cluster);
    survey.list_widely(arc::SET, &desired.namespaces())?;
    Ok(Some(survey.snapshot))
}
