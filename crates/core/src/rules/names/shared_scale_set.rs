use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::api::CheckLevel;
use crate::arc::ScaleSetIdentity;
use crate::diagnostic::{Diagnostics, Origin};
use crate::resolve::Fleet;
use crate::rules::platform::Levels;
use crate::rules::rule;

rule! {
    /// Two environments have one `runsOn` in one scope and group. If they are two clusters, both adopt one scale set at
    /// GitHub: the second listener is refused, and a teardown in either deletes it for both. If they are alternatives
    /// for one cluster, ignore this. Only `check` reports it. Between two kustomizations it is an error by default, as
    /// `runs-on-clash` is within one.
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
            fleet.environment.as_ref().zip(RULE.report(&fleet.spec.checks, &fleet.written().0.origin, diagnostics))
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

/// The first kustomization that has each scale set, and the level that its fleets give this rule.
#[derive(Default)]
pub struct BuildsSoFar(HashMap<ScaleSetIdentity, (Origin, Option<CheckLevel>)>);

impl BuildsSoFar {
    pub fn add(
        &mut self,
        build: &Origin,
        sets: impl Iterator<Item = ScaleSetIdentity>,
        fleets: &[Fleet],
        diagnostics: &mut Diagnostics,
    ) {
        let level = fleets.iter().find_map(|fleet| fleet.spec.checks.get(RULE.name).copied());
        let mut is_first = true;
        for set in sets {
            let name = set.name.clone();
            let (other, others_level) = self.0.entry(set).or_insert_with(|| (build.clone(), level));
            let levels = Levels::from([(RULE.name.to_owned(), level.or(*others_level).unwrap_or(CheckLevel::Error))]);
            if let Some(mut report) = RULE.report(&levels, build, diagnostics)
                && is_first
                && !other.is(build)
            {
                let help = "both would adopt it, as in a `runs-on-clash`: patch `runsOn` or `runnerGroup` in one. If only \
                    one is ever deployed, write `checks: {shared-scale-set: ignore}`";
                report.at(build, format!("{other} has the scale set `{name}` too"), help);
                is_first = false;
            }
        }
    }
}
