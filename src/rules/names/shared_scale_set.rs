use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::arc::ScaleSetIdentity;
use crate::diagnostic::Diagnostics;
use crate::resolve::Fleet;
use crate::rules::rule;

rule! {
    /// Two environments have one `runsOn` in one scope and group. If they are two clusters, both adopt one scale set at
    /// GitHub: the second listener is refused, and a teardown in either deletes it for both. If they are alternatives
    /// for one cluster, ignore this. Only `check` reports it.
    ///
    /// ```yaml
    /// checks: {shared-scale-set: warn}
    /// environments: {east: {}, west: {}}
    /// ```
    "shared-scale-set", Advice
}

/// The first environment that has each scale set.
#[derive(Default)]
pub struct ScaleSetsSoFar(HashMap<ScaleSetIdentity, String>);

impl ScaleSetsSoFar {
    /// Reports the first runner of `fleet` whose scale set an earlier environment has.
    pub fn add(&mut self, fleet: &Fleet, diagnostics: &mut Diagnostics) {
        let Some((environment, mut report)) =
            fleet.environment.as_ref().zip(RULE.report(&fleet.spec.checks, &fleet.written().origin, diagnostics))
        else {
            return;
        };
        let mut is_first = true;
        for runner in &fleet.runners {
            match self.0.entry(runner.scale_set()) {
                Entry::Vacant(vacant) => drop(vacant.insert(environment.clone())),
                Entry::Occupied(other) if is_first && other.get() != environment => {
                    let message =
                        format!("the environment `{}` has the scale set `{}` too", other.get(), runner.runs_on);
                    let help = "if both run at once, give each cluster its own `runnerGroup`, or its own `runsOn`";
                    report.at(&runner.origin, message, help);
                    is_first = false;
                }
                Entry::Occupied(_) => {}
            }
        }
    }
}
