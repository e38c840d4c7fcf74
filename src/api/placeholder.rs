//! Text that another tool is meant to fill in.

/// Whether `text` holds `${X}`, `<X>` or `{{ X }}`.
pub fn has_placeholder(text: &str) -> bool {
    [("${", "}"), ("<", ">"), ("{{", "}}")]
        .iter()
        .any(|(open, close)| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close)))
}
