//! When each version of GitHub's runner was superseded.

use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::Version;

const GRACE_DAYS: i32 = 30;
/// Minor versions of runner 2, each with the day on which ARC's repository took it up: its release, or a little later.
const RELEASES: [(u32, Date); 12] = [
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
];

/// A day by which GitHub had stopped giving jobs to `image`, if that is its runner, from any mirror, and a known
/// version.
pub fn runner_expiry(image: &str) -> Option<Date> {
    if !image.split(['/', ':']).any(|part| part == "actions-runner") {
        return None;
    }
    let tag = Version::tag_of(image)?;
    let minor: u32 = tag
        .trim_start_matches('v')
        .strip_prefix("2.")?
        .split('.')
        .next()?
        .parse()
        .ok()
        .filter(|minor| *minor >= 200)?;
    RELEASES.iter().find(|(newer, _)| *newer > minor)?.1.checked_add(GRACE_DAYS.days()).ok()
}
