//! The middle form of import: one set as it runs today, whatever deployed it.

use crate::api::ContainerMode;
use crate::diagnostic::Origin;
use crate::resolve::Scope;
use crate::yaml::Node;

pub struct DeployedSet {
    pub origin: Origin,
    pub scope: Scope,
    pub name: Node,
    pub runs_on: String,
    pub mode: ContainerMode,
    pub has_own_account: bool,
    /// The fields that are written as they are, whatever the mode.
    pub settings: Node,
    /// The whole runner pod and, under `listener`, the listener's, with nothing left to a preset. Without them,
    /// `settings` hold the mode and all that differs from it: a legacy pod cannot be kept as it is.
    pub pods: Option<Node>,
    /// What it needs in `spec`: accounts, roles and secrets.
    pub declarations: Node,
    pub controller_account: Node,
}
