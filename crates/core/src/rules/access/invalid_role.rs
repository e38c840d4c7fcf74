use crate::resolve::Fleet;
use crate::rules::{Report, rule};
use crate::view::{RoleFields, RuleFields};

rule! {
    /// Kubernetes would refuse a rule of a Role.
    ///
    /// ```yaml
    /// roles:
    ///   ci-manager:
    ///     rules: [{resources: [pods], verbs: [get]}]
    /// ```
    "invalid-role", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for rule in fleet.written().roles().values().flat_map(|role| RoleFields(role).rules().items()) {
        if !RuleFields(rule).non_resource_urls().is_empty() {
            report.at(
                &rule.origin,
                "a Role cannot grant `nonResourceURLs`",
                "that takes a ClusterRoleBinding of your own",
            );
        } else if let Some(field) = ["apiGroups", "resources", "verbs"].into_iter().find(|field| rule[field].is_empty())
        {
            report.at(
                &rule.origin,
                format!("this rule has no `{field}`"),
                "write all three: `{apiGroups: [\"\"], resources: [pods], verbs: [get]}`",
            );
        }
    }
}
