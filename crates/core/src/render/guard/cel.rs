//! Pieces of CEL.

/// A CEL string. JSON's escapes are a subset of CEL's.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The optional value at `path`.
pub fn select(root: &str, path: &[&str]) -> String {
    let step = |key: &&str| if key.contains(['/', '-']) { format!("[?{}]", quoted(key)) } else { format!(".?{key}") };
    root.to_owned() + &path.iter().map(step).collect::<String>()
}

/// The text at `path`, or the empty one.
pub fn text_at(root: &str, path: &[&str]) -> String {
    format!("{}.orValue(\"\")", select(root, path))
}

pub fn has_label(label: &str, value: &str) -> String {
    format!("oldObject.metadata.?labels[?{}].orValue(\"\") == {}", quoted(label), quoted(value))
}
