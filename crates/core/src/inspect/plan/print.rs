//! A plan as text and as JSON, and the words that Markdown shares with them.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::capacity::{Capacity, IDLE_HOURS};
use super::fields::FieldChange;
use super::right::Right;
use super::{Action, Change, Plan};
use crate::api::{Amount, credential};
use crate::arc;
use crate::diagnostic::{Message, printable, redact};
use crate::inspect::units;
use crate::yaml::{self, Node, Style, node};

impl Change {
    pub(super) fn verb(&self) -> &'static str {
        match self.action {
            Action::Unsafe => "UNSAFE",
            Action::Recreate => "delete and re-create",
            Action::Delete if self.id.is(arc::SET) => "delete",
            Action::Delete => "no longer rendered",
            Action::Create => "create",
            Action::Roll if self.is_controller => "restart",
            Action::Roll => "roll runners",
            Action::RestartListener => "restart listener",
            Action::Update if self.fields.iter().all(|field| field.path.starts_with("metadata")) => "update metadata",
            Action::Update => "update",
        }
    }

    /// A set goes by its namespace and name alone.
    pub(super) fn subject(&self) -> String {
        match (self.id.is(arc::SET), self.is_controller) {
            (true, _) => format!("{}/{}", self.id.namespace, self.id.name),
            (_, true) => format!("Controller {}/{}", self.id.namespace, self.id.name),
            _ => self.id.to_string(),
        }
    }
}

impl FieldChange {
    /// The old value and the new, each on one line and not much longer than one. Long ones are cut around the place
    /// where they begin to differ.
    pub(super) fn words(&self) -> [String; 2] {
        const LONGEST: usize = 200;
        const CONTEXT: usize = 40;
        let line = |value: &Node| {
            if value.is_null() { "(not set)".to_owned() } else { redact(&yaml::to_yaml(value, Style::Line)) }
        };
        let [old, new] = [&self.old, &self.new].map(line);
        let alike = old.bytes().zip(new.bytes()).take_while(|(one, other)| one == other).count();
        let is_late = alike + CONTEXT > LONGEST && old.len().max(new.len()) > LONGEST;
        let start = if is_late { old.floor_char_boundary(alike - CONTEXT) } else { 0 };
        [old, new].map(|line| {
            let end = line.floor_char_boundary(start + LONGEST);
            let dots = |is_cut| if is_cut { "..." } else { "" };
            format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
        })
    }
}

impl Capacity {
    /// `cpu`, `8`, `16`.
    pub(super) fn words(&self) -> [String; 3] {
        let amount = |amount: Option<u128>| match amount {
            None => "unlimited".to_owned(),
            Some(hours) if self.resource == IDLE_HOURS => units(hours).to_string(),
            Some(amount) => Amount(amount).shown(self.resource),
        };
        [self.resource.to_owned(), amount(self.old), amount(self.new)]
    }
}

impl Plan {
    /// `Sets: 2 create, 1 unchanged.`, and the same for other objects if any changes.
    pub(super) fn summary(&self) -> Vec<String> {
        if self.is_unknown {
            return vec!["OLD does not render, so the changes are not known. NEW has no error.".to_owned()];
        }
        let tally = |is_set: bool| {
            let mut counts: BTreeMap<_, usize> = BTreeMap::new();
            for change in self.changes.iter().filter(|change| change.id.is(arc::SET) == is_set) {
                *counts.entry((change.action, change.verb())).or_default() += 1;
            }
            counts.iter().map(|((_, verb), count)| format!("{count} {verb}")).collect::<Vec<_>>()
        };
        let (mut sets, others) = (tally(true), tally(false));
        if self.unchanged_sets > 0 {
            sets.push(format!("{} unchanged", self.unchanged_sets));
        }
        let sets = format!("Sets: {}.", if sets.is_empty() { "none".to_owned() } else { sets.join(", ") });
        [sets]
            .into_iter()
            .chain((!others.is_empty()).then(|| format!("Other objects: {}.", others.join(", "))))
            .collect()
    }
}

/// Each different text that `print` makes of the plans, with the environments that have it.
pub(super) fn alike(plans: &[Plan], print: fn(&Plan) -> String) -> IndexMap<String, Vec<&str>> {
    let mut texts: IndexMap<_, Vec<_>> = IndexMap::new();
    for plan in plans {
        texts.entry(print(plan)).or_default().extend(plan.environment.as_deref());
    }
    texts
}

pub fn text(plans: &[Plan]) -> String {
    let section = |(body, names): (String, Vec<&str>)| match names[..] {
        [] => body,
        [name] => format!("{}{body}", one_line(&format!("Environment {name}:"))),
        _ => format!("{}{body}", one_line(&format!("Environments {}:", names.join(", ")))),
    };
    alike(plans, body).into_iter().map(section).collect()
}

fn one_line(text: &str) -> String {
    printable(text) + "\n"
}

/// A line that more objects have is printed once, for all of them.
const MOST_REPEATS: usize = 3;

fn widens(right: String) -> String {
    format!("WIDENS RIGHTS: {right}")
}

/// Each change with its own lines, after the lines that many share.
fn changes(plan: &Plan) -> Vec<String> {
    let details = |change: &Change| {
        let fields = change.fields.iter().map(|field| format!("{}: {}", field.path, field.words().join(" -> ")));
        fields
            .chain(plan.rights_of(change).into_iter().map(widens))
            .chain(change.notes.iter().map(Message::on_one_line))
            .collect()
    };
    let details: Vec<Vec<String>> = plan.changes.iter().map(details).collect();
    let heading = |change: &Change| (if change.id.is(arc::SET) { "sets" } else { "objects" }, change.verb());
    let mut sharers: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (position, (change, own)) in plan.changes.iter().zip(&details).enumerate() {
        for line in own {
            sharers.entry((heading(change), line)).or_default().push(position);
        }
    }
    sharers.retain(|_, positions| positions.len() > MOST_REPEATS);
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for ((heading, line), positions) in &sharers {
        groups.entry((heading, positions)).or_default().push(format!("    {line}"));
    }
    let team = |change: &Change| change.team.as_ref().map(|team| format!(" (team {team})")).unwrap_or_default();
    let mut lines = Vec::new();
    for (((kind, verb), positions), shared) in groups {
        let names: Vec<_> =
            positions.iter().map(|at| &plan.changes[*at]).map(|change| change.subject() + &team(change)).collect();
        lines.push(format!("{} {kind}: {verb} ({})", names.len(), names.join(", ")));
        lines.extend(shared);
    }
    for (change, all) in plan.changes.iter().zip(&details) {
        let own: Vec<_> = all.iter().filter(|line| !sharers.contains_key(&(heading(change), *line))).collect();
        if all.is_empty() || !own.is_empty() {
            lines.push(format!("{}: {}{}", change.subject(), change.verb(), team(change)));
            lines.extend(own.into_iter().map(|line| format!("    {line}")));
        }
    }
    lines
}

fn body(plan: &Plan) -> String {
    let mut lines = changes(plan);
    lines.extend(plan.first_rights.iter().flatten().map(|right| widens(plan.masked(right))));
    lines.extend(plan.summary());
    for (is_idle, title) in [(true, "At idle"), (false, "At full scale")] {
        let changes = plan.capacity.iter().filter(|capacity| capacity.is_idle == is_idle).map(Capacity::words);
        let changes: Vec<_> = changes.map(|[resource, old, new]| format!("{resource} {old} -> {new}")).collect();
        if !changes.is_empty() {
            lines.push(format!("{title}: {}.", changes.join(", ")));
        }
    }
    lines.into_iter().chain(plan.advice.iter().map(Message::on_one_line)).map(|line| one_line(&line)).collect()
}

fn right_as_data(plan: &Plan, right: &Right) -> Node {
    let data = plan.hidden.masked(&credential::masked("", &Node::from_typed(right)));
    data.overlaid(&node!({"text": (plan.masked(&right.to_string()))}))
}

pub fn json(plans: &[Plan]) -> Json {
    let of_change = |plan: &Plan, change: &Change| {
        let action = match change.action {
            Action::Unsafe => "unsafe",
            Action::Recreate => "recreate",
            Action::Delete => "delete",
            Action::Create => "create",
            Action::Roll => "roll",
            Action::RestartListener => "restart-listener",
            Action::Update => "update",
        };
        let fields = change.fields.iter().map(|field| json!({"path": field.path, "old": field.old, "new": field.new}));
        json!({
            "kind": change.id.kind.as_str(),
            "namespace": change.id.namespace.as_str(),
            "name": change.id.name.as_str(),
            "team": change.team.as_deref(),
            "action": action,
            "fields": fields.into_iter().collect::<Json>(),
            "rights": change.new_rights.iter().map(|right| right_as_data(plan, right)).collect::<Node>(),
            "notes": change.notes.iter().map(Message::on_one_line).collect::<Vec<_>>(),
        })
    };
    let capacity = |capacity: &Capacity| {
        let scale = if capacity.is_idle { "idle" } else { "fullScale" };
        let (old, new) = (capacity.old.map(units), capacity.new.map(units));
        json!({"scale": scale, "resource": capacity.resource, "old": old, "new": new})
    };
    let plan = |plan: &Plan| {
        json!({
            "environment": plan.environment,
            "changes": plan.changes.iter().map(|change| of_change(plan, change)).collect::<Json>(),
            "unchangedSets": plan.unchanged_sets,
            "capacity": plan.capacity.iter().map(capacity).collect::<Json>(),
            "advice": plan.advice.iter().map(Message::on_one_line).collect::<Vec<_>>(),
            "unknown": plan.is_unknown,
        })
    };
    plans.iter().map(plan).collect()
}
