//! Which sets a run waits for once it has applied everything.

use std::collections::BTreeSet;

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::ObjectId;

use super::options::Options;
use super::versions::Serving;
use crate::desired::Desired;
use crate::readiness::Aim;
use crate::snapshot::Snapshot;
use crate::step::Journal;

/// The sets to wait for. With `--wait` they are the changed ones, or all of them if none has changed. Without it they
/// are only those that ARC would leave without a listener.
pub fn awaited(
    desired: &Desired,
    options: &Options,
    journal: &Journal,
    snapshot: &Snapshot,
) -> (BTreeSet<ObjectId>, Aim) {
    let mut sets: BTreeSet<_> = journal.updated().into_iter().filter(|id| id.is(arc::SET)).cloned().collect();
    if !options.waits {
        let serving = Serving::after(desired, snapshot);
        let existed: BTreeSet<_> = journal.made.iter().filter_map(|(step, _)| Some(&step.object()?.id)).collect();
        sets.retain(|id| {
            existed.contains(id) && serving.pod(&id.namespace).is_some_and(|pod| pod.updates_eventually())
        });
        return (sets, Aim::ListenerToCome);
    } else if sets.is_empty() {
        sets.extend(desired.sets().map(|set| set.id.clone()));
    }
    (sets, Aim::Runners)
}
