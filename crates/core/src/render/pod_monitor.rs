//! The Prometheus Operator's PodMonitors, for the controller and for all its listeners.

use super::controller::{POD_COMPONENT, draft};
use super::object::Object;
use crate::arc::key;
use crate::kubernetes::Kind;
use crate::resolve::Fleet;
use crate::yaml::node;

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let (controller, settings) = (&fleet.controller, &fleet.spec.controller);
    if !(settings.install && settings.metrics.enabled && settings.metrics.pod_monitor) {
        return Vec::new();
    }
    let monitor = |suffix, part_of, component, path| {
        let spec = node!({
            "selector": {"matchLabels": {(key::PART_OF): part_of, (key::COMPONENT): component}},
            // A listener labels its metrics with its set's namespace, which the pod's own would overwrite.
            "podMetricsEndpoints": [{"port": "metrics", "path": path, "honorLabels": true}],
        });
        let draft = draft(fleet, &controller.namespace, &format!("{}{suffix}", controller.name));
        draft.finish(Kind::new("monitoring.coreos.com/v1", "PodMonitor"), node!({"spec": spec}))
    };
    vec![
        monitor("", key::CONTROLLER_PART, POD_COMPONENT, "/metrics"),
        monitor("-listeners", "gha-runner-scale-set", "runner-scale-set-listener", settings.metrics.endpoint()),
    ]
}
