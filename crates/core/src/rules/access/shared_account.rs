use std::collections::HashMap;

use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// An account that the fleet creates is used in one namespace by a kubernetes-mode runner and by a runner of
    /// another mode. It is bound to the mode's Role, so the other runner's jobs could read every Secret there too.
    ///
    /// ```yaml
    /// serviceAccounts: {builder: {}}
    /// defaults: {serviceAccountName: builder}
    /// repositories:
    ///   acme/web: {runners: {jobs: {containerMode: kubernetes}}}
    /// ```
    "shared-account", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut bound = HashMap::new();
    for runner in fleet.runners.iter().filter(|runner| runner.mode().is_kubernetes() && runner.has_created_account()) {
        bound.entry((&runner.namespace, &runner.account)).or_insert(runner);
    }
    for runner in &fleet.runners {
        if let Some(holder) =
            bound.get(&(&runner.namespace, &runner.account)).filter(|holder| holder.mode() != runner.mode())
        {
            let message = format!(
                "`{}` has the {} mode's rights for `{}`, and a runner of another mode shares them",
                runner.account,
                holder.mode().as_str(),
                holder.title()
            );
            let help = format!("give `{}` another account or namespace", runner.title());
            report.at(runner.tree["serviceAccountName"].origin.or(&runner.origin), message, help);
        }
    }
}
