//! Text to a tree and back. Each node knows its origin.

mod decode;
mod digest;
mod flow;
mod map;
mod parse;
mod scalar;
mod tree;
mod typed;
mod verbatim;
mod write;

pub use decode::{MAX_INPUT_BYTES, decode, too_large};
pub use digest::{digest, sha256_hex};
pub use flow::Flow;
pub use parse::{Document, parse, parse_file};
pub use scalar::{Dialect, yaml_1_1_flag};
pub use smol_str::SmolStr as Key;
pub use tree::{Map, Node, Value};
pub use verbatim::verbatim_items;
pub use write::{Style, to_json, to_yaml, write_document, write_item};

pub use crate::node;
