use std::collections::HashSet;

use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};
use crate::yaml::Node;

rule! {
    /// No runner names a declared account, so it is emitted nowhere.
    ///
    /// ```yaml
    /// serviceAccounts: {deployer: {}}
    /// ```
    "unused-account", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut used: HashSet<_> = sites::account_names(fleet).map(Node::text).collect();
    used.extend(fleet.runners.iter().map(|runner| runner.account.as_str()));
    for (name, account) in fleet
        .written()
        .service_accounts()
        .entries()
        .filter(|(name, _)| !used.contains(name.as_str()) && !fleet.mentioned.contains(*name))
    {
        let help = format!("write `serviceAccountName: {name}` on a runner, or remove it");
        report.at(&account.origin, format!("no runner uses the account `{name}`"), help);
    }
}
