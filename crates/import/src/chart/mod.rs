//! Works out what each chart renders from its values, in the fields of a fleet.

mod account;
mod added;
mod controller;
mod plain;
mod pod;
mod set;
mod values;

pub(super) use added::daemon_probe;
pub(super) use controller::{controller, controller_name};
pub(super) use set::set;
