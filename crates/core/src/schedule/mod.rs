//! A minimum of runners that changes with the time. Nothing here reads a clock.

mod window;

mod read;
#[cfg(test)]
mod tests;

use std::collections::BinaryHeap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use read::DAY_NAMES;
use window::{MINUTES_IN_A_WEEK, Window};

use crate::api::key as ours;
use crate::diagnostic::Diagnostic;
use crate::yaml::Node;

pub struct Schedule {
    zone: TimeZone,
    /// The minimum outside all windows.
    base: u32,
    windows: Vec<Window>,
    /// What it was read from: the fleet's `schedule`, and the base as `minRunners`.
    source: Node,
}

impl Schedule {
    /// `written` is a runner's merged `schedule`. One with no window is no schedule.
    pub fn new(written: &Node, base: u32) -> Result<Option<Self>, Vec<Diagnostic>> {
        let mut source = written.clone();
        source.set(&["minRunners"], base);
        Ok(Some(read::schedule(source)?).filter(|schedule| !schedule.windows.is_empty()))
    }

    /// The one that a set carries, in a manifest or in a cluster. The error is a message.
    pub fn of_set(set: &Node) -> Result<Option<Self>, String> {
        let Some(annotation) = set.metadata().annotations()[ours::SCHEDULE].as_str() else { return Ok(None) };
        let source = serde_json::from_str(annotation).map_err(|error| format!("it is not JSON: {error}"))?;
        let first =
            |errors: Vec<Diagnostic>| errors.first().map(|error| error.message.text().to_owned()).unwrap_or_default();
        read::schedule(source).map(Some).map_err(first)
    }

    /// Sets keep this in clusters, so every later release has to read it.
    pub fn to_annotation(&self) -> String {
        serde_json::json!(self.source.sorted()).to_string()
    }

    pub fn minimum_at(&self, time: Timestamp) -> u32 {
        let wall_clock = self.zone.to_datetime(time);
        let open = self.windows.iter().filter(|window| window.is_open(wall_clock));
        open.map(|window| (window.has_dates(), window.minimum)).max().map_or(self.base, |(_, minimum)| minimum)
    }

    pub fn highest(&self) -> u32 {
        self.windows.iter().map(|window| window.minimum).fold(self.base, u32::max)
    }

    /// The minimum, summed over each minute of a week in which no dated window opens and the clocks do not change.
    fn idle_minutes_in_a_week(&self) -> u64 {
        let spans = self.windows.iter().flat_map(|window| window.spans_of_a_week().map(|span| (span, window.minimum)));
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort_unstable_by_key(|(span, _)| span.start);
        let (mut spans, mut open) = (spans.into_iter().peekable(), BinaryHeap::new());
        let (mut minute, mut total) = (0, 0);
        while minute < MINUTES_IN_A_WEEK {
            while let Some((span, minimum)) = spans.next_if(|(span, _)| span.start <= minute) {
                open.push((minimum, span.end));
            }
            while open.peek().is_some_and(|(_, end)| *end <= minute) {
                open.pop();
            }
            let (minimum, end) = open.peek().copied().unwrap_or((self.base, MINUTES_IN_A_WEEK));
            let next = spans.peek().map_or(end, |(span, _)| span.start.min(end));
            total += u64::from(minimum) * u64::from(next - minute);
            minute = next;
        }
        total
    }
}

/// How many idle runners a set is to have.
#[derive(Clone, Copy)]
pub enum Minimum<'a> {
    Fixed(u32),
    Scheduled(&'a Schedule),
}

impl Minimum<'_> {
    pub fn highest(self) -> u32 {
        match self {
            Self::Fixed(count) => count,
            Self::Scheduled(schedule) => schedule.highest(),
        }
    }

    pub fn at(self, time: Timestamp) -> u32 {
        match self {
            Self::Fixed(count) => count,
            Self::Scheduled(schedule) => schedule.minimum_at(time),
        }
    }

    /// Idle runner-hours in an ordinary week, in thousandths and rounded to a tenth.
    pub fn idle_hours_in_a_week(self) -> u128 {
        let minutes = match self {
            Self::Fixed(count) => u64::from(count) * u64::from(MINUTES_IN_A_WEEK),
            Self::Scheduled(schedule) => schedule.idle_minutes_in_a_week(),
        };
        u128::from((minutes + 3) / 6) * 100
    }
}
