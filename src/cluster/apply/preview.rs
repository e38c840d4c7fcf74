//! What a run tells the user before it acts. It is a pure function of an assessment.

use std::collections::{BTreeMap, HashSet};

use super::assessment::{Assessment, Item};
use super::options::Goal;
use super::steps_listed;
use crate::cluster::inventory::Stored;
use crate::cluster::live::{Live, Set};
use crate::cluster::ownership::Standing;
use crate::cluster::takeover::{self, Takeover};
use crate::cluster::wording::{lines, some_of};
use crate::diagnostic::redact;
use crate::inspect::plan::{self, Action, Change, Plan, Side};
use crate::kubernetes::{Kind, ObjectId};
use crate::render::Stage;

/// No more of an object's added fields are named.
const MOST_FIELDS: usize = 10;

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
        let additions = additions(assessment);
        let has_additions = !additions.is_empty();
        let notes =
            [about_inventory(assessment), takeovers(assessment), additions, left_alone(assessment), strays(assessment)];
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
        Self { plan, notes: notes.concat().iter().map(|note| redact(note)).collect(), has_additions, text }
    }
}

/// What the user has been told in this run. A step is made only after the look that decided it has passed through here.
#[derive(Default)]
pub struct Shown {
    changes: Option<HashSet<(ObjectId, Action, String)>>,
    notes: HashSet<String>,
}

impl Shown {
    /// The text that tells what is new in `preview`. That is the whole plan again, if a change was in none before.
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

/// The things that a change tells of. To re-create an object is to delete it and to create it.
fn facts(change: &Change) -> Vec<(ObjectId, Action, String)> {
    let fact = |action, path: &str| (change.id.clone(), action, path.to_owned());
    match change.action {
        Action::Recreate => vec![fact(Action::Delete, ""), fact(Action::Create, "")],
        Action::Create | Action::Delete => vec![fact(change.action, "")],
        _ => change.paths().map(|path| fact(Action::Update, path)).collect(),
    }
}

fn doomed<'a>(assessment: &Assessment<'a>) -> impl Iterator<Item = &'a Live> {
    let surplus = assessment.fates.iter().filter(|(_, fate)| fate.is_deletion()).map(|(live, _)| *live);
    surplus.chain(assessment.forgotten_listeners())
}

fn plan_of(assessment: &Assessment<'_>) -> Plan {
    let (mut old, mut new) = (Side::default(), Side { teams: assessment.desired.teams.clone(), ..Side::default() });
    for item in &assessment.items {
        let (id, before) = (&item.manifest.id, item.live.filter(|live| !live.is_terminating()).map(Live::content));
        let after = if item.is_due { Some(item.outcome.clone()) } else { before.clone() };
        old.objects.extend(before.map(|content| (id.clone(), content)));
        new.objects.extend(after.map(|content| (id.clone(), content)));
    }
    old.objects.extend(doomed(assessment).map(|live| (live.id.clone(), live.content())));
    // Another's set is in the plan only if one of ours would take its scale set.
    for rival in assessment.rivals() {
        old.objects.insert(rival.id.clone(), rival.content());
        new.objects.insert(rival.id.clone(), rival.content());
    }
    let mut plan = Plan::new(&old, &new);
    if assessment.options.goal != Goal::Plan {
        plan.advice.clear();
    }
    for change in &mut plan.changes {
        as_applied(change, assessment);
    }
    plan
}

/// What is unsafe in one go is here a deletion, a wait and a creation.
fn as_applied(change: &mut Change, assessment: &Assessment<'_>) {
    let is_planned_for_others = assessment.options.goal == Goal::Plan;
    let live = assessment.snapshot.get(&change.id);
    if change.action == Action::Create && live.is_some_and(Live::is_terminating) {
        change.action = Action::Recreate;
        change.notes = vec![
            "It is being deleted, which an apply does not undo. It can be made again once it has gone.".to_owned(),
        ];
    }
    if is_planned_for_others {
        return;
    }
    if let Some(old) = assessment.successors.get(&change.id) {
        change.action = match live {
            None => Action::Create,
            Some(_) if assessment.going.iter().any(|set| set.id == change.id) => Action::Recreate,
            Some(_) => Action::Roll,
        };
        change.notes = vec![service_stops(assessment, *old, &change.id)];
    } else if change.action == Action::Delete && live.is_some_and(|live| live.as_set().is_none()) {
        change.notes.clear();
    }
}

fn service_stops(assessment: &Assessment<'_>, old: Set<'_>, new: &ObjectId) -> String {
    let jobs = assessment.snapshot.busy_runners().filter(|runner| runner.set().as_ref() == Some(&old.id)).count();
    let first = if old.id == *new { "the old set".to_owned() } else { format!("{}/{}", old.id.namespace, old.id.name) };
    format!(
        "Service stops: {first} is deleted first, and no job starts on `{}` until its running jobs have finished \
         ({jobs} now) and this set is made.",
        crate::arc::runs_on(old.tree())
    )
}

fn about_inventory(assessment: &Assessment<'_>) -> Vec<String> {
    let ownership = &assessment.ownership;
    let (identity, mut notes) = (&ownership.recorded.identity, Vec::new());
    let is_teardown = assessment.options.goal == Goal::Teardown;
    if let Some(own) = ownership.own.filter(|_| !is_teardown) {
        let recorded = &own.inventory.identity;
        if !recorded.has_names_of(identity) || recorded.environment != identity.environment {
            notes.push(format!("This takes the place of {own}."));
        }
        if let Some(place) = ownership.place.as_ref().filter(|place| *place != own.id()) {
            notes.push(format!("The inventory moves from {} to {}/{}.", own.name(), place.namespace, place.name));
        }
    }
    if let Some(own) = ownership.own.filter(|_| is_teardown) {
        notes
            .push(format!("The inventory {} is deleted last, unless something that it lists has to stay.", own.name()));
    }
    let is_being_moved = |duplicate: &&&Stored| {
        duplicate.inventory.run.is_some() && ownership.own.is_some_and(|own| own.inventory == duplicate.inventory)
    };
    for duplicate in ownership.duplicates.iter().filter(|duplicate| !is_being_moved(duplicate)) {
        notes.push(format!("The inventory {} is this fleet's too. It is taken in, and deleted.", duplicate.name()));
    }
    for other in &ownership.others {
        let theirs = &other.inventory;
        let is_namesake = theirs.identity.has_names_of(identity) && ownership.own.is_none();
        let lists_ours = assessment
            .sets()
            .any(|set| theirs.declares(&set.manifest.id) && !matches!(set.standing, Standing::Refused(_)));
        if is_namesake || lists_ours {
            notes.push(format!("The cluster also has {other}. What only that one lists is left alone."));
        }
    }
    notes.extend(
        ownership.inventories.unreadable.iter().map(|(_, why)| format!("{why}, so what it lists is not known.")),
    );
    if ownership.may_miss_inventories() && ownership.inventories.unreadable.is_empty() {
        notes.push(
            "This account is forbidden to list ConfigMaps across the cluster, so inventories elsewhere are not known."
                .to_owned(),
        );
    }
    notes
}

fn ours<'a, 'b>(assessment: &'b Assessment<'a>) -> impl Iterator<Item = (&'b Item<'a>, &'a Live, Option<Takeover>)> {
    let written = assessment.items.iter().filter(|item| !matches!(item.standing, Standing::LeftTo(_)));
    written.filter_map(|item| item.live.map(|live| (item, live, Takeover::of(live, assessment.options.adopts))))
}

/// An apply also changes who is recorded for an object's fields, which is in no diff.
fn takeovers(assessment: &Assessment<'_>) -> Vec<String> {
    let mut by_manager: BTreeMap<String, Vec<&ObjectId>> = BTreeMap::new();
    for (item, live, takeover) in
        ours(assessment).filter(|(item, ..)| item.is_due && assessment.options.goal == Goal::Apply)
    {
        let from = takeover.map(|takeover| takeover.from).unwrap_or_default();
        if !from.is_empty() {
            by_manager.entry(format!("from `{}`", from.join("` and `"))).or_default().push(&item.manifest.id);
        } else if live.our_fields().is_none() {
            by_manager.entry("as they are".to_owned()).or_default().push(&item.manifest.id);
        }
    }
    by_manager.into_iter().map(|(from, ids)| format!("These are taken over {from}:{}", lines(ids))).collect()
}

fn additions(assessment: &Assessment<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for (_, live, takeover) in ours(assessment) {
        for (manager, paths) in takeover::additions(live, takeover.as_ref()) {
            let named = Vec::from_iter(paths.iter().take(MOST_FIELDS).map(ToString::to_string)).join(", ");
            let more = if paths.len() > MOST_FIELDS { " and more" } else { "" };
            notes.push(format!(
                "{} also has {named}{more}, set by `{manager}`. That stays, unless you add --adopt.",
                live.id
            ));
        }
    }
    notes
}

fn left_alone(assessment: &Assessment<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for item in &assessment.items {
        if let Standing::LeftTo(holder) = &item.standing {
            notes.push(format!("{} is left as it is: it belongs to {holder}.", item.manifest.id));
        }
    }
    let stays = assessment.fates.iter().filter_map(|(live, fate)| Some((&live.id, fate.reason_to_stay()?)));
    notes.extend(stays.map(|(id, why)| format!("kept {id}: {why}")));
    if assessment.options.goal == Goal::Teardown {
        let listed = assessment.desired.objects.keys().filter(|id| !id.is(Kind::CRD));
        for live in listed
            .filter(|id| !assessment.ownership.recorded.entries.contains_key(id))
            .filter_map(|id| assessment.snapshot.get(id))
        {
            let why = assessment.ownership.passed_on(live).unwrap_or("this fleet did not apply it".to_owned());
            notes.push(format!("kept {}: {why}", live.id));
        }
    }
    notes
}

fn strays(assessment: &Assessment<'_>) -> Vec<String> {
    let (near, far) = (&assessment.strays.near, &assessment.strays.far);
    let mut notes = Vec::new();
    if assessment.options.goal == Goal::Teardown {
        notes.extend(
            near.iter()
                .map(|live| format!("kept {}: it has the fleet's label, but the file does not list it", live.id)),
        );
    } else if !near.is_empty() {
        let title = "These have the fleet's label and are in no inventory, so they stay. --adopt takes them in and prunes them:";
        notes.push(format!("{title}{}", lines(near.iter().map(|live| &live.id))));
    }
    if let Some(sets) = some_of(far.iter().map(|live| &live.id)) {
        notes.push(format!("kept {sets}: it has the fleet's label, but is in another namespace and in no inventory"));
    }
    notes
}
