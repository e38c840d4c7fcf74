//! A user's text may hold control characters. A terminal would obey them, and a workflow's log takes a line for a command.

/// `text` on one line, with each control character written as an escape.
pub fn printable(text: &str) -> String {
    if !text.contains(is_obeyed) {
        return text.to_owned();
    }
    text.chars().map(|c| if is_obeyed(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The same for our own text of several lines. A line break within a quotation is the user's.
pub fn printable_lines(text: &str) -> String {
    let (mut shown, mut is_quoted) = (String::new(), false);
    for (position, line) in text.split('\n').enumerate() {
        if position > 0 {
            shown += if is_quoted || line.trim_start().starts_with("::") { "\\n" } else { "\n" };
        }
        is_quoted ^= line.matches('`').count() % 2 == 1;
        shown += &printable(line);
    }
    shown
}

/// With those that reorder a line, or end it.
pub(super) fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
