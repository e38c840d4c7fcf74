//! What a run tells the user before it acts. Each change in it comes from a step of the list.

use std::collections::{HashMap, HashSet};

use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::inspect::plan::{self, Action, Change, Plan, Side};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::render::Stage;
use runner_fleet_core::view::SetSpec;

use super::assessment::Assessment;
use super::list::List;
use super::options::Goal;
use super::survival::SetSurvival;
use super::versions::Serving;
use super::{notes, steps_listed};
use crate::live::{Live, Runner, Set};
use crate::snapshot::{BySet, Lives};
use crate::step::Step;

pub struct Preview {
    pub plan: Plan,
    /// What the plan does not say: what is left as it is, and why.
    pub notes: Vec<Message>,
    /// Whether the cluster has values that are not the fleet's, and that no step changes.
    pub has_deviations: bool,
    text: String,
}

impl Preview {
    pub fn of(list: &List<'_>, assessment: &Assessment<'_>) -> Self {
        let plan = plan_of(list, assessment);
        let text = match assessment.options.goal {
            Goal::Teardown => {
                let what = format!("{} at {}", assessment.ownership.recorded.identity, assessment.observation.address);
                let emptied = list.steps().filter(|step| matches!(step, Step::Apply { .. })).filter_map(Step::object);
                let objects = list.removed.values().copied().chain(emptied);
                steps_listed::text(&what, objects.map(|live| (Stage::of(&live.id, live.tree()), &live.id)))
            }
            Goal::Apply | Goal::Plan => plan::text(std::slice::from_ref(&plan)),
        };
        let (deviations, mut notes) = (notes::deviations(assessment), notes::all(assessment));
        let has_deviations = !deviations.is_empty();
        notes.extend(deviations);
        // Where another manager has the same values, this step changes none.
        let released = list.steps().filter(|step| matches!(step, Step::Apply { .. })).map(Step::id);
        let released = released
            .filter(|id| assessment.options.goal == Goal::Apply && !assessment.desired.objects.contains_key(id));
        notes.extend(
            released.map(|id| Message::note(format!("{id}: it stays, and the fleet gives up its fields there."))),
        );
        let records =
            list.steps().find(|step| matches!(step, Step::Record(_))).and(assessment.ownership.address.as_ref());
        notes.extend(records.map(|address| {
            Message::note(format!("The run is recorded in the inventory {}/{}.", address.namespace, address.name))
        }));
        Self { plan, notes, has_deviations, text }
    }
}

/// What the user has been told in this run. The preview of each look passes through here before any of its steps is
/// made.
#[derive(Default)]
pub struct Shown {
    changes: Option<HashSet<(ObjectId, Action, String)>>,
    /// The text of each note, with the items that it has listed.
    notes: HashMap<String, HashSet<String>>,
}

impl Shown {
    /// The text for what is new in `preview`. If it has a change that no earlier plan showed, that is the whole plan
    /// again.
    pub fn news(&mut self, preview: &Preview) -> String {
        let facts: Vec<_> = preview.plan.changes.iter().flat_map(facts).collect();
        let mut text = match &self.changes {
            None => preview.text.clone(),
            Some(known) if facts.iter().all(|fact| known.contains(fact)) => String::new(),
            Some(_) => {
                format!("The cluster has changed since that plan. This is what is left to do:\n{}", preview.text)
            }
        };
        self.changes.get_or_insert_default().extend(facts);
        for note in &preview.notes {
            let is_new = !self.notes.contains_key(note.text());
            let listed = self.notes.entry(note.text().to_owned()).or_default();
            let items: Vec<_> = note.items().iter().filter(|item| listed.insert((*item).clone())).collect();
            if is_new || !items.is_empty() {
                text += &format!("{}\n", Message::list(note.text(), items));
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
    let mut facts = match change.action {
        Action::Recreate => vec![fact(Action::Delete, ""), fact(Action::Create, ""), minimum],
        Action::Create => vec![fact(Action::Create, ""), minimum],
        Action::Delete => vec![fact(Action::Delete, "")],
        _ => change.paths().map(|path| fact(Action::Update, path)).collect(),
    };
    if change.stops_service {
        facts.push(fact(Action::Recreate, ""));
    }
    facts
}

/// The objects before the list and after it. Those that it leaves alone are there for the rights and the capacity. A set
/// that is not the fleet's is among them only if one of the fleet's would take its scale set.
fn sides(list: &List<'_>, assessment: &Assessment<'_>) -> (Side, Side) {
    let (mut old, mut new) = (Side::default(), Side::of(&assessment.desired.fleets));
    let wanted = assessment.items.iter().filter_map(|item| item.live).filter(|live| !live.is_terminating());
    for live in wanted.chain(assessment.foreign_sets_in_the_way().into_iter().map(|set| set.live)) {
        old.objects.insert(live.id.clone(), live.content());
    }
    new.objects = old.objects.clone();
    for (id, live) in list
        .removed
        .iter()
        .filter(|(id, _)| !assessment.desired.objects.contains_key(id) || assessment.items.is_empty())
    {
        old.objects.insert((*id).clone(), live.content());
    }
    for step in list.steps() {
        match step {
            Step::Apply { manifest, over, outcome, .. } => {
                old.objects.extend(over.iter().map(|live| (live.id.clone(), live.content())));
                new.objects.insert(manifest.id.clone(), outcome.clone());
            }
            Step::Minimum(set, minimum) => {
                let of_fleet = || SetSpec::of(&assessment.desired.objects.get(&set.id)?.tree).min_runners().as_int();
                let after = new.objects.entry(set.id.clone()).or_insert_with(|| set.content());
                after.remove(&["spec", "minRunners"]);
                after.set(&["spec", "minRunners"], minimum.or_else(of_fleet));
            }
            // A patch only prepares a deletion.
            Step::Delete(_) | Step::Patch(..) | Step::Record(_) => {}
        }
    }
    (old, new)
}

fn plan_of(list: &List<'_>, assessment: &Assessment<'_>) -> Plan {
    let (old, new) = sides(list, assessment);
    let survival = &assessment.observation.survival;
    // Only `apply` waits until the controller has lost the right to delete sets. Under another tool they are at risk.
    let is_racing = assessment.options.goal == Goal::Plan && *survival == SetSurvival::AfterRoleUpdate;
    let mut plan = Plan::knowing(&old, &new, survival.keeps_sets() && !is_racing);
    let (jobs, serving) =
        (assessment.snapshot.busy_runners().by_set(), Serving::after(assessment.desired, assessment.snapshot));
    for change in &mut plan.changes {
        as_listed(change, list, assessment, &jobs);
        let scheduled = new.objects.get(&change.id).filter(|set| !set.metadata().annotation(ours::SCHEDULE).is_empty());
        if let Some(set) = scheduled
            && matches!(change.action, Action::Create | Action::Recreate)
            && assessment.options.goal == Goal::Apply
        {
            let minimum = SetSpec::of(set).min_runners().as_int().unwrap_or(0);
            change.notes.push(Message::note(format!("spec.minRunners: {minimum}, by its schedule")));
        }
        let restarts_listener =
            change.id.is(arc::SET) && matches!(change.action, Action::Roll | Action::RestartListener);
        if restarts_listener && serving.pod(&change.id.namespace).is_some_and(|pod| pod.updates_eventually()) {
            let running = jobs.of(&change.id).len();
            stop_service(
                change,
                &format!(
                    "with `updateStrategy: eventual`, it gets its listener back when its running jobs have finished \
                     ({running} now) and no idle runner is left."
                ),
            );
        }
    }
    plan
}

type Jobs<'a> = BySet<Runner<'a>>;

/// Words a change as the list makes it. One that is unsafe for other tools becomes a deletion, a wait and a
/// creation.
fn as_listed(change: &mut Change, list: &List<'_>, assessment: &Assessment<'_>, jobs: &Jobs<'_>) {
    let (live, is_ours_to_apply) = (assessment.snapshot.get(&change.id), assessment.options.goal != Goal::Plan);
    if change.action == Action::Create && live.is_some_and(Live::is_terminating) {
        change.action = Action::Recreate;
        change.notes = vec![Message::note(
            "It is being deleted, which an apply does not undo. It can be made again once it has gone.",
        )];
        if let Some(old) = live.and_then(Live::as_set) {
            wait_for_deletion(change, old, jobs);
        }
    } else if let Some(old) = assessment.successors.get(&change.id)
        && is_ours_to_apply
    {
        change.action = match live {
            None => Action::Create,
            Some(_) if list.removed.contains_key(&change.id) => Action::Recreate,
            Some(_) => Action::Roll,
        };
        // The first note of an unsafe change is its cause, and the others are the steps that this run takes.
        change
            .notes
            .truncate(usize::from(change.action == Action::Recreate && assessment.observation.survival.keeps_sets()));
        wait_for_deletion(change, *old, jobs);
    } else if is_ours_to_apply && change.action == Action::Delete && live.is_some_and(|live| live.as_set().is_none()) {
        change.notes.clear();
        if change.id.is(arc::EPHEMERAL_SET) {
            change.notes.push(Message::note("The new controller makes its own. Running jobs finish."));
        } else if live.is_some_and(|live| live.label("owner") == "helm") {
            change.notes.push(Message::note(
                "It is Helm's record, by which `helm uninstall` would delete what the fleet takes over.",
            ));
        }
    }
}

fn wait_for_deletion(change: &mut Change, old: Set<'_>, jobs: &Jobs<'_>) {
    let first =
        if old.id == change.id { "the old set".to_owned() } else { format!("{}/{}", old.id.namespace, old.id.name) };
    let (runs_on, running) = (arc::runs_on(old.tree()), jobs.of(&old.id).len());
    stop_service(
        change,
        &format!(
            "{first} is deleted first, and no job starts on `{runs_on}` until its running jobs have finished \
             ({running} now) and this set is made."
        ),
    );
}

fn stop_service(change: &mut Change, why: &str) {
    change.stops_service = true;
    change.notes.push(Message::note(format!("Service stops: {why}")));
}
