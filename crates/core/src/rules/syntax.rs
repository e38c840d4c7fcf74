//! The syntax of Kubernetes' names and of URLs.

use url::Url;

pub const LABEL_NAME: &str = "use at most 63 lower-case letters, digits and dashes, with no dash at either end";
pub const LABEL_KEY: &str =
    "write `name` or `example.com/name`, the name being at most 63 letters, digits, `-`, `_` and `.`";
pub const LABEL_VALUE: &str = "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";
pub const OBJECT_NAME: &str =
    "use lower-case letters, digits, dashes and dots, starting and ending with a letter or digit";

fn is_word(text: &str, longest: usize, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn is_lower(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// The name of a namespace, container or volume.
pub fn is_dns_label(text: &str) -> bool {
    is_word(text, 63, is_lower, b"-")
}

/// The name of most objects.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_word(part, 253, is_lower, b"-"))
}

/// The name of a role.
pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && !text.contains(['/', '%']) && text.len() <= 180
}

pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, 63, u8::is_ascii_alphanumeric, b"-_.")
}

/// A URL with one of `schemes` and a host. The parser would repair white space and missing slashes, which Go's does
/// not.
pub fn parse_url(text: &str, schemes: &[&str]) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_as_written = text.contains("://") && !text.contains(|c: char| c.is_whitespace() || c.is_control());
    (is_as_written && schemes.contains(&url.scheme()) && url.has_host()).then_some(url)
}
