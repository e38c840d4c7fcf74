//! What each chart makes of its values, said in a fleet's fields.

mod account;
mod added;
mod controller;
mod credentials;
mod plain;
mod pod;
mod set;
mod values;

pub(super) use controller::controller;
pub(super) use set::set;
