//! One unattended run: it follows the schedules, records each set's findings on it, and makes repairs.
//!
//! All that it remembers is on the sets. Each set is dealt with by itself, so one that fails does not stop the rest.

mod backoff;
mod events;
mod task;

mod record;

mod run;

pub use run::run;
pub use task::{Sets, Task};
