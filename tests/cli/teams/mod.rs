//! Teams, and what the fleet lets them do.

mod files;
mod properties;
pub mod terms;
