//! One type for errors and warnings, and its printers.

mod credential;
pub mod kind;
mod message;
mod origin;
mod path;
pub mod print;
mod printable;
mod quote;
mod suggest;

use std::collections::HashSet;
use std::fmt;

pub use credential::{MASK, redact, sounds_secret};
use itertools::Itertools;
pub use message::Message;
pub use origin::{Origin, Source, SourceKind};
pub use path::{Path, Step};
pub use printable::{printable, printable_lines};
pub use suggest::{nearest, one_of, suggest};

/// Whether a finding stops the run. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
    /// Only `check` gives these, and they fail nothing.
    Note,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// What is wrong, where, and what to write instead.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    pub origin: Origin,
    pub message: Message,
    /// The field that was probably meant here and could not be read, so that its absence needs no second error.
    pub meant: Option<String>,
}

impl Diagnostic {
    pub fn new(rule: &'static str, severity: Severity, origin: &Origin, text: &str, help: &str) -> Self {
        let mut message = Message::new(text, help);
        if !origin.variables().is_empty() {
            message.add_help(format!("\nthe value comes from {}", variables_in(origin)));
        }
        Self { rule, severity, origin: origin.clone(), message, meant: None }
    }

    /// Findings with equal ones count once.
    pub fn identity(&self) -> (&'static str, String, String) {
        (self.rule, format!("{}{}", self.origin, variables_in(&self.origin)), self.message.text().to_owned())
    }

    pub fn meaning(self, field: Option<&str>) -> Self {
        Self { meant: field.map(str::to_owned), ..self }
    }
}

fn variables_in(origin: &Origin) -> String {
    origin.variables().iter().join(", and ")
}

/// Proof that an error has been recorded. Only [`Diagnostics`] makes one, so nothing can fail in silence.
#[derive(Clone, Copy, Debug)]
pub struct Reported(());

/// Of each severity. Nobody reads more, and finding each one's line would take hostile input minutes.
const MAX_FINDINGS: usize = 1000;

/// The findings of one run. Equal findings from one origin count once.
#[derive(Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    seen: HashSet<(&'static str, String, String)>,
    errors: usize,
    notes: usize,
    masks: Vec<Box<Mask>>,
}

type Mask = dyn Fn(&str) -> String;

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.found.fmt(f)
    }
}

impl Diagnostics {
    /// Passes the words of each finding, so far and to come, through `mask`.
    pub fn mask(&mut self, mask: impl Fn(&str) -> String + 'static) {
        for diagnostic in &mut self.found {
            diagnostic.message.mask(&mask);
        }
        self.masks.push(Box::new(mask));
    }

    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        let (severity, count) = (diagnostic.severity, self.count(diagnostic.severity));
        if count > MAX_FINDINGS || !self.seen.insert(diagnostic.identity()) {
            return;
        }
        for mask in &self.masks {
            diagnostic.message.mask(mask);
        }
        self.errors += usize::from(severity == Severity::Error);
        self.notes += usize::from(severity == Severity::Note);
        self.found.push(if count < MAX_FINDINGS {
            diagnostic
        } else {
            let message = format!("only the first {MAX_FINDINGS} {}s are shown", severity.as_str());
            Diagnostic::new(kind::LIMIT.name, severity, &Origin::BUILT_IN, &message, "correct these, and run again")
        });
    }

    /// Takes over the findings of a run that was kept apart, and its masks for those to come.
    pub fn absorb(&mut self, other: Self) {
        self.extend(other.found);
        self.masks.extend(other.masks);
    }

    /// The findings so far, to be shown now, unless one is an error. They are not recorded a second time.
    pub fn take_warnings(&mut self) -> Self {
        if self.has_errors() {
            return Self::default();
        }
        Self { found: std::mem::take(&mut self.found), notes: std::mem::take(&mut self.notes), ..Self::default() }
    }

    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        self.push(Diagnostic { severity: Severity::Error, ..error });
        Reported(())
    }

    pub fn require<T>(&mut self, result: Result<T, Diagnostic>) -> Result<T, Reported> {
        result.map_err(|error| self.fail(error))
    }

    /// Fails if there has been any error.
    pub fn all_clear(&self) -> Result<(), Reported> {
        if self.has_errors() { Err(Reported(())) } else { Ok(()) }
    }

    /// The value of `result`, or nothing once its error is recorded.
    pub fn ok<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    pub fn count(&self, severity: Severity) -> usize {
        match severity {
            Severity::Error => self.errors,
            Severity::Warning => self.found.len() - self.errors - self.notes,
            Severity::Note => self.notes,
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

    pub fn has_error_of(&self, kind: kind::Kind) -> bool {
        self.found.iter().any(|found| found.rule == kind.name && found.severity == Severity::Error)
    }

    /// Whether something in `document` that was meant as `field` has an error.
    pub fn has_misread(&self, field: &str, document: &Origin) -> bool {
        self.found.iter().any(|found| found.meant.as_deref() == Some(field) && found.origin.is_within(document))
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
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }
}
