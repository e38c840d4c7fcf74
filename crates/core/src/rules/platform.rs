//! What a rule on a set or a pod may know beyond those. A fleet states it, and manifests show some of it.

use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::api::CheckLevel;
use crate::arc::Version;
use crate::resolve::{Fleet, KubernetesVersion, Pod};
use crate::yaml::Node;

pub type Levels = BTreeMap<String, CheckLevel>;

pub struct Platform<'a> {
    pub version: Version,
    /// Where that is stated.
    pub stated_version: &'a Node,
    pub kubernetes: KubernetesVersion,
    pub today: Option<Date>,
    /// The controller's pod, if it is installed along with the set.
    pub controller: Option<&'a Pod>,
    pub controller_image: &'a str,
    /// The only namespace whose sets the controller serves; null if it serves all.
    pub watched_namespace: Node,
    pub has_metrics: bool,
    pub levels: &'a Levels,
    /// The same, with their origins.
    pub stated_levels: &'a Node,
}

impl<'a> Platform<'a> {
    pub fn of(fleet: &'a Fleet) -> Self {
        let written = fleet.written();
        Self {
            version: fleet.version,
            stated_version: written.arc_version(),
            kubernetes: fleet.kubernetes,
            today: fleet.today,
            controller: fleet.controller.pod.as_ref(),
            controller_image: &fleet.controller.image,
            watched_namespace: written.controller().flags().watch_single_namespace().clone(),
            has_metrics: fleet.spec.controller.metrics.enabled,
            levels: &fleet.spec.checks,
            stated_levels: written.checks(),
        }
    }
}
