//! Sets that have adopted one scale set at GitHub, as two overlays of one fleet do.

use indexmap::IndexMap;
use runner_fleet_core::arc;

use super::{Finding, Problem};
use crate::desired::Desired;
use crate::snapshot::{Lives, Snapshot};

/// `sets` should reach past the fleet's namespaces, since the other set is usually elsewhere.
pub(crate) fn check(sets: &Snapshot, desired: Option<&Desired>) -> Vec<Finding> {
    let mut adopters: IndexMap<_, Vec<_>> = IndexMap::new();
    for set in sets.sets().living() {
        adopters.entry(set.scale_set()).or_default().push(set);
    }
    let mut findings = Vec::new();
    for sets in adopters.values().filter(|sets| sets.len() > 1) {
        let names: Vec<_> = sets.iter().map(|set| format!("{}/{}", set.id.namespace, set.id.name)).collect();
        for set in sets.iter().filter(|set| desired.is_none_or(|desired| desired.objects.contains_key(&set.id))) {
            let cause = format!(
                "{} have one scale set at GitHub: only one of them gets jobs, and deleting one deletes it for all",
                names.join(" and ")
            );
            let cure = format!(
                "give all but one another `runsOn` than `{}`, or another `runnerGroup`",
                arc::runs_on(set.tree())
            );
            findings.push(Problem::RunsOnClash.at(&set.id, cause, cure));
        }
    }
    super::finding::one_for_each_cause(findings)
}
