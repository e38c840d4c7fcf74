//! A team, with the terms that the fleet gives it.

use smol_str::SmolStr;

use super::allowance::Allowance;
use crate::resolve::layer::Frame;

pub struct Tenant {
    pub name: SmolStr,
    pub allowance: Allowance,
    /// Its `defaults` and `overrides`.
    pub frame: Frame,
    /// The GitHub server that the fleet's layers give its runners.
    pub server: String,
}
