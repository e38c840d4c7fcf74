//! Text that another tool is meant to fill in.

/// Whether `text` holds `${X}`, `$(X)`, `<X>` or `{{ X }}`, or is a `$VARIABLE`.
pub fn has_placeholder(text: &str) -> bool {
    if !text.contains(['$', '<', '{']) {
        return false;
    }
    let is_variable =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    let brackets = [("${", "}"), ("$(", ")"), ("<", ">"), ("{{", "}}")];
    text.strip_prefix('$').is_some_and(is_variable)
        || brackets.iter().any(|(open, close)| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close)))
}
