//! What an older controller has made for a set, and the newer one never looks at.

use runner_fleet_core::arc::{self, Feature, Version, key};
use serde_json::json;

use super::live::Live;
use super::snapshot::Snapshot;
use super::step::Step;

/// Whether a controller of `version` has no use for this ephemeral set or listener, since it names its own otherwise.
pub fn is_outlived(live: &Live, version: Version) -> bool {
    if let Some(listener) = live.as_listener() {
        // An old listener holds the one session that GitHub allows a scale set. From 0.15 the controller removes it
        // itself.
        let has_old_name =
            Version::of_image(&listener.spec.image).is_some_and(|maker| !maker.has(Feature::ListenerNamedByGroup));
        let is_overlooked = version.has(Feature::ListenerNamedByGroup) && !version.has(Feature::OneEphemeralSet);
        return has_old_name && is_overlooked && !live.is_terminating();
    }
    live.id.is(arc::EPHEMERAL_SET)
        && version.has(Feature::OneEphemeralSet)
        && live.set().is_some_and(|set| set.name != live.id.name)
}

/// The next step toward removing an outlived object, if one can be made now. Running jobs finish. The caller makes sure
/// that no old controller still runs.
pub fn retirement(live: &Live, snapshot: &Snapshot) -> Option<Step> {
    let is_old = |finalizer: &str| finalizer == key::RUNNER_FINALIZER;
    match (live.is_terminating(), live.id.is(arc::EPHEMERAL_SET) && live.finalizers().any(is_old)) {
        // The new finalizer makes the controller drain it. It is added first, because an object that is being deleted
        // takes none.
        (false, true) => {
            let others =
                live.finalizers().filter(|finalizer| !is_old(finalizer) && *finalizer != key::EPHEMERAL_SET_FINALIZER);
            let finalizers: Vec<_> = others.chain([key::EPHEMERAL_SET_FINALIZER]).collect();
            Some(Step::patch_metadata(live, json!({"finalizers": finalizers}), "handed to the new controller"))
        }
        (false, false) => Some(Step::Delete(live.clone())),
        (true, true) if !may_have_jobs(live, snapshot) => {
            Some(Step::strip_finalizers(live, is_old, "the old finalizer removed"))
        }
        (true, _) => None,
    }
}

pub fn may_have_jobs(ephemeral_set: &Live, snapshot: &Snapshot) -> bool {
    let is_its = |runner: &Live| match runner.owner(arc::EPHEMERAL_SET) {
        Some(owner) => runner.id.namespace == ephemeral_set.id.namespace && owner == ephemeral_set.id.name,
        None => runner.set() == ephemeral_set.set(),
    };
    !snapshot.sees(arc::RUNNER, &ephemeral_set.id.namespace) || snapshot.busy_runners().any(|runner| is_its(&runner))
}
