//! What a run is to do.

use crate::inventory::PART_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Apply,
    /// Only say what would change, whichever tool applies the fleet. Such a tool may prune without an inventory.
    Plan,
    /// Delete the fleet, by applying an empty one in its place.
    Teardown,
}

#[derive(Clone)]
pub struct Options {
    pub goal: Goal,
    /// Without this, the run ends after its plan.
    pub is_confirmed: bool,
    pub adopts: bool,
    pub allows_replace: bool,
    pub skips_preflight: bool,
    /// Whether the run ends only when the changed sets are ready.
    pub waits: bool,
    /// The most text in one ConfigMap of the inventory.
    pub part_bytes: usize,
}

impl Options {
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            is_confirmed: false,
            adopts: false,
            allows_replace: false,
            skips_preflight: goal != Goal::Apply,
            waits: false,
            part_bytes: PART_BYTES,
        }
    }
}
