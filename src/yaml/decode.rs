//! Bytes, as editors and shells save them, to text.

use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Origin, kind};

pub const MAX_INPUT_BYTES: usize = 32 << 20;

pub fn too_large(name: &str) -> Diagnostic {
    kind::LIMIT.at(&Origin::named(name), "the input is over the limit of 32 MiB", "split it into several runs")
}

/// Takes UTF-8, with or without a byte order mark, and UTF-16 with one.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Rc<str>, Diagnostic> {
    let origin = Origin::named(name);
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(too_large(name));
    }
    let undecodable = |what: String| kind::IO.at(&origin, what, "save the file as UTF-8");
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok();
        text.filter(|_| odd.is_empty()).map(Rc::from).ok_or_else(|| undecodable("the text is not valid UTF-16".into()))
    };
    let text: Rc<str> = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => text.trim_start_matches('\u{feff}').into(),
            Err(error) => {
                let line = 1 + bytes.iter().take(error.valid_up_to()).filter(|&&byte| byte == b'\n').count();
                return Err(undecodable(format!("line {line} is not UTF-8")));
            }
        },
    };
    if text.contains('\0') {
        return Err(undecodable("the text holds NUL bytes, as UTF-16 without a byte order mark does".into()));
    }
    Ok(text)
}
