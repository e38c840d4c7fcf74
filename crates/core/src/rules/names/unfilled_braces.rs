use crate::resolve::Fleet;
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// `{runner}` and `{scope}` are no expressions, and stay as they are.
    ///
    /// ```yaml
    /// defaults: {annotations: {cache: "cache-{runner}"}}
    /// ```
    "unfilled-braces", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let fields = fleet.layers.iter().flat_map(Node::entries);
    for (_, value) in fields.filter(|(key, _)| !matches!(key.as_str(), "name" | "runsOn")) {
        value.walk(&mut |node| judge(node, report));
    }
}

fn judge(node: &Node, report: &mut Report<'_>) {
    let text = node.text();
    for (braces, expression) in [("{runner}", "runner.key"), ("{scope}", "runner.scope")] {
        // `${runner}` and `{{runner}}` are some other tool's.
        if text.contains('{') && text.match_indices(braces).any(|(at, _)| !text[..at].ends_with(['$', '{'])) {
            report.at(&node.origin, format!("`{braces}` stays text here"), format!("write `<< {expression} >>`"));
        }
    }
}
