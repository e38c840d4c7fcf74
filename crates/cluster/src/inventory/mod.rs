//! The record of what a fleet has applied. It is stored data: every later release must read these formats.

mod record;
mod stored;

mod fence;

pub use fence::Fence;
pub use record::{Entry, Identity, Inventory};
pub use stored::{Inventories, PART_BYTES, Stored, part_ids};
