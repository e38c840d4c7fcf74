//! Keeps the guard quick in a namespace with many sets.
//!
//! The API server evaluates a policy once for each witness, before any condition can end it. Only selectors and lists of
//! names come earlier. So there the guard lists what the sets need, and a set says so in a label, which the controller
//! copies to its children. A witness whose label is out of date is still asked about every deletion.

use std::collections::BTreeSet;

use super::policy::{Guard, deletions, matching, of_namespaces, requiring, witnesses};
use crate::api::key::LISTED;
use crate::kubernetes::Kind;
use crate::render::object::Object;
use crate::resolve::Set;
use crate::yaml::{self, Node, node};

/// The Secrets, ConfigMaps and accounts that a set names.
fn needs(set: &Set) -> impl Iterator<Item = (Kind<'static>, &Node)> {
    let named = set.named().iter().chain(set.pod.named()).map(|(row, name)| (row.kind, name));
    named.filter(|(kind, _)| [Kind::SECRET, Kind::CONFIG_MAP, Kind::ACCOUNT].contains(kind))
}

/// The label's value on a set.
pub fn label(set: &Set) -> String {
    yaml::digest(&needs(set).map(|(_, name)| name).collect(), 10)
}

/// What the sets in a fleet's crowded namespaces need.
#[derive(Default)]
pub struct Listed {
    labels: BTreeSet<String>,
    names: BTreeSet<String>,
}

impl Listed {
    pub fn of(guard: &Guard<'_>) -> Self {
        let (fleet, mut listed) = (guard.fleet, Self::default());
        let (beside, affixes) = (&fleet.kustomized.beside, &fleet.kustomized.affixes);
        for runner in fleet.runners.iter().filter(|runner| fleet.is_listed(&runner.namespace)) {
            listed.labels.insert(label(runner));
            for (kind, name) in needs(runner) {
                let renamed =
                    beside.find(kind, &runner.namespace, name.text(), affixes).map(|target| target.id.name.to_string());
                listed.names.extend([name.text().to_owned(), renamed.unwrap_or_else(|| fleet.final_name(name.text()))]);
            }
        }
        listed
    }

    /// Between them, these bindings of `policy` ask each witness about all that it may need.
    pub fn bindings(&self, guard: &Guard<'_>, policy: &str) -> Vec<Object> {
        let binding = |part, selector: Node, deleted: Node| {
            let fields = node!({"matchResources": ((!deleted.is_empty()).then(|| matching(&deleted)))});
            guard.binding(policy, part, &witnesses(None, selector).overlaid(&fields))
        };
        let has_label = || requiring(LISTED, "Exists", Node::default());
        let unlisted =
            if self.labels.is_empty() { node!({}) } else { requiring(LISTED, "NotIn", self.labels.iter().collect()) };
        let mut bindings = Vec::new();
        if guard.namespaces.is_some() {
            bindings.push(binding(None, unlisted, Node::default()));
        } else {
            // Another fleet's set that has the label is in that fleet's guard.
            bindings.push(binding(None, requiring(LISTED, "DoesNotExist", Node::default()), Node::default()));
            let own: BTreeSet<_> = guard.fleet.runners.iter().map(|runner| runner.namespace.as_str()).collect();
            if !own.is_empty() {
                let changed = has_label()["matchExpressions"]
                    .items()
                    .iter()
                    .chain(unlisted["matchExpressions"].items())
                    .collect::<Node>();
                let deleted = node!({"namespaceSelector": (of_namespaces(&own))});
                bindings.push(binding(Some("changed"), node!({"matchExpressions": changed}), deleted));
            }
        }
        if !self.labels.is_empty() {
            // The name is empty when a collection is deleted, as with a namespace.
            let names: Node = [""].into_iter().chain(self.names.iter().map(String::as_str)).collect();
            let named = deletions(&[("", &["configmaps", "secrets", "serviceaccounts"])], &names);
            bindings.push(binding(Some("named"), has_label(), node!({"resourceRules": named})));
            // What the fleet makes and what kustomize generates may be renamed after the function.
            bindings.push(binding(Some("labelled"), has_label(), node!({"objectSelector": (has_label())})));
        }
        bindings
    }
}
