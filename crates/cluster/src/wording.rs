//! Phrases that the commands share.

use jiff::SignedDuration;
use runner_fleet_core::diagnostic::{Diagnostic, Origin, kind};
use runner_fleet_core::kubernetes::ObjectId;

/// An error for something that we refuse to do. `way_on` says what the user can do about it.
pub fn refusal(message: impl Into<String>, way_on: impl Into<String>) -> Diagnostic {
    kind::REFUSED.at(&Origin::BUILT_IN, message.into(), way_on.into())
}

/// `first (and 4 more)`, or `None` if there are none.
pub fn some_of<'a>(objects: impl IntoIterator<Item = &'a ObjectId>) -> Option<String> {
    let mut objects = objects.into_iter();
    let first = objects.next()?;
    Some(match objects.count() {
        0 => first.to_string(),
        more => format!("{first} (and {more} more)"),
    })
}

/// `5 min`, `3 h 5 min` or `2 d 3 h`.
pub fn age(time: SignedDuration) -> String {
    match (time.as_hours() / 24, time.as_hours() % 24, time.as_mins() % 60) {
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}
