//! Objects as the API server has them, with their fields typed.

mod kinds;
mod object;
mod views;

pub use kinds::Phase;
pub use object::{Live, Manager, SCHEDULE_MANAGER};
pub use views::{Controller, CronJob, EphemeralSet, Listener, Pod, Quota, Runner, Set};
