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

/// Declares the file's `RULE`, whose doc comment is its reference. It calls `check`, after `+ Set` also `check_set`,
/// and after `and Manifests` also `check_manifests`.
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
    pub(super) rule: &'static str,
    pub(super) severity: Severity,
    pub(super) subject: &'a Origin,
    pub(super) diagnostics: &'a mut Diagnostics,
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

    /// For a rule that `levels` leave at [`Level::Advice`].
    pub(super) fn note(&self, levels: &Levels) -> Option<Severity> {
        (self.level == Level::Advice && !levels.contains_key(self.name)).then_some(Severity::Note)
    }

    pub(super) fn severity_or_note(&self, levels: &Levels) -> Option<Severity> {
        self.severity(levels).or(self.note(levels))
    }

    /// For what the command `check` looks at by itself; `None` if the rule is ignored.
    pub(super) fn report<'a>(
        &self,
        levels: &Levels,
        subject: &'a Origin,
        diagnostics: &'a mut Diagnostics,
    ) -> Option<Report<'a>> {
        Some(Report { rule: self.name, severity: self.severity_or_note(levels)?, subject, diagnostics })
    }
}
