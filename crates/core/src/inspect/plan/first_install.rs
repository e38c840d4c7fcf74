//! The rights of a first install in a few lines. One for each would be hundreds, and teach people to skip them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::grants::Grants;
use super::right::Right;
use super::{Change, Side, rights};
use crate::arc;
use crate::kubernetes::ObjectId;

/// More objects than this are only counted.
const MOST_NAMED: usize = 2;

/// What workflows can use is said in full, once for all objects that have it. ARC's own roles are only named.
pub(super) fn summary<'a>(created: impl Iterator<Item = &'a Change>, new: &Side, grants: &Grants<'_>) -> Vec<String> {
    let accounts: HashSet<_> = new.sets().flat_map(|(id, set)| rights::accounts_of_jobs(id, set, new)).collect();
    let held: Vec<_> = accounts.iter().flat_map(|account| grants.of(&account.namespace, &account.name)).collect();
    let roles_of_jobs: HashSet<ObjectId> = held.iter().map(|grant| grant.role.id(&grant.binding.namespace)).collect();
    let (mut lines, mut other_roles) = (BTreeMap::<String, Vec<&Change>>::new(), BTreeSet::new());
    for change in created {
        let mut rules = Vec::new();
        for right in &change.new_rights {
            match right {
                Right::Rule { .. } if roles_of_jobs.contains(&change.id) => rules.push(right.to_string()),
                Right::Rule { .. } => drop(other_roles.insert(format!("`{}`", change.id.name))),
                // The role has its own line.
                Right::Binding { role, .. } if new.objects.contains_key(&role.id(&change.id.namespace)) => {}
                Right::Binding { role, .. } => lines.entry(format!("gives {role}")).or_default().push(change),
                Right::Account { .. } if change.is_controller => {}
                _ => lines.entry(right.to_string()).or_default().push(change),
            }
        }
        if !rules.is_empty() {
            lines.entry(format!("workflows {}", rules.join("; "))).or_default().push(change);
        }
    }
    let holders = |changes: &[&Change]| match changes.len() {
        0..=MOST_NAMED => changes.iter().map(|change| format!("`{}`", change.subject())).join(", "),
        count if changes.iter().all(|change| change.id.is(arc::SET)) => format!("{count} sets"),
        count => format!("{count} objects"),
    };
    let others = (!other_roles.is_empty()).then(|| match other_roles.len() {
        count if count > 8 => format!("{count} roles that no workflow holds"),
        _ => format!("roles that no workflow holds: {}", other_roles.into_iter().join(", ")),
    });
    lines.iter().map(|(right, changes)| format!("{right} ({})", holders(changes))).chain(others).collect()
}
