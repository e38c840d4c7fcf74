//! When one window is open, by the clock on the wall.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Weekday};

pub const MINUTES_IN_A_DAY: u16 = 24 * 60;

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

    /// The minutes of a day at which it may open or close.
    pub fn edges(&self) -> [u16; 2] {
        [self.from, self.to]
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

pub fn at_minute(day: Date, minute: u16) -> DateTime {
    DateTime::from(day).saturating_add(SignedDuration::from_mins(minute.into()))
}
