//! Whether a change of ARC's minor version keeps the sets, as far as manifests tell.

use super::Side;
use crate::arc::{self, Feature, Version, key, rights};
use crate::yaml::Node;

const CRDS: &str = "Apply the new version's CRDs with it: `runner-fleet crds`.";
const OWN_COMMIT: &str = "If the controller's role in the cluster still lets it delete sets, as the chart's does, first apply \
    the fleet with its old `arcVersion`, in a commit of its own. `runner-fleet apply` sees to that by itself.";
const RETIRE: &str = "Afterwards run `runner-fleet doctor --fix`, which retires the old ephemeral sets. `runner-fleet apply` \
    does so by itself.";
const SECOND_APPLY: &str = "A controller that may delete sets deletes each of another version, whichever is applied first. \
    Each comes back with a second apply, once its running jobs have finished.";
const CUTS_JOBS: &str =
    "Delete such sets while the old controller still runs, and wait: the new one would cut their jobs off.";
const OURS_KEEPS: &str =
    "A controller that this runner-fleet installs may not delete sets. Under it they go on serving.";

pub(super) struct Upgrade {
    pub keeps_sets: bool,
    pub advice: Vec<&'static str>,
}

impl Upgrade {
    /// `None` unless a set or the controller changes its minor version.
    pub fn between(old: &Side, new: &Side) -> Option<Self> {
        let version = |manifest: &Node| Version::parse(manifest.metadata().label(key::VERSION));
        let versioned = new.objects.iter().filter(|(id, after)| id.is(arc::SET) || arc::is_controller(after));
        let mut pairs = versioned.filter_map(|(id, after)| version(old.objects.get(id)?).zip(version(after)));
        let (from, to) = pairs.find(|&(from, to)| !to.spares_those_of(from) || !from.spares_those_of(to))?;
        let may_delete = |side: &Side| {
            !side.objects.values().any(arc::is_controller) || side.objects.values().any(rights::lets_delete_sets)
        };
        let keeps_sets = !may_delete(old) && !may_delete(new) && !to.cannot_follow(from);
        let changes_ephemeral_sets = from.has(Feature::OneEphemeralSet) != to.has(Feature::OneEphemeralSet);
        let mut advice = if to.cannot_follow(from) {
            vec![CUTS_JOBS, "`runner-fleet apply --crds` does all of this in order."]
        } else if keeps_sets {
            vec!["The sets keep serving through this upgrade, in whatever order it is applied.", OWN_COMMIT]
        } else if may_delete(new) {
            vec![SECOND_APPLY, OURS_KEEPS]
        } else {
            vec![SECOND_APPLY, OWN_COMMIT]
        };
        if changes_ephemeral_sets && to > from {
            advice.push(if keeps_sets { RETIRE } else { CUTS_JOBS });
        }
        advice.push(CRDS);
        Some(Self { keeps_sets, advice })
    }
}
