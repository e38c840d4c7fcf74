//! Applies the rules. All of them look at one runner before any looks at the next, while its trees are in the
//! processor's cache.

use super::platform::{Levels, Platform};
use super::rendered::Manifests;
use super::rule::{Check, Report, Rule};
use crate::diagnostic::{Diagnostics, Origin, Severity};
use crate::resolve::{Fleet, Pod, Runner, Set};

/// What each kind of [`Check`] is given.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// With all the fleets of the run.
    Fleet(&'a Fleet, &'a [Fleet]),
    Runner(&'a Fleet, &'a Runner),
    Runners(&'a [&'a Runner]),
    Set(&'a Platform<'a>, &'a Set),
    Pod(&'a Platform<'a>, &'a Pod),
    Manifests(&'a Manifests<'a>),
}

/// A rule's severity under a fleet's `checks`. `None` passes the rule over.
pub(super) type Grading = fn(&Rule, &Levels) -> Option<Severity>;

/// The checks that are on, each with its rule's name.
struct Judge<'a> {
    checks: Vec<(&'static str, Severity, &'static Check)>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Judge<'a> {
    fn new(grading: Grading, levels: &Levels, diagnostics: &'a mut Diagnostics) -> Self {
        let graded = super::all().filter_map(|rule| Some((rule, grading(rule, levels)?)));
        let checks =
            graded.flat_map(|(rule, severity)| rule.checks.iter().map(move |check| (rule.name, severity, check)));
        Self { checks: checks.collect(), diagnostics }
    }

    fn look_at(&mut self, subject: Subject<'_>, origin: &Origin) {
        for &(rule, severity, check) in &self.checks {
            let report = &mut Report { rule, severity, subject: origin, diagnostics: self.diagnostics };
            match (check, subject) {
                (Check::Fleet(check), Subject::Fleet(fleet, _)) => check(fleet, report),
                (Check::Neighbours(check), Subject::Fleet(fleet, all)) => check(fleet, all, report),
                (Check::Runner(check), Subject::Runner(fleet, runner)) => check(fleet, runner, report),
                (Check::Runners(check), Subject::Runners(runners)) => check(runners, report),
                (Check::Set(check), Subject::Set(platform, set)) => check(platform, set, report),
                (Check::Pod(check), Subject::Set(platform, set)) => {
                    set.pods().for_each(|pod| check(platform, pod, report));
                }
                (Check::Pod(check), Subject::Pod(platform, pod)) => check(platform, pod, report),
                (Check::Manifests(check), Subject::Manifests(manifests)) => check(manifests, report),
                _ => {}
            }
        }
    }
}

pub(super) fn on_fleets(fleets: &[Fleet], grading: Grading, diagnostics: &mut Diagnostics) {
    for fleet in fleets {
        let (platform, spec) = (Platform::of(fleet), fleet.written().0);
        let mut judge = Judge::new(grading, platform.levels, diagnostics);
        judge.look_at(Subject::Fleet(fleet, fleets), &spec.origin);
        for pod in fleet.own_pods() {
            judge.look_at(Subject::Pod(&platform, pod), &spec[pod.role.as_str()].origin);
        }
        for workload in &fleet.workloads {
            judge.look_at(Subject::Pod(&platform, &workload.pod), &fleet.runners[workload.runner].origin);
        }
        for runner in &fleet.runners {
            judge.look_at(Subject::Runner(fleet, runner), &runner.origin);
            judge.look_at(Subject::Set(&platform, runner), &runner.origin);
        }
    }
    let runners: Vec<_> = fleets.iter().flat_map(|fleet| &fleet.runners).collect();
    Judge::new(grading, &Levels::new(), diagnostics).look_at(Subject::Runners(&runners), &Origin::BUILT_IN);
}

/// The rules on sets, pods and references, with their notes.
pub fn check_manifests(manifests: &Manifests<'_>, diagnostics: &mut Diagnostics) {
    let mut look_at = |subject: Subject<'_>, levels: &Levels, origin: &Origin| {
        Judge::new(Rule::severity_or_note, levels, diagnostics).look_at(subject, origin);
    };
    look_at(Subject::Manifests(manifests), &manifests.levels, &Origin::BUILT_IN);
    for (set, manifest) in &manifests.sets {
        let platform = manifests.platform_of(manifest);
        look_at(Subject::Set(&platform, set), platform.levels, &manifest.origin);
    }
    for (pod, manifest) in &manifests.workloads {
        let platform = manifests.platform_of(manifest);
        look_at(Subject::Pod(&platform, pod), platform.levels, &manifest.origin);
    }
}
