//! Findings as text, JSON, SARIF and GitHub workflow commands.

use std::collections::BTreeSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::{Diagnostic, Diagnostics, Severity, printable, printable_lines, quote};

const NOT_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// In rustc's style. The colours are ANSI codes, which the caller strips where they are unwanted.
pub fn text(diagnostics: &Diagnostics, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let mut text = String::new();
    for diagnostic in diagnostics.sorted() {
        text += &renderer.render(&[group(diagnostic)]);
        text += "\n\n";
    }
    text
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let origin = &diagnostic.origin;
    let mut group = Group::with_title(level.primary_title(printable(diagnostic.message.text())).id(diagnostic.rule));
    if let Some(source) = origin.source() {
        group = match (quote::excerpt(diagnostic), origin.position()) {
            (Some(excerpt), _) => group.element(
                Snippet::source(excerpt.line)
                    .path(printable(&source.name))
                    .line_start(excerpt.number)
                    .annotation(AnnotationKind::Primary.span(excerpt.marked)),
            ),
            (None, Some((line, column))) => {
                group.element(annotate_snippets::Origin::path(printable(&source.name)).line(line).char_column(column))
            }
            (None, None) => group.element(annotate_snippets::Origin::path(printable(&source.name))),
        };
    }
    if let Some(path) = field(diagnostic) {
        group = group.element(Level::NOTE.with_name("at").message(path));
    }
    group.element(Level::HELP.message(printable_lines(diagnostic.message.help())))
}

/// The path of the field that caused a finding, if it is about one.
pub fn field(diagnostic: &Diagnostic) -> Option<String> {
    Some(printable(&quote::shown_path(&diagnostic.origin.path()))).filter(|path| !path.is_empty())
}

/// One array, with an object for each finding.
pub fn json(diagnostics: &Diagnostics) -> String {
    let findings = diagnostics.sorted().into_iter().map(|diagnostic| {
        let (line, column) = diagnostic.origin.position().unzip();
        json!({
            "rule": diagnostic.rule,
            "severity": diagnostic.severity.as_str(),
            "message": printable(diagnostic.message.text()),
            "help": printable_lines(diagnostic.message.help()),
            "path": field(diagnostic),
            "file": diagnostic.origin.source().map(|source| &source.name),
            "line": line,
            "column": column,
        })
    });
    format!("{:#}\n", findings.into_iter().collect::<serde_json::Value>())
}

/// SARIF 2.1.0, which GitHub's code scanning takes. `shown` gives the name to print for a file.
///
/// GitHub rejects a result with no place, so such a finding is put in the file `fallback`.
pub fn sarif(diagnostics: &Diagnostics, fallback: &str, shown: fn(&str) -> String) -> String {
    let findings = diagnostics.sorted();
    let rules: BTreeSet<_> = findings.iter().map(|diagnostic| diagnostic.rule).collect();
    let result = |diagnostic: &&Diagnostic| {
        let (line, column) = diagnostic.origin.position().unwrap_or((1, 1));
        let file = shown(diagnostic.origin.source().map_or(fallback, |source| &source.name));
        let location = json!({"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&file, NOT_IN_PATHS).to_string()},
            "region": {"startLine": line, "startColumn": column},
        }});
        json!({
            "ruleId": diagnostic.rule,
            "level": diagnostic.severity.as_str(),
            "message": {"text": whole_message(diagnostic)},
            "locations": [location],
        })
    };
    let driver = json!({
        "name": "runner-fleet",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().map(|rule| json!({"id": rule})).collect::<Vec<_>>(),
    });
    let results: Vec<_> = findings.iter().map(result).collect();
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

/// For a format that has one text for a finding.
fn whole_message(diagnostic: &Diagnostic) -> String {
    let at = field(diagnostic).map(|path| format!("{path}: ")).unwrap_or_default();
    format!("{at}{}\nhelp: {}", printable(diagnostic.message.text()), printable_lines(diagnostic.message.help()))
}

/// Workflow commands, which GitHub Actions shows on the lines of a pull request. `shown` is as for [`sarif`].
pub fn github(diagnostics: &Diagnostics, shown: fn(&str) -> String) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let mut text = String::new();
    for diagnostic in diagnostics.sorted() {
        let mut properties = Vec::new();
        if let Some(source) = diagnostic.origin.source() {
            properties.push(format!(
                "file={}",
                data(&printable(&shown(&source.name))).replace(':', "%3A").replace(',', "%2C")
            ));
        }
        if let Some((line, column)) = diagnostic.origin.position() {
            properties.push(format!("line={line},col={column}"));
        }
        properties.push(format!("title={}", diagnostic.rule));
        let message = data(&whole_message(diagnostic));
        let command = if diagnostic.severity == Severity::Note { "notice" } else { diagnostic.severity.as_str() };
        text += &format!("::{command} {}::{message}\n", properties.join(","));
    }
    text
}
