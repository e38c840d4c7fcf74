use crate::diagnostic::suggest;
use crate::resolve::{BuiltIn, Fleet};
use crate::rules::{Report, rule};

rule! {
    /// An account lists a role that is neither in `spec.roles` nor built in.
    ///
    /// ```yaml
    /// serviceAccounts:
    ///   deployer: {roles: [deploy]}
    /// defaults: {serviceAccountName: deployer}
    /// ```
    "unknown-role", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let built_in = BuiltIn::ROLES.map(|role| role.name(&fleet.name));
    let is_known = |name: &str| fleet.written().roles().has(name) || fleet.built_in_role(name).is_some();
    let listed = fleet.accounts.iter().flat_map(|account| account["roles"].items());
    for role in listed.filter(|role| !is_known(role.text())) {
        let known = built_in.iter().chain(fleet.spec.roles.keys()).map(String::as_str);
        let help = suggest(
            role.text(),
            known,
            "declare it in `spec.roles`, or list an existing ClusterRole under `clusterRoles`",
        );
        report.at(&role.origin, format!("there is no role `{}`", role.text()), help);
    }
}
