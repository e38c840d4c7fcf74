//! The syntax of `<< vars.cpu >>`. Whatever else stands between `<<` and `>>` is text.

use std::borrow::Cow;

use crate::diagnostic::{Diagnostic, Origin, kind, nearest, one_of, suggest};

/// How far from a `<<` a slip is looked for, so that a text with many of them takes linear time.
const NEARBY: usize = 128;

/// What an expression stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference<'a> {
    Variable(&'a str),
    RunnerKey,
    RunnerName,
    RunnerNamespace,
    RunnerScope,
    RunnerTeam,
    FleetName,
    FleetEnvironment,
}

const BUILT_IN: [(&str, Reference<'_>); 7] = [
    ("runner.key", Reference::RunnerKey),
    ("runner.name", Reference::RunnerName),
    ("runner.namespace", Reference::RunnerNamespace),
    ("runner.scope", Reference::RunnerScope),
    ("runner.team", Reference::RunnerTeam),
    ("fleet.name", Reference::FleetName),
    ("fleet.environment", Reference::FleetEnvironment),
];

impl<'a> Reference<'a> {
    /// `name` is that of a [`Piece::Expression`] in the value at `origin`.
    pub fn parse(name: &'a str, origin: &Origin) -> Result<Self, Diagnostic> {
        let built_in = || BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, reference)| *reference);
        name.strip_prefix("vars.").map(Self::Variable).or_else(built_in).ok_or_else(|| {
            let known = BUILT_IN.map(|(name, _)| name);
            let help = suggest(name, known, &format!("write `vars.NAME`, {}", one_of(known)));
            kind::UNKNOWN_VARIABLE.at(origin, format!("there is no `{name}`"), help)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `vars.cpu`.
    Expression(&'a str),
}

/// The name in the expression with which `text` starts, and that expression's length.
fn leading_expression(text: &str) -> Option<(&str, usize)> {
    // Text that was copied from a web page has no-break spaces, which nobody can see.
    let is_space = |c: char| c.is_whitespace() && !c.is_control();
    let inner = text.strip_prefix("<<")?.trim_start_matches(is_space);
    let (name, rest) = inner.split_at(inner.find(|c: char| c.is_whitespace() || c == '<' || c == '>')?);
    let rest = rest.trim_start_matches(is_space).strip_prefix(">>")?;
    matches!(name.split_once('.')?.0, "vars" | "runner" | "fleet").then_some((name, text.len() - rest.len()))
}

/// `text`, cut at its expressions. One that follows a backslash is text, without the backslash.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices('<') {
        let Some((name, length)) = leading_expression(&text[start..]) else { continue };
        pieces.extend(match text[done..start].strip_suffix('\\') {
            Some(before) => [Piece::Text(before), Piece::Text(&text[start..start + length])],
            None => [Piece::Text(&text[done..start]), Piece::Expression(name)],
        });
        done = start + length;
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

/// The name in each expression of `text`.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let pieces = if text.contains('<') { pieces(text) } else { Vec::new() };
    pieces.into_iter().filter_map(|piece| if let Piece::Expression(name) = piece { Some(name) } else { None })
}

/// `cpu`, for each `<< vars.cpu >>` in `text`.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    names_in(text).filter_map(|name| name.strip_prefix("vars."))
}

/// Whether `text` has a `<<` with one of our names after it, or nearly, which does not begin an expression.
pub fn has_near_miss(text: &str) -> bool {
    text.match_indices("<<").any(|(start, _)| {
        let inner = text[start..text.floor_char_boundary(start + NEARBY)]
            .trim_start_matches('<')
            .trim_start()
            .trim_start_matches(['.', '$']);
        let (root, rest) = inner.split_once('.').unwrap_or_default();
        let has_our_root =
            root.len() < 10 && (root.starts_with("variable") || nearest(root, ["vars", "runner", "fleet"]).is_some());
        let is_expression = (start..start + 2).any(|at| leading_expression(&text[at..]).is_some());
        // A here-document has no `>` before the end of its line, or only one that redirects.
        let is_closed = rest.lines().next().is_some_and(|line| line.contains(">>") || line.trim_end().ends_with('>'));
        has_our_root && !root.contains(char::is_whitespace) && !is_expression && (is_closed || start == 0)
    })
}

/// Whether an expression is kept as text by a backslash that seems to be part of a Windows path.
pub fn ends_windows_folder(text: &str) -> bool {
    text.match_indices("\\<<").any(|(at, _)| {
        let word = text[text.floor_char_boundary(at.saturating_sub(NEARBY))..at]
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        let is_drive = word.len() == 2 && word.ends_with(':');
        leading_expression(&text[at + 1..]).is_some() && (is_drive || word.contains(":\\") || word.starts_with("\\\\"))
    })
}

/// Whether filling in would change `text`: it holds an expression, with a backslash or without.
pub fn is_template(text: &str) -> bool {
    text.match_indices('<').any(|(start, _)| leading_expression(&text[start..]).is_some())
}

/// What `text` says where nothing is filled in; `None` if it holds an expression.
pub fn literal(text: &str) -> Option<Cow<'_, str>> {
    if !is_template(text) {
        return Some(text.into());
    }
    pieces(text).into_iter().map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None }).collect()
}

/// `text`, written so that it stays what it is.
pub fn escaped(text: &str) -> String {
    let escape = |(at, c)| leading_expression(&text[at..]).map(|_| '\\').into_iter().chain([c]);
    text.char_indices().flat_map(escape).collect()
}
