//! Where a team's values meet the platform's in one runner: what it may not undo, and what is undone for it.

use std::collections::HashSet;

use super::fleet::Fleet;
use super::layer::Layer;
use super::stack::Stack;
use super::team::Joined;
use crate::api::expression;
use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::schema::Shape;
use crate::yaml::Node;

pub struct Precedence<'a> {
    pub fleet: &'a Fleet,
    pub joined: &'a Joined<'a>,
    pub stack: &'a Stack,
    pub team: &'a str,
    /// The runner's layers, merged and not yet filled in.
    pub tree: &'a Node,
}

/// A team has the last word on a field.
struct LastWord<'a> {
    origin: &'a Origin,
    /// Null if it unsets the field.
    value: &'a Node,
    /// The platform's, which it takes the place of.
    beneath: &'a Node,
}

impl<'a> Precedence<'a> {
    pub fn check(&self, diagnostics: &mut Diagnostics) {
        self.warn_of_overridden(diagnostics);
        let team = self.team;
        let allow = |field| format!("or the fleet's owners can add `{field}` to `spec.teams.{team}.allow.settings`");
        if let Some(word) =
            self.last_word("enabled").filter(|word| self.is_false(word.beneath) && !self.is_false(word.value))
        {
            let message = format!("the team `{team}` may not switch on a runner that the fleet has switched off");
            let help = format!("remove this: it is off at {}; {}", word.beneath.origin, allow("enabled"));
            diagnostics.push(kind::TEAM_ALLOWANCE.at(word.origin, message, help));
        }
        let follows = |value| self.follows_environment(value, &mut HashSet::new());
        if let Some(word) = self.last_word("runsOn").filter(|word| follows(word.beneath) && !follows(word.value)) {
            let message = "this name is the same in each environment, so that they would share one scale set";
            let help = format!(
                "keep the variable that {} has, or put `<< fleet.environment >>` in it; {}",
                word.beneath.origin,
                allow("runsOn")
            );
            diagnostics.push(kind::TEAM_ALLOWANCE.at(word.origin, message, help));
        }
    }

    /// Nothing if the fleet names `field` among what the team is allowed, and so leaves it to the team.
    fn last_word(&self, field: &str) -> Option<LastWord<'a>> {
        if self.fleet.written()["teams"][self.team]["allow"]["settings"].items().contains(&field.into()) {
            return None;
        }
        let (mut beneath, mut word) = (Node::ABSENT, None);
        for layer in &self.stack.layers {
            // The team's part of a repository has been merged over the fleet's.
            if layer.values.origin.is(&self.stack.scope.origin) {
                beneath = self.joined.fleets_own(&self.stack.scope_key).get(field).unwrap_or(beneath);
            }
            let value = &layer.values[field];
            match if value.is_null() { layer.unsetting_of(&[field]) } else { Some(&value.origin) } {
                Some(origin) if origin.team().is_some() => word = Some(LastWord { origin, value, beneath }),
                Some(_) => (beneath, word) = (value, None),
                None => {}
            }
        }
        word
    }

    fn is_false(&self, flag: &Node) -> bool {
        // What cannot be filled in is reported if it is the final value.
        let (mut filling, mut unreported) = (self.fleet.filling(), Diagnostics::default());
        let filled = filling.of(self.tree, Some(self.stack.subject()), &mut unreported).filled(&Shape::Flag, flag);
        filled.is_ok_and(|flag| flag == false.into())
    }

    fn follows_environment(&self, value: &'a Node, seen: &mut HashSet<&'a str>) -> bool {
        const MOST_VARIABLES: usize = 128;
        value.origin.is_within(self.joined.environments)
            || expression::names_in(value.text()).any(|name| match name.strip_prefix("vars.") {
                _ if seen.len() >= MOST_VARIABLES || !seen.insert(name) => false,
                Some(variable) => self.follows_environment(&self.tree["vars"][variable], seen),
                None if name == "runner.name" => self.follows_environment(&self.tree["name"], seen),
                None if name == "runner.namespace" => self.follows_environment(&self.tree["namespace"], seen),
                None => name == "fleet.environment",
            })
    }

    /// An environment's `overrides` are passed over, since the team's value still counts in the others.
    fn warn_of_overridden(&self, diagnostics: &mut Diagnostics) {
        let (layers, team) = (&self.stack.layers, self.team);
        for overrides in layers.get(self.stack.team_overrides.clone()).unwrap_or_default() {
            for layer in layers.iter().take(self.stack.team_overrides.start) {
                each_value(&layer.values, &mut Vec::new(), &mut |path, value| {
                    let undoing = value.origin.team().and_then(|_| undoing(overrides, path, value));
                    if let Some(undoing) = undoing.filter(|origin| !origin.is_within(self.joined.environments)) {
                        let message = format!("this has no effect: the `overrides` of the team `{team}` undo it");
                        let help = format!("remove it, or ask the fleet's owners to change {undoing}");
                        diagnostics.push(kind::TEAM_OVERRIDDEN.at(&value.origin, message, help));
                    }
                });
            }
        }
    }
}

/// Where `overrides` remove the `value` at `path`, or give it another.
fn undoing<'a>(overrides: &'a Layer, path: &[&str], value: &Node) -> Option<&'a Origin> {
    let higher = overrides.values.dig(path);
    if higher.is_null() {
        overrides.unsetting_of(path)
    } else {
        // Scale set labels add up, so an override does not undo a team's.
        (higher != value && path != ["scaleSetLabels"]).then_some(&higher.origin)
    }
}

fn each_value<'a>(node: &'a Node, path: &mut Vec<&'a str>, visit: &mut impl FnMut(&[&str], &Node)) {
    if !node.is_map() {
        return visit(path, node);
    }
    for (key, child) in node.entries() {
        path.push(key);
        each_value(child, path, visit);
        path.pop();
    }
}
