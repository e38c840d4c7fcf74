//! What a runner adds to a run beyond its layers: the objects that its namespace gets for it.

use std::collections::HashSet;

use super::budget::{Budget, OBJECT};
use super::fleet::{BuiltIn, Fleet};
use super::runner::Runner;
use crate::diagnostic::Diagnostic;
use crate::yaml::Node;

pub(super) struct Cost<'a> {
    fleet: &'a Fleet,
    pub budget: &'a mut Budget,
    /// Of the labels and annotations that every object has.
    metadata: usize,
    /// By namespace, field of `spec` and name.
    made: HashSet<(String, &'static str, String)>,
}

impl<'a> Cost<'a> {
    pub fn new(fleet: &'a Fleet, budget: &'a mut Budget) -> Self {
        let metadata = fleet.written().labels().weight() + fleet.written().annotations().weight();
        Self { fleet, budget, metadata, made: HashSet::new() }
    }

    /// `filled` is what its expressions came to.
    pub fn charge(&mut self, runner: &Runner, filled: usize) -> Result<(), Diagnostic> {
        let mut weight = filled + runner.fields().objects().entries().len() * self.metadata;
        if self.is_new(runner, "", "") {
            weight += BuiltIn::ROLES
                .iter()
                .map(|role| self.declared(runner, "roles", &role.name(&self.fleet.name)) / 2)
                .sum::<usize>();
        }
        if let Some(secret) = runner.secret().filter(|secret| self.fleet.written().secrets().has(secret)) {
            weight += self.declared(runner, "secrets", secret);
        }
        for account in &runner.declared_accounts {
            // It is filled in for each runner.
            weight += account.tree.weight();
            if self.is_new(runner, "serviceAccounts", &account.name) {
                for field in ["roles", "clusterRoles"] {
                    weight += account.tree[field]
                        .items()
                        .iter()
                        .map(Node::text)
                        .map(|role| self.declared(runner, field, role))
                        .sum::<usize>();
                }
            }
        }
        self.budget.charge(weight, &runner.origin)
    }

    fn is_new(&mut self, runner: &Runner, field: &'static str, name: &str) -> bool {
        self.made.insert((runner.namespace.clone(), field, name.to_owned()))
    }

    /// The weight of what is made for `name`, unless the runner's namespace has that already.
    fn declared(&mut self, runner: &Runner, field: &'static str, name: &str) -> usize {
        if self.is_new(runner, field, name) {
            OBJECT + 2 * (self.metadata + self.fleet.written().0[field][name].weight())
        } else {
            0
        }
    }
}
