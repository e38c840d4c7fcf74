//! What a run makes of one set's findings: the annotations, the Events and the repairs. It is a pure function.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use runner_fleet_core::api::key as ours;
use serde_json::json;

use super::backoff::Backoff;
use super::events::Event;
use crate::doctor::Finding;
use crate::live::Live;
use crate::step::Step;

/// How long Argo CD heeds a recorded finding. It expires so that it blocks nothing if the agent stops. The agent renews
/// it half-way.
const LIFETIME: SignedDuration = SignedDuration::from_mins(30);
/// After a change, the controller gets this long to give the set its listener.
const SETTLING: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_LINE: usize = 500;

#[derive(Default)]
pub struct Record<'a> {
    /// `None` if the set has these annotations already.
    pub annotating: Option<Step>,
    /// For the findings that are new.
    pub events: Vec<Event>,
    /// The repairs to make once the annotations, which count the repairs, have been written.
    pub repairs: Vec<(&'a Finding, &'a Step)>,
}

impl<'a> Record<'a> {
    pub fn of(set: &Live, findings: &[&'a Finding], may_repair: bool, now: Timestamp) -> Self {
        let (mut record, mut backoff) = (Self::default(), Backoff::of(set, now));
        let (mut lines, mut degraded) = (BTreeMap::new(), None);
        let recorded: BTreeSet<_> =
            set.annotation(ours::FINDINGS).lines().filter_map(|line| line.split(':').next()).collect();
        for finding in findings {
            let repair = finding.unattended_repair().filter(|_| may_repair);
            let held_until = repair.and_then(|_| backoff.held_until(finding.name(), now));
            let line = line(finding, held_until);
            match repair {
                Some(step) if held_until.is_none() => record.repairs.push((finding, step)),
                _ if finding.stops_service && !is_settling(set, finding, now) => {
                    degraded = degraded.or(Some(line.clone()));
                }
                _ => {}
            }
            if !lines.contains_key(finding.name()) && !recorded.contains(finding.name()) {
                record.events.push(Event::of_finding(finding));
            }
            lines.entry(finding.name()).or_insert(line);
        }
        for name in record.repairs.iter().map(|(finding, _)| finding.name()).collect::<BTreeSet<_>>() {
            backoff.note_repair(name, now);
        }
        let is_same =
            recorded.iter().eq(lines.keys()) && degraded.is_some() != set.annotation(ours::DEGRADED).is_empty();
        if !is_same || !record.repairs.is_empty() || !lines.is_empty() && is_stale_soon(set, now) {
            record.annotating = Some(annotating(set, &lines, degraded, &backoff, now));
        }
        record
    }
}

fn line(finding: &Finding, held_until: Option<Timestamp>) -> String {
    let cause = finding.message.text().replace(char::is_control, " ");
    let held =
        held_until.map(|time| format!(" (it has come back, and is not repaired again before {})", to_the_second(time)));
    format!("{}: {}{}", finding.name(), &cause[..cause.floor_char_boundary(LONGEST_LINE)], held.unwrap_or_default())
}

fn is_settling(set: &Live, finding: &Finding, now: Timestamp) -> bool {
    finding.may_follow_a_change()
        && set.last_written(&["f:spec"]).is_some_and(|last| now.duration_since(last) < SETTLING)
}

fn generation(set: &Live) -> String {
    set.generation().unwrap_or(0).to_string()
}

fn is_stale_soon(set: &Live, now: Timestamp) -> bool {
    let time_left = set.annotation(ours::FINDINGS_EXPIRE).parse().map(|expiry: Timestamp| expiry.duration_since(now));
    set.annotation(ours::FINDINGS_GENERATION) != generation(set) || !time_left.is_ok_and(|left| left > LIFETIME / 2)
}

/// The health check compares times as text, so they all have this form.
fn to_the_second(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

fn annotating(
    set: &Live,
    lines: &BTreeMap<&str, String>,
    degraded: Option<String>,
    backoff: &Backoff,
    now: Timestamp,
) -> Step {
    let if_any = |value: String| (!lines.is_empty()).then_some(value);
    let annotations = json!({
        ours::FINDINGS: if_any(lines.values().join("\n")),
        ours::DEGRADED: degraded,
        ours::FINDINGS_GENERATION: if_any(generation(set)),
        ours::FINDINGS_EXPIRE: if_any(to_the_second(now.checked_add(LIFETIME).unwrap_or(now))),
        ours::REPAIRS: backoff.to_annotation(),
    });
    let names = if_any(lines.keys().copied().join(", "));
    let outcome = names.map_or("findings cleared".to_owned(), |names| format!("findings recorded: {names}"));
    Step::patch_metadata(set, json!({"annotations": annotations}), outcome)
}
