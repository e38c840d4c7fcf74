use std::collections::HashSet;

use crate::resolve::{BuiltIn, Fleet};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// No account holds a declared role, so it is emitted nowhere.
    ///
    /// ```yaml
    /// roles: {deploy: {}}
    /// ```
    "unused-role", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let written = fleet.written().service_accounts().values();
    let listed: HashSet<_> =
        written.chain(&fleet.accounts).flat_map(|account| account["roles"].items()).map(Node::text).collect();
    let is_bound_unasked =
        |role| role == BuiltIn::Manager || fleet.runners.iter().any(|runner| BuiltIn::of(runner.mode()) == role);
    for (name, role) in fleet.written().roles().entries() {
        if !listed.contains(name.as_str())
            && !fleet.mentioned.contains(name)
            && !fleet.built_in_role(name).is_some_and(is_bound_unasked)
        {
            report.at(
                &role.origin,
                format!("no account holds the role `{name}`"),
                format!("write `roles: [{name}]` on an account, or remove it"),
            );
        }
    }
}
