//! What a run tells the user before it acts. It is a pure function of an assessment.

use std::collections::{HashMap, HashSet};

use super::assessment::Assessment;
use super::keeping::Keeping;
use super::options::Goal;
use super::versions::Serving;
use super::{minimums, notes, steps_listed};
use crate::arc;
use crate::cluster::live::{Live, Runner, Set};
use crate::cluster::outlived;
use crate::cluster::snapshot::by_set;
use crate::diagnostic::redact;
use crate::inspect::plan::{self, Action, Change, Plan, Side};
use crate::kubernetes::ObjectId;
use crate::render::Stage;

pub struct Preview {
    pub plan: Plan,
    /// What the plan does not say: what is left as it is, and why.
    pub notes: Vec<String>,
    /// Whether others have added fields to the fleet's objects.
    pub has_additions: bool,
    text: String,
}

impl Preview {
    pub fn of(assessment: &Assessment<'_>) -> Self {
        let plan = plan_of(assessment);
        let text = match assessment.options.goal {
            Goal::Teardown => {
                let what = format!(
                    "{} at {}",
                    assessment.ownership.recorded.identity,
                    redact(&assessment.observation.address)
                );
                steps_listed::text(&what, doomed(assessment).map(|live| (Stage::of(&live.id, live.tree()), &live.id)))
            }
            Goal::Apply | Goal::Plan => plan::text(std::slice::from_ref(&plan)),
        };
        Self { plan, notes: notes::all(assessment), has_additions: !notes::additions(assessment).is_empty(), text }
    }
}

/// What the user has been told in this run. The preview of each look passes through here before any of its steps is
/// made.
#[derive(Default)]
pub struct Shown {
    changes: Option<HashSet<(ObjectId, Action, String)>>,
    notes: HashSet<String>,
}

impl Shown {
    /// The text for what is new in `preview`. If it has a change that no earlier plan showed, that is the whole plan
    /// again.
    pub fn news(&mut self, preview: &Preview) -> String {
        let facts = Vec::from_iter(preview.plan.changes.iter().flat_map(facts));
        let mut text = match &self.changes {
            None => preview.text.clone(),
            Some(known) if facts.iter().all(|fact| known.contains(fact)) => String::new(),
            Some(_) => {
                format!("The cluster has changed since that plan. This is what is left to do:\n{}", preview.text)
            }
        };
        self.changes.get_or_insert_default().extend(facts);
        for note in &preview.notes {
            // A note may be a title and a list, of which only the new lines are shown.
            let mut lines = note.lines();
            let title = lines.next().unwrap_or_default();
            let is_new = self.notes.insert(title.to_owned());
            let listed = Vec::from_iter(lines.filter(|line| self.notes.insert(format!("{title}{line}"))));
            if is_new || !listed.is_empty() {
                text.extend([title].into_iter().chain(listed).flat_map(|line| [line, "\n"]));
            }
        }
        text
    }
}

/// Splits a change into single facts, to compare it with earlier plans. Re-creating an object counts as a deletion and
/// a creation.
fn facts(change: &Change) -> Vec<(ObjectId, Action, String)> {
    let fact = |action, path: &str| (change.id.clone(), action, path.to_owned());
    // A scheduled set gets its minimum just after it is made.
    let minimum = fact(Action::Update, "spec.minRunners");
    match change.action {
        Action::Recreate => vec![fact(Action::Delete, ""), fact(Action::Create, ""), minimum],
        Action::Create => vec![fact(Action::Create, ""), minimum],
        Action::Delete => vec![fact(Action::Delete, "")],
        _ => change.paths().map(|path| fact(Action::Update, path)).collect(),
    }
}

fn doomed<'a>(assessment: &Assessment<'a>) -> impl Iterator<Item = &'a Live> {
    let surplus = assessment.fates.iter().filter(|(_, fate)| fate.is_deletion()).map(|(live, _)| *live);
    let outlived = assessment.outlived().into_iter().filter(|_| assessment.options.goal != Goal::Plan);
    let outlived = outlived.filter(|live| outlived::retirement(live, assessment.snapshot).is_some());
    surplus.chain(assessment.forgotten_listeners()).chain(outlived)
}

fn plan_of(assessment: &Assessment<'_>) -> Plan {
    let (mut old, mut new) = (Side::default(), Side::of(&assessment.desired.fleets));
    for item in &assessment.items {
        let (id, before) = (&item.manifest.id, item.live.filter(|live| !live.is_terminating()).map(Live::content));
        let after = if item.is_due { Some(item.outcome.clone()) } else { before.clone() };
        let after = after.map(|outcome| minimums::in_outcome(assessment, item, outcome));
        old.objects.extend(before.map(|content| (id.clone(), content)));
        new.objects.extend(after.map(|content| (id.clone(), content)));
    }
    old.objects.extend(doomed(assessment).map(|live| (live.id.clone(), live.content())));
    // A set that is not the fleet's is in the plan only if one of the fleet's would take its scale set.
    for foreign_set in assessment.foreign_sets_in_the_way() {
        old.objects.insert(foreign_set.id.clone(), foreign_set.content());
        new.objects.insert(foreign_set.id.clone(), foreign_set.content());
    }
    let keeping = &assessment.observation.keeping;
    // Only `apply` waits until the controller has lost the right to delete sets. Under another tool they are at risk.
    let is_racing = assessment.options.goal == Goal::Plan && *keeping == Keeping::OnceNarrowed;
    let mut plan = Plan::knowing(&old, &new, keeping.keeps_sets() && !is_racing);
    let (jobs, serving) =
        (by_set(assessment.snapshot.busy_runners()), Serving::after(assessment.desired, assessment.snapshot));
    for change in &mut plan.changes {
        as_applied(change, assessment, &jobs);
        if matches!(change.action, Action::Create | Action::Recreate) {
            change.notes.extend(minimums::of_new_set(assessment, &change.id));
        }
        let restarts_listener =
            change.id.is(arc::SET) && matches!(change.action, Action::Roll | Action::RestartListener);
        if restarts_listener && serving.pod(&change.id.namespace).is_some_and(|pod| pod.updates_eventually()) {
            change.notes.push(format!(
                "Service stops: with `updateStrategy: eventual`, it gets its listener back when its running jobs have \
                 finished ({} now) and no idle runner is left.",
                jobs.get(&change.id).map_or(0, Vec::len)
            ));
        }
    }
    plan
}

type Jobs<'a> = HashMap<ObjectId, Vec<Runner<'a>>>;

/// Rewrites a change as `apply` will make it. One that is unsafe for other tools becomes a deletion, a wait and a
/// creation.
fn as_applied(change: &mut Change, assessment: &Assessment<'_>, jobs: &Jobs<'_>) {
    let (live, is_ours_to_apply) = (assessment.snapshot.get(&change.id), assessment.options.goal != Goal::Plan);
    if change.action == Action::Create && live.is_some_and(Live::is_terminating) {
        change.action = Action::Recreate;
        change.notes = vec![
            "It is being deleted, which an apply does not undo. It can be made again once it has gone.".to_owned(),
        ];
        change.notes.extend(live.and_then(Live::as_set).map(|old| service_stops(old, &change.id, jobs)));
    } else if let Some(old) = assessment.successors.get(&change.id).filter(|_| is_ours_to_apply) {
        change.action = match live {
            None => Action::Create,
            Some(_) if assessment.is_going(&change.id) => Action::Recreate,
            Some(_) => Action::Roll,
        };
        // The first note of an unsafe change is its cause, and the others are the steps that this run takes.
        change
            .notes
            .truncate(usize::from(change.action == Action::Recreate && assessment.observation.keeping.keeps_sets()));
        change.notes.push(service_stops(*old, &change.id, jobs));
    } else if is_ours_to_apply && change.action == Action::Delete && live.is_some_and(|live| live.as_set().is_none()) {
        let is_outlived = change.id.is(arc::EPHEMERAL_SET);
        change.notes =
            Vec::from_iter(is_outlived.then(|| "The new controller makes its own. Running jobs finish.".to_owned()));
    }
}

fn service_stops(old: Set<'_>, new: &ObjectId, jobs: &Jobs<'_>) -> String {
    let first = if old.id == *new { "the old set".to_owned() } else { format!("{}/{}", old.id.namespace, old.id.name) };
    format!(
        "Service stops: {first} is deleted first, and no job starts on `{}` until its running jobs have finished \
         ({} now) and this set is made.",
        arc::runs_on(old.tree()),
        jobs.get(&old.id).map_or(0, Vec::len)
    )
}
