//! Whose each object is. This one model serves every command that changes a cluster.
//!
//! An object is a fleet's if the fleet's inventory lists it and it is that object: by its UID or, after a restore, by
//! its label. Where there is no inventory, as under kubectl or Argo CD, the label and the fleet's file decide.

mod environment;
mod search;
mod standing;
mod strays;

pub use environment::other_environment;
pub use search::{Intent, Ownership, places, read_inventories};
pub use standing::{Difference, Objection, Standing, reconciler};
pub use strays::Strays;
