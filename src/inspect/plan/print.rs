//! A plan as text and as JSON, and the words that Markdown shares with them.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::capacity::{Capacity, IDLE_HOURS};
use super::{Action, Change, Plan};
use crate::api::Amount;
use crate::arc;
use crate::diagnostic::redact;
use crate::inspect::units;
use crate::yaml::{self, Node, Style};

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

/// On one line, and not much longer than one.
pub(super) fn shown(value: &Node) -> String {
    const LONGEST: usize = 200;
    let line = if value.is_null() { "(not set)".to_owned() } else { redact(&yaml::to_yaml(value, Style::Line)) };
    if line.len() > LONGEST { format!("{}...", &line[..line.floor_char_boundary(LONGEST)]) } else { line }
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
        let tally = |is_set: bool| {
            let mut counts: BTreeMap<_, usize> = BTreeMap::new();
            for change in self.changes.iter().filter(|change| change.id.is(arc::SET) == is_set) {
                *counts.entry((change.action, change.verb())).or_default() += 1;
            }
            Vec::from_iter(counts.iter().map(|((_, verb), count)| format!("{count} {verb}")))
        };
        let (mut sets, others) = (tally(true), tally(false));
        sets.extend((self.unchanged_sets > 0).then(|| format!("{} unchanged", self.unchanged_sets)));
        let sets = format!("Sets: {}.", if sets.is_empty() { "none".to_owned() } else { sets.join(", ") });
        [sets]
            .into_iter()
            .chain((!others.is_empty()).then(|| format!("Other objects: {}.", others.join(", "))))
            .collect()
    }
}

pub fn text(plans: &[Plan]) -> String {
    let mut lines = Vec::new();
    for plan in plans {
        lines.extend(plan.environment.as_ref().map(|name| format!("Environment {name}:")));
        for change in &plan.changes {
            let team = change.team.as_ref().map(|team| format!(" (team {team})")).unwrap_or_default();
            lines.push(format!("{}: {}{team}", change.subject(), change.verb()));
            let fields = change
                .fields
                .iter()
                .map(|field| format!("{}: {} -> {}", field.path, shown(&field.old), shown(&field.new)));
            let rights = change.new_rights.iter().map(|right| format!("WIDENS RIGHTS: {right}"));
            lines.extend(fields.chain(rights).chain(change.notes.iter().cloned()).map(|line| format!("    {line}")));
        }
        lines.extend(plan.summary());
        for (is_idle, title) in [(true, "At idle"), (false, "At full scale")] {
            let changes = plan.capacity.iter().filter(|capacity| capacity.is_idle == is_idle).map(Capacity::words);
            let changes = Vec::from_iter(changes.map(|[resource, old, new]| format!("{resource} {old} -> {new}")));
            lines.extend((!changes.is_empty()).then(|| format!("{title}: {}.", changes.join(", "))));
        }
        lines.extend(plan.advice.iter().cloned());
    }
    lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

pub fn json(plans: &[Plan]) -> Json {
    let change = |change: &Change| {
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
            "fields": Json::from_iter(fields),
            "newRights": change.new_rights,
            "notes": change.notes,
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
            "changes": Json::from_iter(plan.changes.iter().map(change)),
            "unchangedSets": plan.unchanged_sets,
            "capacity": Json::from_iter(plan.capacity.iter().map(capacity)),
            "advice": plan.advice,
        })
    };
    plans.iter().map(plan).collect()
}
