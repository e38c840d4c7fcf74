//! `scheduledOverrides`, as a schedule that has the same minimum at the same instants.
//!
//! Among overrides the first that is active wins, and among windows the highest. So the minimum is worked out for each
//! part of each day, and those parts become windows that never overlap.

use std::collections::BTreeMap;

use jiff::civil::{Date, date};
use jiff::fmt::temporal::Pieces;
use jiff::{Span, Timestamp};
use runner_fleet_core::schedule::DAY_NAMES;
use runner_fleet_core::yaml::{Node, node};

use super::fields;
use crate::intake::Intake;

const DAY: i64 = 24 * 60;
const WEEK: i64 = 7 * DAY;
/// A Monday.
const DAY_ZERO: Date = date(1970, 1, 5);
/// Each day up to the last change is looked at, and may be written out.
const MOST_DAYS: i64 = 10 * 366;

/// Times are in minutes on the schedule's clock, from the start of day 0.
#[derive(Clone, Copy)]
struct Override {
    start: i64,
    length: i64,
    period: Option<i64>,
    last_start: Option<i64>,
    minimum: u32,
}

impl Override {
    fn is_endless(self) -> bool {
        self.period.is_some() && self.last_start.is_none()
    }

    fn is_active(self, time: i64) -> bool {
        let latest = time.min(self.last_start.unwrap_or(time));
        let opened = self.period.map_or(self.start, |period| latest - (latest - self.start).rem_euclid(period));
        (self.start..=time).contains(&opened) && time < opened + self.length
    }

    /// The time from which this override either repeats regularly or is over.
    fn settled(self) -> i64 {
        if self.is_endless() { self.start } else { self.last_start.unwrap_or(self.start).max(self.start) + self.length }
    }
}

/// A part of a day: its start, its end, and the minimum between them.
type Part = (i64, i64, u32);

/// Null if the minimum is always `base`. What was over before `today` does not count.
pub(super) fn of(written: &Node, base: u32, today: Date, intake: &mut Intake<'_>) -> Node {
    let hours = common_offset(written);
    let today = i64::from((today - DAY_ZERO).get_days());
    let overrides: Vec<_> =
        written.items().iter().filter_map(|entry| read(entry, base, hours, today, intake)).collect();
    let mut edges: Vec<_> = overrides
        .iter()
        .flat_map(|period| [period.start, period.start + period.length])
        .map(|time| time.rem_euclid(DAY))
        .collect();
    edges.extend([0, DAY]);
    edges.sort_unstable();
    edges.dedup();
    let minimum_at =
        |time| overrides.iter().find(|period| period.is_active(time)).map_or(base, |period| period.minimum);
    let settled = overrides.iter().map(|period| period.settled().div_euclid(DAY) + 1).max().unwrap_or(today);
    // The same day of the week, once nothing begins or ends any more.
    let usual = |day: i64| settled + (day - settled).rem_euclid(7);
    let (mut weekly, mut dated) = (BTreeMap::<Part, Vec<i64>>::new(), BTreeMap::<Part, Vec<i64>>::new());
    for weekday in 0..7 {
        let unusual = |from| Some(minimum_at(usual(weekday) * DAY + from)).filter(|minimum| *minimum != base);
        for part in parts(&edges, unusual) {
            weekly.entry(part).or_default().push(weekday);
        }
    }
    // In some zone it may still be yesterday.
    for day in today - 1..settled {
        let unusual =
            |from| Some(minimum_at(day * DAY + from)).filter(|minimum| *minimum != minimum_at(usual(day) * DAY + from));
        for part in parts(&edges, unusual) {
            dated.entry(part).or_default().push(day);
        }
    }
    let weekday = |day: i64| DAY_NAMES[day.rem_euclid(7) as usize].to_owned();
    let date = |day: i64| DAY_ZERO.saturating_add(Span::new().try_days(day).unwrap_or_default()).to_string();
    let weekly = weekly.iter().zip(1..).map(|((part, days), number)| {
        (
            format!("weekly-{number}").into(),
            window(*part, node!({"days": ((days.len() < 7).then(|| ranges(days, "-", weekday)))})),
        )
    });
    let dated = dated.iter().zip(1..).map(|((part, days), number)| {
        (format!("dated-{number}").into(), window(*part, node!({"dates": (ranges(days, "..", date))})))
    });
    let windows = Node::map(weekly.chain(dated));
    // The zones `Etc/GMT+1` and the like have their signs the other way round.
    let zone = if hours == 0 { "UTC".to_owned() } else { format!("Etc/GMT{:+}", -hours) };
    if windows.is_empty() {
        if overrides.iter().any(|period| period.minimum != base) {
            intake.left_out(
                &written.origin,
                "these overrides are over, and are left out",
                "add new dates as a `schedule`",
            );
        }
        return Node::default();
    }
    let help = "to follow your clocks through the year, write your zone as `schedule.timeZone` and check the hours";
    intake.note(&written.origin, format!("these keep their hours in {zone} all year, as they did"), help);
    node!({"timeZone": zone, "windows": windows}).at(&written.origin)
}

/// The UTC offset in hours if all entries have the same one, and otherwise 0. Using it keeps the times as the user
/// wrote them.
fn common_offset(written: &Node) -> i64 {
    let seconds = |entry: &Node| Some(Pieces::parse(entry["startTime"].text()).ok()?.to_numeric_offset()?.seconds());
    let offsets: Vec<_> = written.items().iter().map(seconds).collect();
    let common =
        offsets.first().copied().flatten().filter(|first| offsets.iter().all(|offset| *offset == Some(*first)));
    common
        .filter(|seconds| seconds % 3600 == 0)
        .map(|seconds| i64::from(seconds / 3600))
        .filter(|hours| (-12..=14).contains(hours))
        .unwrap_or(0)
}

fn read(entry: &Node, base: u32, hours: i64, today: i64, intake: &mut Intake<'_>) -> Option<Override> {
    let rule = &entry["recurrenceRule"];
    // Day 0 is four days after the epoch.
    let seconds = |time: &Node| Some(time.text().parse::<Timestamp>().ok()?.as_second() + (hours * 60 - 4 * DAY) * 60);
    // A window has whole minutes, and is right at the start of each.
    let minute = |seconds: i64| (seconds + 59).div_euclid(60);
    let (until, count) = (&rule["untilTime"], &entry["minReplicas"]);
    let minimum = if count.is_null() { Some(base) } else { fields::count(count) };
    let last = if until.is_null() { Some(None) } else { seconds(until).map(Some) };
    let (Some(start), Some(end), Some(last), Some(minimum)) =
        (seconds(&entry["startTime"]), seconds(&entry["endTime"]), last, minimum)
    else {
        let help = "write times like `2027-05-01T00:00:00+09:00` and a number; or use `runner-fleet import --live`";
        intake.refuse(&entry.origin, "this override cannot be read", help);
        return None;
    };
    let period = match rule["frequency"].text() {
        "" => None,
        "Daily" => Some(DAY),
        "Weekly" => Some(WEEK),
        other => {
            let help = "a schedule repeats only by the week: list its next dates in a window with `dates`";
            intake.left_out(&rule["frequency"].origin, format!("this `{other}` override is left out"), help);
            return None;
        }
    };
    let last_start = last.filter(|_| period.is_some()).map(|last| minute(start) + (last - start).div_euclid(60));
    let mut own = Override { start: minute(start), length: minute(end) - minute(start), period, last_start, minimum };
    let is_far = |time: i64| time.div_euclid(DAY) > today + MOST_DAYS;
    if own.last_start.is_some_and(is_far) {
        intake.left_out(&until.origin, "this end is over ten years away, and is left out", "remove the window by then");
        own.last_start = None;
    }
    if is_far(own.settled()) {
        intake.left_out(
            &entry.origin,
            "this override reaches over ten years ahead, and is left out",
            "write it as a window with `dates`",
        );
        return None;
    }
    Some(own)
}

/// The parts of a day that have an `unusual` minimum, with equal neighbours joined.
fn parts(edges: &[i64], unusual: impl Fn(i64) -> Option<u32>) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for [from, to] in edges.array_windows() {
        match (unusual(*from), parts.last_mut()) {
            (Some(minimum), Some(last)) if (last.1, last.2) == (*from, minimum) => last.1 = *to,
            (Some(minimum), _) => parts.push((*from, *to, minimum)),
            (None, _) => {}
        }
    }
    parts
}

fn window((from, to, minimum): Part, days: Node) -> Node {
    let time = |minute: i64| (minute % DAY != 0).then(|| format!("{:02}:{:02}", minute / 60, minute % 60));
    days.overlaid(&node!({"from": (time(from)), "to": (time(to)), "minRunners": minimum}))
}

fn ranges(days: &[i64], between: &str, name: impl Fn(i64) -> String) -> Node {
    let range = |run: &[i64]| match run {
        [first, .., last] => format!("{}{between}{}", name(*first), name(*last)),
        _ => run.iter().map(|day| name(*day)).collect(),
    };
    days.chunk_by(|one, next| one + 1 == *next).map(range).collect()
}
