use indexmap::IndexMap;

use crate::resolve::{Fleet, Runner};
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
    let mut users = IndexMap::<_, Vec<&Runner>>::new();
    for runner in &fleet.runners {
        users.entry((&runner.namespace, &runner.account)).or_default().push(runner);
    }
    for runners in users.values() {
        let Some(holder) = runners.iter().find(|runner| runner.mode().is_kubernetes() && runner.has_created_account())
        else {
            continue;
        };
        let (alike, others): (Vec<&Runner>, Vec<_>) = runners.iter().partition(|runner| runner.mode() == holder.mode());
        let fewer = if alike.len() < others.len() { alike } else { others };
        let Some(first) = fewer.first() else { continue };
        let message = format!(
            "`{}` has the {} mode's rights for `{}`, and a runner of another mode shares them",
            holder.account,
            holder.mode().as_str(),
            holder.title()
        );
        let titles: Vec<_> = fewer.iter().map(|runner| format!("`{}`", runner.title())).collect();
        let help = format!("give {} another account or namespace", titles.join(", "));
        report.at(first.tree["serviceAccountName"].origin.or(&first.origin), message, help);
    }
}
