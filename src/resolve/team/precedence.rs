//! Where a team's values meet the platform's in one runner: what it may not undo, and what is undone for it.

use crate::diagnostic::{Diagnostics, Origin, kind};
use crate::resolve::layer::Layer;
use crate::resolve::stack::Stack;
use crate::yaml::Node;

/// Warns of each value of the team's that its `overrides` replace or remove. An environment's are passed over, since
/// the value still counts in the others.
pub fn warn_of_overridden(stack: &Stack, environments: &Origin, diagnostics: &mut Diagnostics) {
    for overrides in stack.layers.get(stack.team_overrides.clone()).unwrap_or_default() {
        for layer in stack.layers.iter().take(stack.team_overrides.start) {
            each_value(&layer.values, &mut Vec::new(), &mut |path, value| {
                let undoing = undoing(overrides, path, value).filter(|origin| !origin.is_within(environments));
                if let Some((team, undoing)) = value.origin.team().zip(undoing) {
                    let message = format!("this has no effect: the fleet sets it for all runners of the team `{team}`");
                    let help = format!("remove it, or ask the fleet's owners to change {undoing}");
                    diagnostics.push(kind::TEAM_OVERRIDDEN.at(&value.origin, message, help));
                }
            });
        }
    }
}

/// Where `overrides` remove the `value` at `path`, or give it another.
fn undoing<'a>(overrides: &'a Layer, path: &[&str], value: &Node) -> Option<&'a Origin> {
    let higher = overrides.values.dig(path);
    match higher.is_null() {
        true => overrides.unsetting_of(path),
        // These add up.
        false => (higher != value && path != ["scaleSetLabels"]).then_some(&higher.origin),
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
