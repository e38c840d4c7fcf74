//! The objects and values files that the command line leads to.

use runner_fleet_core::yaml::Node;

use super::file::File;

#[derive(Default)]
pub(super) struct Input {
    /// As files have them, or as kustomize has built them.
    pub objects: Vec<Node>,
    /// The values files on the command line, in its order.
    pub named_values: Vec<File>,
    /// Those that lie in a folder. Nothing says yet that they are in use.
    pub found_values: Vec<File>,
}
