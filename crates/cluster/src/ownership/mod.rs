//! Whose each object is. This one model serves every command.
//!
//! A fleet is known by the address of its inventory, which the file or `--inventory` states. An object is the fleet's if
//! that inventory lists it and it is that object: by its UID or, after a restore, by its label. Where there is no
//! inventory, as under kubectl or Argo CD, the label and the fleet's file decide.

mod owner;
mod search;

mod identity;
mod permission;
mod strays;

pub use owner::{Owner, Ownership};
pub use permission::{Difference, Objection, WritePermission, reconciler};
pub use search::read_inventories;
pub use strays::Strays;
