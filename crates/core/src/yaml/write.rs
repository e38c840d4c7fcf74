//! Trees to text. Text is quoted unless YAML 1.1 and 1.2 both read it back as the same text.

use std::fmt::Write;

use super::{Map, Node, Value, yaml_1_1_flag};

const WIDTH: usize = 120;
/// YAML allows 1024 characters between the start of a plain key and its colon; an escape takes up to six.
pub(super) const LONGEST_SIMPLE_KEY: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Block YAML with sorted keys: a manifest that does not depend on how its input was ordered.
    Manifest,
    /// Block YAML with keys as they stand.
    Ordered,
    /// Keys as they stand, and short collections on one line, as a person would write.
    Compact,
    /// All on one line.
    Line,
}

pub fn to_yaml(node: &Node, style: Style) -> String {
    let mut text = String::new();
    match style {
        Style::Line => write_flow(&mut text, node),
        _ => Writer { text: &mut text, style }.block(node, 0),
    }
    text
}

/// Appends `node` as a document of a stream.
pub fn write_document(text: &mut String, node: &Node, style: Style) {
    text.push_str("---\n");
    Writer { text, style }.block(node, 0);
}

/// Appends `node` as an item of a list that starts in the first column.
pub fn write_item(text: &mut String, node: &Node, style: Style) {
    text.push_str("- ");
    Writer { text, style }.block(node, 2);
}

/// Indented, with sorted keys.
pub fn to_json(node: &Node) -> String {
    // A tree has only text keys, so this cannot fail.
    serde_json::to_string_pretty(node).unwrap_or_default() + "\n"
}

impl Node {
    /// The tree with its keys in the order of a manifest.
    pub fn sorted(&self) -> Self {
        match &self.value {
            Value::Map(_) => sorted_entries(self)
                .into_iter()
                .map(|(key, child)| (key.into(), child.sorted()))
                .collect::<Map>()
                .into(),
            Value::List(items) => items.iter().map(Self::sorted).collect(),
            _ => self.clone(),
        }
    }
}

/// A map's entries by key, with `name` first since it says what the rest is about.
pub(super) fn sorted_entries(node: &Node) -> Vec<(&str, &Node)> {
    let mut entries = entries(node);
    entries.sort_unstable_by_key(|(key, _)| (*key != "name", key.bytes().next(), *key));
    entries
}

fn entries(node: &Node) -> Vec<(&str, &Node)> {
    node.entries().map(|(key, value)| (key.as_str(), value)).collect()
}

struct Writer<'a> {
    text: &'a mut String,
    style: Style,
}

impl Writer<'_> {
    /// Writes `node` from the cursor, which is at column `indent`, to the end of its last line.
    fn block(&mut self, node: &Node, indent: usize) {
        if node.is_empty() || !(node.is_map() || node.is_list()) {
            return self.leaf(node, indent.max(2));
        }
        for (position, item) in node.items().iter().enumerate() {
            self.indent(if position == 0 { 0 } else { indent });
            self.text.push_str("- ");
            if !self.one_line(item, "", indent) {
                self.block(item, indent + 2);
            }
        }
        let entries = if self.style == Style::Manifest { sorted_entries(node) } else { entries(node) };
        for (position, (key, value)) in entries.iter().enumerate() {
            self.indent(if position == 0 { 0 } else { indent });
            self.entry(key, value, indent);
        }
    }

    fn entry(&mut self, key: &str, value: &Node, indent: usize) {
        if key.len() > LONGEST_SIMPLE_KEY {
            self.text.push_str("? ");
            write_text(self.text, key, false);
            self.text.push('\n');
            self.indent(indent);
        } else {
            write_text(self.text, key, false);
        }
        self.text.push(':');
        if value.is_empty() || !(value.is_map() || value.is_list()) {
            self.text.push(' ');
            self.leaf(value, indent + 2);
        } else if !self.one_line(value, " ", indent) {
            let inner = if value.is_list() && self.style != Style::Compact { indent } else { indent + 2 };
            self.text.push('\n');
            self.indent(inner);
            self.block(value, inner);
        }
    }

    /// In the compact style, finishes the line with `node` if it fits and is not part of the document's outline.
    fn one_line(&mut self, node: &Node, gap: &str, indent: usize) -> bool {
        if self.style != Style::Compact || !(node.is_list() || node.is_map()) {
            return false;
        }
        let is_flat = node.children().all(|child| child.is_empty() || !child.is_map());
        let is_outline = indent < 4 || indent < 8 && !is_flat;
        if is_outline {
            return false;
        }
        let mut line = gap.to_owned();
        write_flow(&mut line, node);
        let column = self.text.len() - self.text.rfind('\n').map_or(0, |newline| newline + 1);
        let fits = column + line.len() <= WIDTH && !line.contains("\\n");
        if fits {
            self.text.extend([&line, "\n"]);
        }
        fits
    }

    fn leaf(&mut self, node: &Node, indent: usize) {
        match node.as_str() {
            Some(text) if stays_text(text, false) => self.text.push_str(text),
            Some(text) if suits_literal_block(text) => {
                self.text.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
                for line in text.lines() {
                    self.indent(if line.is_empty() { 0 } else { indent });
                    self.text.extend([line, "\n"]);
                }
                return;
            }
            Some(text) => write_quoted(self.text, text),
            None => write_flow(self.text, node),
        }
        self.text.push('\n');
    }

    fn indent(&mut self, columns: usize) {
        self.text.extend(std::iter::repeat_n(' ', columns));
    }
}

fn write_flow(out: &mut String, node: &Node) {
    // Writing to a string cannot fail.
    let _ = match &node.value {
        Value::Null => write!(out, "null"),
        Value::Bool(flag) => write!(out, "{flag}"),
        Value::Int(number) => write!(out, "{number}"),
        Value::Float(number) if number.is_nan() => write!(out, ".nan"),
        Value::Float(number) if number.is_infinite() => write!(out, "{}.inf", if *number < 0.0 { "-" } else { "" }),
        // Never with an exponent, which YAML 1.1 reads only after a dot.
        Value::Float(number) => write!(out, "{number}{}", if number.fract() == 0.0 { ".0" } else { "" }),
        Value::Text(_) | Value::Date(_) => return write_text(out, node.text(), true),
        Value::List(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position == 0 { "" } else { ", " });
                write_flow(out, item);
            }
            write!(out, "]")
        }
        Value::Map(map) => {
            out.push('{');
            for (position, (key, value)) in map.entries().iter().enumerate() {
                out.push_str(if position == 0 { "" } else { ", " });
                write_text(out, key, true);
                out.push_str(": ");
                write_flow(out, value);
            }
            write!(out, "}}")
        }
    };
}

fn write_text(out: &mut String, text: &str, in_flow: bool) {
    if stays_text(text, in_flow) { out.push_str(text) } else { write_quoted(out, text) }
}

pub(super) fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if needs_escape(c) => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Control characters, and what YAML 1.1 takes for a line break or refuses.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn stays_text(text: &str, in_flow: bool) -> bool {
    let starts_well = match text.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'$', ..] => {
            yaml_1_1_flag(text).is_none() && !matches!(text, "null" | "Null" | "NULL")
        }
        [b'-', b'-', b'a'..=b'z', ..] => true,
        // Quantities and three-part versions; any other leading digit may be a number or a date to some reader.
        [b'0'..=b'9', ..] => {
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_version = text.bytes().all(|b| b.is_ascii_digit() || b == b'.') && text.matches('.').count() == 2;
            is_version || matches!(unit, "m" | "Ki" | "Mi" | "Gi" | "Ti" | "M" | "G")
        }
        _ => false,
    };
    let is_safe = |(at, byte): (usize, u8)| match byte {
        b' ' => at + 1 < text.len(),
        b':' => text.as_bytes().get(at + 1).is_some_and(|next| *next != b' '),
        b',' => !in_flow,
        _ => false,
    };
    let is_plain = |byte: u8| PLAIN[usize::from(byte)];
    starts_well
        && (text.bytes().all(is_plain) || text.bytes().enumerate().filter(|(_, byte)| !is_plain(*byte)).all(is_safe))
}

/// The bytes that need no quotes anywhere after the first.
const PLAIN: [bool; 256] = {
    let (mut plain, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        plain[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'.' | b'_' | b'/' | b'-' | b'=' | b'$' | b'(' | b')' | b'@' | b'+');
        byte += 1;
    }
    plain
};

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.contains(|c| c != '\n' && needs_escape(c))
        && !text.lines().any(|line| line.ends_with(' '))
}
