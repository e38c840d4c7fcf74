//! One type for errors and warnings, and its printers.

mod credential;
pub mod kind;
mod origin;
mod path;
pub mod print;
mod quote;
mod suggest;

use std::collections::HashSet;

pub use credential::{MASK, redact, sounds_secret};
pub use origin::{Origin, Source};
pub use path::{Path, Step};
pub use suggest::{nearest, one_of, suggest};

/// Whether a finding stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// What is wrong, where, and what to write instead.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    pub origin: Origin,
    pub message: String,
    pub help: String,
}

impl Diagnostic {
    /// Every finding is built here, so that none can carry a credential.
    pub fn new(rule: &'static str, severity: Severity, origin: &Origin, message: &str, help: &str) -> Self {
        Self { rule, severity, origin: origin.clone(), message: redact(message), help: redact(help) }
    }
}

/// Of each severity. Nobody reads more, and finding each one's line would take hostile input minutes.
const MAX_FINDINGS: usize = 1000;

/// The findings of one run. Equal findings from one origin count once.
#[derive(Debug, Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    seen: HashSet<(&'static str, String, String)>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let (severity, count) = (diagnostic.severity, self.count(diagnostic.severity));
        if count > MAX_FINDINGS
            || !self.seen.insert((diagnostic.rule, diagnostic.origin.to_string(), diagnostic.message.clone()))
        {
            return;
        }
        self.errors += usize::from(severity == Severity::Error);
        self.found.push(if count < MAX_FINDINGS {
            diagnostic
        } else {
            let message = format!("only the first {MAX_FINDINGS} {}s are shown", severity.as_str());
            Diagnostic::new(kind::LIMIT.name, severity, &Origin::BUILT_IN, &message, "correct these, and run again")
        });
    }

    /// The value of `result`, or nothing once its error is recorded.
    pub fn ok<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    pub fn count(&self, severity: Severity) -> usize {
        match severity {
            Severity::Error => self.errors,
            Severity::Warning => self.found.len() - self.errors,
        }
    }

    /// Whether one more error would go unseen, so that advice for it is not worth working out.
    pub fn is_full(&self) -> bool {
        self.errors > MAX_FINDINGS
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether an error is at `field` or points to it, so that its absence needs no second one.
    pub fn mention(&self, field: &str) -> bool {
        let mut errors = self.found.iter().filter(|found| found.severity == Severity::Error);
        errors.any(|found| found.help.contains(field) || found.origin.path().keys().last() == Some(&field))
    }

    /// In reading order where lines are known, else by path: hosts sort keys, and kpt saves the order.
    pub fn sorted(&self) -> Vec<&Diagnostic> {
        let mut sorted: Vec<_> = self.found.iter().collect();
        sorted.sort_by_cached_key(|found| {
            let origin = &found.origin;
            (
                origin.source().map(|source| source.name.clone()),
                origin.position(),
                origin.path().to_string(),
                found.rule,
            )
        });
        sorted
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.found.into_iter()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}
