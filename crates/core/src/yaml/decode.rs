//! Bytes, as editors and shells save them, to text.

use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Origin, kind};

pub const MAX_INPUT_BYTES: usize = 32 << 20;

pub fn too_large(name: &str) -> Diagnostic {
    kind::LIMIT.at(&Origin::named(name), "the input is over the limit of 32 MiB", "split it into several runs")
}

/// Takes UTF-8, with or without a byte order mark, and UTF-16 with one.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Rc<str>, Diagnostic> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(too_large(name));
    }
    let undecodable = |what: &str| Err(kind::IO.at(&Origin::named(name), what, "save the file as UTF-8"));
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = 1 + text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().matches('\n').count();
        return undecodable(&format!("line {line} is not {}", encoding.name()));
    }
    if text.contains('\0') {
        return undecodable("the text holds NUL bytes, as UTF-16 without a byte order mark does");
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}
