//! When each version of GitHub's runner was superseded.

use jiff::Span;
use jiff::civil::{Date, date};

use crate::kubernetes::Image;

const GRACE_DAYS: i64 = 30;
/// From May 2025 to the end of the table, no minor version waited longer than this for the next.
const LONGEST_GAP_DAYS: i64 = 90;
/// Minor versions of runner 2, each with a day by which it was out: that of its release, or a little later.
const RELEASES: [(u32, Date); 14] = [
    (312, date(2024, 1, 22)),
    (321, date(2024, 11, 14)),
    (324, date(2025, 5, 14)),
    (327, date(2025, 7, 23)),
    (328, date(2025, 8, 14)),
    (329, date(2025, 10, 30)),
    (330, date(2025, 11, 21)),
    (331, date(2026, 1, 14)),
    (332, date(2026, 3, 3)),
    (333, date(2026, 3, 23)),
    (334, date(2026, 4, 22)),
    (335, date(2026, 6, 12)),
    (336, date(2026, 7, 20)),
    (338, date(2026, 10, 23)),
];

/// A day by which GitHub has stopped giving jobs to a version.
pub struct Expiry {
    pub day: Date,
    /// It is worked out from the pace of releases, since the table ends before the version's successor.
    pub is_estimate: bool,
}

/// `None` unless `image` is GitHub's runner, from any mirror, with a version as its tag.
pub fn runner_expiry(image: &str) -> Option<Expiry> {
    if !image.split(['/', ':']).any(|part| part == "actions-runner") {
        return None;
    }
    let tag = Image::new(image).tag?;
    let minor: u32 = tag
        .trim_start_matches('v')
        .strip_prefix("2.")?
        .split('.')
        .next()?
        .parse()
        .ok()
        .filter(|minor| *minor >= 200)?;
    let successor = RELEASES.iter().find(|(newer, _)| *newer > minor);
    let (known, released) = successor.or(RELEASES.last())?;
    let unknown_releases = i64::from(minor.saturating_add(1).saturating_sub(*known));
    let wait = Span::new().try_days(unknown_releases * LONGEST_GAP_DAYS + GRACE_DAYS).ok()?;
    Some(Expiry { day: released.checked_add(wait).ok()?, is_estimate: successor.is_none() })
}
