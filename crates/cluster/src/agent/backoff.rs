//! How often each finding of a set has been repaired lately. One that keeps coming back is repaired less and less often.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use runner_fleet_core::api::key as ours;
use serde::{Deserialize, Serialize};

use crate::live::Live;

/// One run is left out after the first repair. The pause then doubles.
const FIRST_PAUSE: SignedDuration = SignedDuration::from_mins(9);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(2);
const FORGOTTEN_AFTER: SignedDuration = SignedDuration::from_hours(6);

#[derive(Clone, Deserialize, Serialize)]
struct Repeats {
    count: u32,
    last: Time,
}

/// By the finding's name.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Backoff(BTreeMap<String, Repeats>);

impl Backoff {
    /// A record that someone has spoilt costs one early repair, and is then written afresh.
    pub fn of(set: &Live, now: Timestamp) -> Self {
        let mut backoff: Self = serde_json::from_str(set.annotation(ours::REPAIRS)).unwrap_or_default();
        backoff.0.retain(|_, repeats| now.duration_since(repeats.last.0).abs() < FORGOTTEN_AFTER);
        backoff
    }

    /// When `finding` may be repaired again, if that is later than `now`.
    pub fn held_until(&self, finding: &str, now: Timestamp) -> Option<Timestamp> {
        let repeats = self.0.get(finding)?;
        let pause =
            FIRST_PAUSE.saturating_mul(2_i32.saturating_pow(repeats.count.saturating_sub(1))).min(LONGEST_PAUSE);
        repeats.last.0.checked_add(pause).ok().filter(|until| *until > now)
    }

    pub fn note_repair(&mut self, finding: &str, now: Timestamp) {
        let count = self.0.get(finding).map_or(0, |repeats| repeats.count).saturating_add(1);
        self.0.insert(finding.to_owned(), Repeats { count, last: Time(now) });
    }

    pub fn to_annotation(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| serde_json::json!(self).to_string())
    }
}

#[cfg(test)]
mod tests {
    use jiff::{Timestamp, ToSpan};

    use super::Backoff;

    #[test]
    fn a_finding_that_is_back_at_every_run_is_repaired_ever_less_often() {
        let (mut backoff, mut repaired) = (Backoff::default(), Vec::new());
        for minute in (0..420).step_by(5) {
            let now = Timestamp::UNIX_EPOCH + minute.minutes();
            assert_eq!(backoff.held_until("another", now), None);
            if backoff.held_until("dead-listener", now).is_none() {
                backoff.note_repair("dead-listener", now);
                repaired.push(minute);
            }
        }
        assert_eq!(repaired, [0, 10, 30, 70, 145, 265, 385]);
    }
}
