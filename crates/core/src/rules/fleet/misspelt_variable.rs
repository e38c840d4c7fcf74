use std::collections::BTreeSet;

use crate::api::expression;
use crate::diagnostic::nearest;
use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};

rule! {
    /// A variable is never used, and an expression uses another with nearly the same name.
    ///
    /// ```yaml
    /// defaults: {maxRunners: << vars.max >>, vars: {max: 5, mxa: 50}}
    /// ```
    "misspelt-variable", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if !fleet.layers.iter().any(|layer| layer.has("vars")) {
        return;
    }
    let mut used = BTreeSet::new();
    sites::each_written_text(fleet, &mut |value| used.extend(expression::variables_in(value.text())));
    let is_used = |name: &str| used.contains(name) || fleet.mentioned.contains(format!("vars.{name}").as_str());
    let mut judged = BTreeSet::new();
    for (name, value) in fleet.layers.iter().flat_map(|layer| layer["vars"].entries()) {
        if !is_used(name) && value.is_present() && judged.insert(name) {
            let Some(meant) = nearest(name, used.iter().copied()) else { continue };
            report.at(&value.origin, format!("nothing uses the variable `{name}`"), format!("did you mean `{meant}`?"));
        }
    }
}
