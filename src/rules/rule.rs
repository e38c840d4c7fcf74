//! What a rule is, and how it reports.

use crate::api::CheckLevel;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Severity};
use crate::resolve::{Fleet, Pod, Runner};

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    pub check: Check,
    /// Its section of the rule reference: what it finds, why that is bad, and an example.
    pub doc: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// An error whatever `checks` says: the objects would not work.
    Fixed,
    Error,
    Warn,
    Ignore,
}

/// What a rule looks at, once for each of them.
pub enum Check {
    Fleet(fn(&Fleet, &mut Report<'_>)),
    Runner(fn(&Fleet, &Runner, &mut Report<'_>)),
    /// Every runner, listener and job pod, and the controller's.
    Pod(fn(&Fleet, &Pod, &mut Report<'_>)),
    /// The runners of every fleet in the run together. No one fleet can set the level of such a rule.
    Runners(fn(&[&Runner], &mut Report<'_>)),
}

/// Declares the file's `RULE`, whose doc comment is its reference.
macro_rules! rule {
    ($(#[doc = $doc:literal])+ $name:literal, $level:ident, $check:ident) => {
        $(#[doc = $doc])+
        pub(super) const RULE: $crate::rules::Rule = $crate::rules::Rule {
            name: $name,
            level: $crate::rules::Level::$level,
            check: $crate::rules::rule::Check::$check(check),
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

impl Report<'_> {
    /// A finding at what the preset set is put at the runner or fleet instead.
    ///
    /// A message should not name the runner: equal findings from one origin count once, however many inherit them.
    pub fn at(&mut self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) {
        let origin = origin.or(self.subject);
        self.diagnostics.push(Diagnostic::new(self.rule, self.severity, origin, message.as_ref(), help.as_ref()));
    }
}

impl Rule {
    fn severity(&self, fleet: &Fleet) -> Option<Severity> {
        match (self.level, fleet.spec.checks.get(self.name)) {
            (Level::Fixed, _) | (_, Some(CheckLevel::Error)) | (Level::Error, None) => Some(Severity::Error),
            (_, Some(CheckLevel::Warn)) | (Level::Warn, None) => Some(Severity::Warning),
            (_, Some(CheckLevel::Ignore)) | (Level::Ignore, None) => None,
        }
    }

    pub(super) fn run(&self, fleets: &[Fleet], diagnostics: &mut Diagnostics) {
        let rule = self.name;
        if let Check::Runners(check) = self.check {
            let runners: Vec<_> = fleets.iter().flat_map(|fleet| &fleet.runners).collect();
            return check(&runners, &mut Report { rule, severity: Severity::Error, subject: &Origin::BUILT_IN, diagnostics });
        }
        for fleet in fleets {
            let Some(severity) = self.severity(fleet) else { continue };
            let mut report = Report { rule, severity, subject: &fleet.written().origin, diagnostics };
            match (&self.check, &fleet.controller.pod) {
                (Check::Fleet(check), _) => check(fleet, &mut report),
                (Check::Pod(check), Some(pod)) => {
                    report.subject = &fleet.written()["controller"].origin;
                    check(fleet, pod, &mut report);
                }
                _ => {}
            }
            for runner in &fleet.runners {
                report.subject = &runner.origin;
                match self.check {
                    Check::Runner(check) => check(fleet, runner, &mut report),
                    Check::Pod(check) => runner.pods().for_each(|pod| check(fleet, pod, &mut report)),
                    Check::Fleet(_) | Check::Runners(_) => break,
                }
            }
        }
    }
}
