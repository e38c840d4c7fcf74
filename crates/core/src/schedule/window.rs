//! When one window is open, by the clock on the wall.

use std::ops::{Range, RangeInclusive};

use jiff::civil::{Date, DateTime, Weekday};

pub const MINUTES_IN_A_DAY: u16 = 24 * 60;
pub const MINUTES_IN_A_WEEK: u16 = 7 * MINUTES_IN_A_DAY;

/// The days on which a window opens.
pub enum Days {
    Every,
    Weekly(Vec<Weekday>),
    Dated(Vec<RangeInclusive<Date>>),
}

pub struct Window {
    pub minimum: u32,
    pub days: Days,
    /// In minutes after midnight.
    pub from: u16,
    pub to: u16,
}

impl Window {
    pub fn has_dates(&self) -> bool {
        matches!(self.days, Days::Dated(_))
    }

    /// The minutes after Monday's midnight in which it is open each week. A dated window has none.
    pub fn spans_of_a_week(&self) -> impl Iterator<Item = Range<u16>> {
        let days = Weekday::Monday.cycle_forward().zip(0..7).filter(|(day, _)| match &self.days {
            Days::Every => true,
            Days::Weekly(weekdays) => weekdays.contains(day),
            Days::Dated(_) => false,
        });
        let to = if self.from < self.to { self.to } else { self.to + MINUTES_IN_A_DAY };
        let spans = days.map(move |(_, day)| day * MINUTES_IN_A_DAY + self.from..day * MINUTES_IN_A_DAY + to);
        // Sunday's night ends on Monday.
        spans.flat_map(|span| {
            [span.start..span.end.min(MINUTES_IN_A_WEEK), 0..span.end.saturating_sub(MINUTES_IN_A_WEEK)]
        })
    }

    pub fn is_open(&self, wall_clock: DateTime) -> bool {
        let minute = i32::from(wall_clock.hour()) * 60 + i32::from(wall_clock.minute());
        let (has_opened, has_not_closed) = (minute >= self.from.into(), minute < self.to.into());
        let today = wall_clock.date();
        if self.from < self.to {
            return has_opened && has_not_closed && self.opens_on(today);
        }
        has_opened && self.opens_on(today) || has_not_closed && today.yesterday().is_ok_and(|day| self.opens_on(day))
    }

    fn opens_on(&self, day: Date) -> bool {
        match &self.days {
            Days::Every => true,
            Days::Weekly(weekdays) => weekdays.contains(&day.weekday()),
            Days::Dated(ranges) => ranges.iter().any(|range| range.contains(&day)),
        }
    }
}
