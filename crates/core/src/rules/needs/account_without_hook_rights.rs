use crate::resolve::{BuiltIn, Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A kubernetes-mode runner has an account with `create: false` and no role. Such an account does not get the rights
    /// of its mode, so they have to come from elsewhere.
    ///
    /// ```yaml
    /// serviceAccounts: {own: {create: false}}
    /// defaults: {containerMode: kubernetes, serviceAccountName: own}
    /// checks: {account-without-hook-rights: warn}
    /// ```
    "account-without-hook-rights", Advice, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if !runner.mode().is_kubernetes() {
        return;
    }
    let Some(account) = runner.declared_account(&runner.account) else {
        return;
    };
    let settings = &account.settings;
    if !settings.is_created() && settings.roles.is_empty() && settings.cluster_roles.is_empty() {
        let help =
            format!("unless it has them already, write `roles: [{}]`", BuiltIn::of(runner.mode()).name(&fleet.name));
        report.at(
            &account.tree.origin,
            format!("the fleet gives `{}` no rights to start job pods", account.name),
            help,
        );
    }
}
