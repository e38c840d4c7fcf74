//! How many runners a legacy object had, by itself or through its autoscaler.

use jiff::civil::Date;
use runner_fleet_core::yaml::{Node, node};

use super::fields::{Fields, count};
use super::schedule;
use crate::intake::Intake;

/// `minRunners`, `maxRunners` and `schedule`. `spec` is the object's own.
pub(super) fn settings(spec: &mut Fields, autoscaler: Option<&Node>, today: Date, intake: &mut Intake<'_>) -> Node {
    let or_one = |stated: Node| if stated.is_null() { 1_u32.into() } else { stated };
    let Some(autoscaler) = autoscaler else {
        let replicas = or_one(spec.take("replicas"));
        return node!({"minRunners": (&replicas), "maxRunners": replicas});
    };
    let mut own = Fields::new(&autoscaler["spec"]);
    own.require_types(intake);
    own.take("scaleTargetRef");
    for (bound, setting, now) in
        [("minReplicas", "minRunners", "a minimum of 1"), ("maxReplicas", "maxRunners", "no maximum")]
    {
        if own.peek(bound).is_null() {
            let message =
                format!("legacy ARC ignores an autoscaler without `{bound}`; the runner now scales, with {now}");
            intake.note(&autoscaler.origin, message, format!("write the `{setting}` that you want in the fleet"));
        }
    }
    let minimum = or_one(own.take("minReplicas"));
    let base = count(&minimum).unwrap_or(0);
    if base > 0 && !own.peek("metrics").is_empty() {
        let message = "this was a floor on all runners, and now counts the idle ones beside the busy";
        intake.note(&minimum.origin, message, "under load that costs more; lower `minRunners` if you like");
    }
    let schedule = schedule::of(&own.take("scheduledOverrides"), base, today, intake);
    let mut maximum = own.take("maxReplicas");
    let highest = schedule["windows"].values().filter_map(|window| count(&window["minRunners"])).max();
    if let Some(highest) = highest.filter(|highest| count(&maximum).is_some_and(|maximum| maximum < *highest)) {
        let message =
            format!("an override raised the runners above this, to {highest}, which is now the maximum at all times");
        intake.note(&maximum.origin, message, "lower `maxRunners` and that window's `minRunners` if you like");
        maximum = Node::from(highest).at(&maximum.origin);
    }
    let settings = node!({"minRunners": minimum, "maxRunners": maximum, "schedule": schedule});
    own.report(intake);
    settings
}
