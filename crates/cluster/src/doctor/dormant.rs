//! Sets to which the controller gives no listener, and never will by itself.

use runner_fleet_core::arc::Feature;
use serde_json::json;

use super::{Context, Finding, Problem};
use crate::live::{EphemeralSet, Runner, Set};
use crate::snapshot::{Lives, RunnerState};
use crate::step::Step;

pub(super) const OUTDATED_CAUSE: &str = "GitHub no longer accepts this version of the runner";
pub(super) const OUTDATED_CURE: &str = "set a newer `containers.runner.image`, and apply";

/// The finding for a set whose phase is Outdated. It stays so until its spec changes, which a floating image tag never
/// does.
pub(super) fn outdated(context: &Context<'_>, set: Set<'_>, ephemeral_sets: &[EphemeralSet<'_>]) -> Finding {
    let finding = |cure: String| {
        let cause = format!("{OUTDATED_CAUSE}, so the controller has taken the set out of service");
        Problem::OutdatedRunner.at(&set.id, cause, cure)
    };
    let version = context.matching_controller(&set).and_then(|controller| controller.version());
    if version.is_none_or(|version| version.has(Feature::OneEphemeralSet)) {
        return finding(OUTDATED_CURE.to_owned());
    }
    let cure = format!("{OUTDATED_CURE}; or, if its tag now stands for a newer one, `doctor --fix` revives the set");
    // An outdated ephemeral set would put the set back at once.
    if !ephemeral_sets.is_empty() || !context.snapshot.sees(runner_fleet_core::arc::EPHEMERAL_SET, &set.id.namespace) {
        return finding(format!("{cure}, once its old runners have gone"));
    }
    let revival = Step::Patch(set.live.clone(), json!({"status": {"phase": "Pending"}}), "revived".to_owned());
    finding(cure).repaired_by(revival)
}

/// The finding for a set without a listener under `updateStrategy: eventual`. It gets one only when it has no runner.
pub(super) fn withheld(
    context: &Context<'_>,
    set: Set<'_>,
    ephemeral_sets: &[EphemeralSet<'_>],
    runners: &[Runner<'_>],
) -> Option<Finding> {
    if runners.is_empty() || !context.matching_controller(&set)?.pod().updates_eventually() {
        return None;
    }
    let newest = ephemeral_sets.iter().copied().living().max_by_key(|ephemeral| ephemeral.created())?;
    let finding = |cause: &str, cure: &str| {
        let cause = format!("with `updateStrategy: eventual` it gets no listener while it has a runner, and {cause}");
        Problem::ListenerWithheld.at(&set.id, cause, cure)
    };
    if newest.spec.replicas > 0 {
        let patch = json!({"spec": {"replicas": 0, "patchID": 0}});
        let step = Step::Patch(newest.live.clone(), patch, "asked for no idle runner".to_owned());
        let cure = "`doctor --fix` removes the idle runners, and the listener then comes; running jobs finish first";
        return Some(finding("its idle runners stay for ever", cure).repaired_by(step));
    }
    let has_job = runners.iter().any(|runner| context.snapshot.state_of(*runner) == RunnerState::Busy);
    has_job
        .then(|| finding("jobs are running", "wait for those, or remove `updateStrategy` from the controller's flags"))
}
