use crate::diagnostic::suggest;
use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};

rule! {
    /// `serviceAccountName` is not a key of `spec.serviceAccounts`. A misspelt account would leave every pod unable to
    /// start.
    ///
    /// ```yaml
    /// defaults: {serviceAccountName: deployer}
    /// ```
    "unknown-account", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let declared = fleet.written().service_accounts();
    for account in sites::account_names(fleet).filter(|name| !declared.has(name.text())) {
        let name = account.text();
        let declare =
            format!("declare it: `spec.serviceAccounts.{name}: {{}}`, or `{{create: false}}` if it exists already");
        report.at(&account.origin, format!("there is no account `{name}`"), suggest(name, declared.keys(), &declare));
    }
}
