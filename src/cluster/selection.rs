//! The part of a cluster that `status`, `restart` and `doctor` are about: all of it, or one fleet's.

use smol_str::SmolStr;

use super::api::{Cluster, Error};
use super::desired::Desired;
use super::ownership::{self, Intent, Ownership};
use super::snapshot::Snapshot;
use super::survey::Survey;
use super::wording::refusal;
use crate::arc;

/// The namespaces to read. An empty name stands for the whole cluster.
pub fn namespaces(desired: Option<&Desired>) -> Vec<SmolStr> {
    desired.map_or_else(|| vec![SmolStr::default()], Desired::namespaces_with_controller)
}

/// Refuses to take another environment's sets for the fleet's. `survey` must have the sets already.
pub fn require_environment(survey: &mut Survey<'_>, desired: Option<&Desired>) -> Result<(), Error> {
    let Some(desired) = desired.filter(|desired| desired.identity().environment.is_some()) else { return Ok(()) };
    // These commands need no right to ConfigMaps, so a refusal is kept out of their snapshot. The live sets then show
    // the environment.
    let mut inventories = ownership::read_inventories(&mut survey.empty_copy(), desired)?;
    inventories.infer_names(&survey.snapshot);
    inventories.unreadable.clear();
    match ownership::other_environment(&Ownership::of(desired, &survey.snapshot, &inventories, Intent::Find)?) {
        Some(message) => Err(Error::Refused(vec![refusal(message, "check `--context` and `--env`")])),
        None => Ok(()),
    }
}

/// With a fleet, the sets of other namespaces too, as far as they may be listed. Without one, a survey has them all.
pub fn sets_around(cluster: &Cluster<'_>, desired: Option<&Desired>) -> Result<Option<Snapshot>, Error> {
    let Some(desired) = desired else { return Ok(None) };
    let mut survey = Survey::new(cluster);
    survey.list_widely(arc::SET, &desired.namespaces())?;
    Ok(Some(survey.snapshot))
}
