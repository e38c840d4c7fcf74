//! Which part of a finding's source line, and of its path, is safe to show.
//!
//! A credential can have any name, so this goes by where free text may stand and not only by what sounds secret.

use super::credential::{MASK, redact, sounds_secret};
use super::origin::Excerpt;
use super::printable::is_obeyed;
use super::{Diagnostic, Path, Step, kind};

/// A longer line is machine-written, and quoting it helps nobody.
const LONGEST_LINE: usize = 400;

/// Fields of fleets, of Helm's values and of the tools around them whose values are free text.
const FREE_TEXT: [&str; 16] = [
    "args",
    "command",
    "daemon",
    "data",
    "env",
    "githubConfigSecret",
    "httpHeaders",
    "literals",
    "objects",
    "parameters",
    "secrets",
    "stringData",
    "value",
    "values",
    "vars",
    "annotations",
];

fn is_sensitive(word: &str) -> bool {
    FREE_TEXT.contains(&word) || word.starts_with("github_") || sounds_secret(word)
}

pub(super) fn excerpt(diagnostic: &Diagnostic) -> Option<Excerpt<'_>> {
    let mut excerpt = diagnostic.origin.excerpt().filter(|excerpt| excerpt.line.len() <= LONGEST_LINE)?;
    if excerpt.line.contains(|c| is_obeyed(c) && c != '\t') {
        return None;
    }
    let path = diagnostic.origin.path();
    let keys: Vec<_> = path.0.iter().filter_map(Step::key).collect();
    let last = keys.last()?;
    let is_bare_key = excerpt.line.trim().strip_suffix(':') == Some(last);
    if is_bare_key {
        return (shown_path(&path) == path.to_string()).then_some(excerpt);
    }
    // Text that is not YAML, or the value of a misspelt key, could be anything.
    if diagnostic.rule == kind::SYNTAX.name {
        return None;
    }
    if diagnostic.rule == kind::UNKNOWN_FIELD.name {
        let end = excerpt.marked.start + excerpt.line.get(excerpt.marked.start..)?.find(':')?;
        excerpt = Excerpt { line: &excerpt.line[..=end], marked: excerpt.marked.start..end, ..excerpt };
    }
    let line = excerpt.line;
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    (!keys.iter().copied().chain(words).any(is_sensitive) && !line.contains('@') && redact(line) == line)
        .then_some(excerpt)
}

/// In `{github_token: a,b}` the rest of the token is a key.
pub(super) fn shown_path(path: &Path) -> String {
    let mut path = path.clone();
    let after_data =
        path.0.iter().position(|step| step.key() == Some("stringData")).and_then(|at| path.0.get_mut(at + 1));
    if let Some(step) = after_data.filter(|step| !step.key().is_some_and(|key| key.starts_with("github_"))) {
        *step = Step::Key(MASK.into());
    }
    redact(&path.to_string())
}
