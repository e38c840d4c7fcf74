//! A plan for a pull request: the dangerous changes first, one line for what many objects share, and the rest folded.

use indexmap::IndexMap;
use itertools::Itertools;

use super::print::alike;
use super::{Action, Change, Plan};
use crate::arc;

/// More objects than this are counted on a line, and named in the fold.
const MOST_NAMED: usize = 3;
const MOST_NAMED_IF_DANGEROUS: usize = 12;

pub fn markdown(plans: &[Plan]) -> String {
    let section = |(body, names): (String, Vec<&str>)| {
        let names = names.into_iter().map(code).join(", ");
        format!("## Runner fleet plan{}{names}\n\n{body}", if names.is_empty() { "" } else { " for " })
    };
    alike(plans, body).into_iter().map(section).join("\n")
}

fn body(plan: &Plan) -> String {
    let mut blocks = vec![plan.summary().join(" ")];
    let mut changes: Vec<_> = plan.changes.iter().collect();
    changes.sort_by_key(|change| change.action);
    let is_dangerous = |change: &Change| change.action < Action::Delete || change.is_loss();
    let (dangerous, ordinary): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|change| is_dangerous(change));
    let rights =
        changes.iter().flat_map(|change| plan.rights_of(change).into_iter().map(|right| (prose(&right), *change)));
    let first_rights: String =
        plan.first_rights.iter().flatten().map(|right| format!("- {}\n", prose(&plan.masked(right)))).collect();
    let advice: String = plan.advice.iter().map(|step| format!("- {}\n", step.on_one_line())).collect();
    let parts = [
        ("Dangerous", grouped(dangerous.into_iter().flat_map(lines), MOST_NAMED_IF_DANGEROUS) + &advice),
        ("Widens rights", grouped(rights, MOST_NAMED_IF_DANGEROUS) + &first_rights),
        ("Changes", grouped(ordinary.into_iter().flat_map(lines), MOST_NAMED)),
        ("Capacity", capacity(plan)),
    ];
    let written = parts.into_iter().filter(|(_, body)| !body.is_empty());
    blocks.extend(written.map(|(title, body)| format!("### {title}\n\n{}", body.trim_end())));
    if !changes.is_empty() {
        let all: String = changes.iter().map(|change| format!("- {}: {}\n", name(change), change.verb())).collect();
        blocks.push(format!(
            "<details><summary>Every object that changes ({})</summary>\n\n{all}\n</details>",
            changes.len()
        ));
    }
    blocks.join("\n\n") + "\n"
}

fn lines(change: &Change) -> Vec<(String, &Change)> {
    let fields = change
        .fields
        .iter()
        .map(|field| format!("{}: {}", code(&field.path), field.words().map(|value| code(&value)).join(" → ")));
    let notes = Some(prose(&change.notes.iter().join(" "))).filter(|notes| !notes.is_empty());
    let mut lines: Vec<_> =
        notes.into_iter().chain(fields).map(|line| format!("**{}**: {line}", change.verb())).collect();
    if lines.is_empty() {
        lines.push(format!("**{}**", change.verb()));
    }
    lines.into_iter().map(|line| (line, change)).collect()
}

fn grouped<'a>(lines: impl Iterator<Item = (String, &'a Change)>, most_named: usize) -> String {
    let mut groups: IndexMap<_, Vec<&Change>> = IndexMap::new();
    for (line, change) in lines {
        groups.entry((line, change.id.is(arc::SET))).or_default().push(change);
    }
    let item = |((line, are_sets), changes): (&(String, bool), &Vec<&Change>)| match changes.len() {
        count if count <= most_named => {
            format!("- {line} ({})\n", changes.iter().map(|change| name(change)).join(", "))
        }
        count => format!("- {line} ({count} {})\n", if *are_sets { "sets" } else { "objects" }),
    };
    groups.iter().map(item).collect()
}

fn name(change: &Change) -> String {
    code(&change.subject())
        + &change.team.as_ref().map(|team| format!(" of the team {}", code(team))).unwrap_or_default()
}

fn capacity(plan: &Plan) -> String {
    let row = |capacity: &super::Capacity| {
        format!(
            "| {} | {} |\n",
            if capacity.is_idle { "At idle" } else { "At full scale" },
            capacity.words().join(" | ")
        )
    };
    match plan.capacity.iter().map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("| | Requested | Before | After |\n|---|---|---|---|\n{rows}"),
    }
}

/// A code span that nothing in `text` can end.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace(char::is_control, " "))
}

/// One of our sentences, which may quote a user's text. What is between backticks stays code, and no other mark acts.
fn prose(text: &str) -> String {
    let escape = |c: char| match c {
        // An escaped one would still notify somebody.
        '@' | '#' => format!("{c}\u{200b}"),
        '\\' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '$' | '!' => format!("\\{c}"),
        c if c.is_control() => " ".to_owned(),
        c => c.to_string(),
    };
    let part = |(at, part): (usize, &str)| if at % 2 == 1 { code(part) } else { part.chars().map(escape).collect() };
    // Two spans that touch would read as one longer fence.
    text.replace("``", "` `").replace("``", "` `").split('`').enumerate().map(part).collect()
}
