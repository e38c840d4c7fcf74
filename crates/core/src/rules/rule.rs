//! What a rule is, and how it reports.

use super::platform::{Levels, Platform};
use super::rendered::Manifests;
use crate::api::CheckLevel;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Severity};
use crate::resolve::{Fleet, Pod, Runner, Set};

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// Empty for a rule that needs more than the fleets of one run, which the command `check` applies by itself.
    pub checks: &'static [Check],
    /// Its section of the rule reference: what it finds, why that is bad, and an example.
    pub doc: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// An error whatever `checks` says: the objects would not work.
    Fixed,
    Error,
    Warn,
    /// Ignored, but `check` mentions it: a guess or a policy that is usually right.
    Advice,
    Ignore,
}

/// What a rule looks at, once for each of them.
pub enum Check {
    Fleet(fn(&Fleet, &mut Report<'_>)),
    Runner(fn(&Fleet, &Runner, &mut Report<'_>)),
    /// A runner's set or a manifest's. A manifest has no presets, so this judges values and never their origins.
    Set(fn(&Platform<'_>, &Set, &mut Report<'_>)),
    /// In the same way every runner, listener and job pod, the controller's, the agent's and those in `objects`.
    Pod(fn(&Platform<'_>, &Pod, &mut Report<'_>)),
    /// Rendered manifests, together.
    Manifests(fn(&Manifests<'_>, &mut Report<'_>)),
    /// A fleet, beside all those of the run.
    Neighbours(fn(&Fleet, &[Fleet], &mut Report<'_>)),
    /// The runners of every fleet in the run together. No one fleet can set the level of such a rule.
    Runners(fn(&[&Runner], &mut Report<'_>)),
}

/// Declares the file's `RULE`, whose doc comment is its reference. It calls `check`, after `+ Set` also `check_set`, and after `and Manifests`
/// also `check_manifests`.
macro_rules! rule {
    ($(#[doc = $doc:literal])+ $name:literal, $level:ident) => {
        $crate::rules::rule!(@ $(#[doc = $doc])+ $name, $level, &[]);
    };
    ($(#[doc = $doc:literal])+ $name:literal, $level:ident, $check:ident $(+ $set:ident)? $(and $manifests:ident)?) => {
        $crate::rules::rule!(@ $(#[doc = $doc])+ $name, $level, &[
            $crate::rules::rule::Check::$check(check),
            $($crate::rules::rule::Check::$set(check_set),)?
            $($crate::rules::rule::Check::$manifests(check_manifests))?
        ]);
    };
    (@ $(#[doc = $doc:literal])+ $name:literal, $level:ident, $check:expr) => {
        $(#[doc = $doc])+
        pub(super) const RULE: $crate::rules::Rule = $crate::rules::Rule {
            name: $name,
            level: $crate::rules::Level::$level,
            checks: $check,
            doc: concat!($($doc, "\n"),+),
        };
    };
}
pub(super) use rule;

pub struct Report<'a> {
    rule: &'static str,
    severity: Severity,
    subject: &'a Origin,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Report<'a> {
    /// For findings that belong to no rule of a fleet's.
    pub(super) fn of_errors(diagnostics: &'a mut Diagnostics) -> Self {
        Self { rule: "", severity: Severity::Error, subject: &Origin::BUILT_IN, diagnostics }
    }

    /// A finding at what the preset set is put at the runner or fleet instead.
    ///
    /// A message should not name the runner: equal findings from one origin count once, however many inherit them.
    pub fn at(&mut self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) {
        let origin = origin.or(self.subject);
        let or_silence = if self.severity == Severity::Note { "; or set this rule in `spec.checks`" } else { "" };
        let help = format!("{}{or_silence}", help.as_ref());
        self.diagnostics.push(Diagnostic::new(self.rule, self.severity, origin, message.as_ref(), &help));
    }
}

impl Rule {
    /// `None` if it is ignored.
    pub fn severity(&self, levels: &Levels) -> Option<Severity> {
        match (self.level, levels.get(self.name)) {
            (Level::Fixed, _) | (_, Some(CheckLevel::Error)) | (Level::Error, None) => Some(Severity::Error),
            (_, Some(CheckLevel::Warn)) | (Level::Warn, None) => Some(Severity::Warning),
            (_, Some(CheckLevel::Ignore)) | (Level::Advice | Level::Ignore, None) => None,
        }
    }

    fn note(&self, levels: &Levels) -> Option<Severity> {
        (self.level == Level::Advice && !levels.contains_key(self.name)).then_some(Severity::Note)
    }

    /// For what the command `check` looks at by itself; `None` if the rule is ignored.
    pub(super) fn report<'a>(
        &self,
        levels: &Levels,
        subject: &'a Origin,
        diagnostics: &'a mut Diagnostics,
    ) -> Option<Report<'a>> {
        let severity = self.severity(levels).or(self.note(levels))?;
        Some(Report { rule: self.name, severity, subject, diagnostics })
    }

    pub(super) fn run(&self, fleets: &[Fleet], diagnostics: &mut Diagnostics) {
        self.run_as(|levels| self.severity(levels), fleets, diagnostics);
    }

    /// What it would find in the fleets that leave it at [`Level::Advice`].
    pub(super) fn advise(&self, fleets: &[Fleet], diagnostics: &mut Diagnostics) {
        if self.level == Level::Advice {
            self.run_as(|levels| self.note(levels), fleets, diagnostics);
        }
    }

    pub(super) fn run_on_manifests(&self, manifests: &Manifests<'_>, diagnostics: &mut Diagnostics) {
        for check in self.checks {
            if let Check::Manifests(check) = check {
                if let Some(mut report) = self.report(&manifests.levels, &Origin::BUILT_IN, diagnostics) {
                    check(manifests, &mut report);
                }
            } else if matches!(check, Check::Set(_) | Check::Pod(_)) {
                for (set, manifest) in &manifests.sets {
                    manifests.around(manifest, |platform| {
                        if let Some(mut report) = self.report(platform.levels, &manifest.origin, diagnostics) {
                            check.run_on_set(platform, set, &mut report);
                        }
                    });
                }
            }
            let Check::Pod(check) = check else { continue };
            for (pod, manifest) in &manifests.workloads {
                manifests.around(manifest, |platform| {
                    if let Some(mut report) = self.report(platform.levels, &manifest.origin, diagnostics) {
                        check(platform, pod, &mut report);
                    }
                });
            }
        }
    }

    fn run_as(&self, severity: impl Fn(&Levels) -> Option<Severity>, fleets: &[Fleet], diagnostics: &mut Diagnostics) {
        let rule = self.name;
        for check in self.checks {
            if let Check::Runners(check) = check {
                let runners: Vec<_> = fleets.iter().flat_map(|fleet| &fleet.runners).collect();
                check(
                    &runners,
                    &mut Report { rule, severity: Severity::Error, subject: &Origin::BUILT_IN, diagnostics },
                );
                continue;
            }
            for fleet in fleets {
                if let Some(severity) = severity(&fleet.spec.checks) {
                    check.run(
                        fleet,
                        fleets,
                        Report { rule, severity, subject: &fleet.written().0.origin, diagnostics },
                    );
                }
            }
        }
    }
}

impl Check {
    fn run<'a>(&self, fleet: &'a Fleet, all: &[Fleet], mut report: Report<'a>) {
        let platform = Platform::of(fleet);
        match self {
            Self::Fleet(check) => return check(fleet, &mut report),
            Self::Neighbours(check) => return check(fleet, all, &mut report),
            Self::Pod(check) => {
                for pod in fleet.own_pods() {
                    report.subject = &fleet.written().0[pod.role.as_str()].origin;
                    check(&platform, pod, &mut report);
                }
                for workload in &fleet.workloads {
                    report.subject = &fleet.runners[workload.runner].origin;
                    check(&platform, &workload.pod, &mut report);
                }
            }
            Self::Manifests(_) | Self::Runners(_) => return,
            Self::Runner(_) | Self::Set(_) => {}
        }
        for runner in &fleet.runners {
            report.subject = &runner.origin;
            match self {
                Self::Runner(check) => check(fleet, runner, &mut report),
                _ => self.run_on_set(&platform, runner, &mut report),
            }
        }
    }

    fn run_on_set(&self, platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
        match self {
            Self::Set(check) => check(platform, set, report),
            Self::Pod(check) => set.pods().for_each(|pod| check(platform, pod, report)),
            Self::Fleet(_) | Self::Runner(_) | Self::Manifests(_) | Self::Neighbours(_) | Self::Runners(_) => {}
        }
    }
}
