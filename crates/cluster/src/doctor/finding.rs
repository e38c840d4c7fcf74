//! A fault, with its cause and cure.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;
use indexmap::map::Entry;
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::ObjectId;

use super::{Problem, Repairs};
use crate::step::Step;

pub struct Finding {
    pub problem: Problem,
    /// The objects that it concerns.
    pub objects: Vec<ObjectId>,
    /// It is false for a finding that explains a queue and is intended, such as a set at its maximum.
    pub is_fault: bool,
    /// Whether its sets can start no job.
    pub stops_service: bool,
    /// Its text is the cause, and its help the cure.
    pub message: Message,
    pub(super) repair: Option<Repair>,
}

pub(super) struct Repair {
    pub step: Step,
    pub needs: Repairs,
}

impl Problem {
    pub(crate) fn at(self, object: &ObjectId, cause: impl AsRef<str>, cure: impl AsRef<str>) -> Finding {
        self.anywhere(cause, cure).concerning(vec![object.clone()])
    }

    /// A finding that is about no object in particular.
    pub(crate) fn anywhere(self, cause: impl AsRef<str>, cure: impl AsRef<str>) -> Finding {
        let message = Message::new(cause, cure);
        Finding { problem: self, objects: Vec::new(), is_fault: true, stops_service: false, message, repair: None }
    }
}

impl Finding {
    pub fn name(&self) -> &'static str {
        self.problem.name()
    }

    /// `context` goes before the cause.
    pub(super) fn of(self, object: &ObjectId, context: &str) -> Self {
        Self { objects: vec![object.clone()], message: self.message.after(context), ..self }
    }

    pub(crate) fn concerning(self, objects: Vec<ObjectId>) -> Self {
        Self { objects, ..self }
    }

    /// Removes all sets but `sets` from the finding. It returns `None` if the finding is only about other sets.
    pub(crate) fn narrowed_to(mut self, sets: &BTreeSet<ObjectId>) -> Option<Self> {
        let is_general = self.objects.is_empty();
        self.objects.retain(|id| !id.is(arc::SET) || sets.contains(id));
        (is_general || !self.objects.is_empty()).then_some(self)
    }

    /// The step that gets a set a working listener, if that is its repair.
    pub(crate) fn repair_of_listener(&self) -> Option<&Step> {
        let is_about_listener =
            [Problem::DeadListener, Problem::OrphanedListener, Problem::OutdatedRunner, Problem::ListenerWithheld]
                .contains(&self.problem);
        self.repair.as_ref().filter(|_| is_about_listener).map(|repair| &repair.step)
    }

    /// The repair, if it cannot lose a job. Reviving an Outdated set can: the set takes a job, and may fail it again.
    pub(crate) fn unattended_repair(&self) -> Option<&Step> {
        let repair = self
            .repair
            .as_ref()
            .filter(|repair| repair.needs == Repairs::Safe && self.problem != Problem::OutdatedRunner)?;
        Some(&repair.step)
    }

    /// Whether every set has it for some seconds after a change.
    pub(crate) fn may_follow_a_change(&self) -> bool {
        [Problem::NoListener, Problem::NotRegistered].contains(&self.problem)
    }

    pub(super) fn stopping_service(self) -> Self {
        Self { stops_service: true, ..self }
    }

    pub(super) fn intended(self) -> Self {
        Self { is_fault: false, ..self }
    }

    pub(super) fn repaired_by(self, step: Step) -> Self {
        Self { repair: Some(Repair { step, needs: Repairs::Safe }), ..self }
    }

    pub(super) fn forced_by(self, step: Step) -> Self {
        Self { repair: Some(Repair { step, needs: Repairs::Forced }), ..self }
    }
}

/// Merges the findings that have the same cause. One with a repair stays apart, because a repair is for one object.
pub(super) fn one_for_each_cause(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged = IndexMap::new();
    for (at, finding) in findings.into_iter().enumerate() {
        match merged.entry((finding.problem, finding.message.clone(), finding.repair.as_ref().map(|_| at))) {
            Entry::Vacant(vacant) => drop(vacant.insert(finding)),
            Entry::Occupied(mut first) => first.get_mut().objects.extend(finding.objects),
        }
    }
    for finding in merged.values_mut() {
        finding.objects.dedup();
    }
    merged.into_values().collect()
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_NAMED: usize = 3;
        let mut named: Vec<_> = self.objects.iter().take(MOST_NAMED).map(ObjectId::to_string).collect();
        if self.objects.len() > MOST_NAMED {
            named.push(format!("and {} more", self.objects.len() - MOST_NAMED));
        }
        let object = if named.is_empty() { String::new() } else { format!(": {}", named.join(", ")) };
        writeln!(f, "{}{object}\n  cause: {}\n  cure:  {}", self.name(), self.message.text(), self.message.help())
    }
}
