//! Content hashes. They end up in names and stamps, so this encoding must never change.

use std::collections::HashSet;

use ring::digest::SHA256;

use super::write::sorted_entries;
use super::{Node, Value};

/// SHA-256 in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    let hash = ring::digest::digest(&SHA256, bytes);
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    let digits: Vec<_> = hash.as_ref().iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect();
    String::from_utf8(digits).unwrap_or_default()
}

/// The first `length` hex digits of a hash of the tree's value, whatever its key order or YAML style.
pub fn digest(node: &Node, length: usize) -> String {
    let mut bytes = Vec::with_capacity(4096);
    encode(node, &mut bytes);
    let mut hash = sha256_hex(&bytes);
    hash.truncate(length);
    hash
}

fn encode(node: &Node, bytes: &mut Vec<u8>) {
    match &node.value {
        Value::Null => bytes.push(b'n'),
        Value::Bool(flag) => bytes.push(if *flag { b'y' } else { b'x' }),
        Value::Int(number) => tagged(b'i', &number.to_be_bytes(), bytes),
        Value::Float(number) => tagged(b'f', &number.to_be_bytes(), bytes),
        Value::Text(_) | Value::Date(_) => tagged(b't', node.text().as_bytes(), bytes),
        Value::List(items) => {
            bytes.push(b'[');
            for item in items.iter() {
                encode(item, bytes);
            }
            bytes.push(b']');
        }
        Value::Map(_) => {
            bytes.push(b'{');
            for (key, value) in &sorted_entries(node) {
                tagged(b'k', key.as_bytes(), bytes);
                encode(value, bytes);
            }
            bytes.push(b'}');
        }
    }
}

/// No UTF-8 text holds the closing byte, and numbers have a fixed width. The chain copies a short text sooner than
/// musl's `memcpy` does.
fn tagged(tag: u8, content: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend([tag].iter().chain(content).chain(&[0xff]));
}

impl Node {
    /// A list with only the first of any equal items.
    pub fn without_repeats(&self) -> Self {
        let mut seen = HashSet::new();
        let is_new = |item: &&Self| {
            let mut bytes = Vec::new();
            encode(item, &mut bytes);
            seen.insert(bytes)
        };
        self.items().iter().filter(is_new).collect::<Self>().at(&self.origin)
    }
}
