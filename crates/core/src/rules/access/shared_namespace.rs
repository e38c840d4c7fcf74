use std::collections::{BTreeMap, HashMap};

use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A kubernetes-mode runner shares its namespace with another scope's Secret or with a declared account. The mode's
    /// Role lets the runner's image and hooks read every Secret there, and start pods as any account. Jobs do not get that
    /// Role, or `credentials-in-jobs` says so.
    ///
    /// ```yaml
    /// organizations:
    ///   acme:
    ///     githubConfigSecret: acme-app
    ///     runners: {jobs: {containerMode: kubernetes}}
    /// ```
    "shared-namespace", Warn, Fleet
}

/// What a namespace holds that is worth taking, each with a runner that uses it.
#[derive(Default)]
struct Holdings<'a> {
    secrets: BTreeMap<&'a str, &'a Runner>,
    accounts: BTreeMap<&'a str, &'a Runner>,
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut namespaces: HashMap<&str, Holdings<'_>> = HashMap::new();
    for runner in &fleet.runners {
        let holdings = namespaces.entry(&runner.namespace).or_default();
        holdings.secrets.extend(runner.secret().map(|secret| (secret, runner)));
        let declared = runner.declared_accounts.iter().map(|account| account.name.as_str());
        holdings.accounts.extend(declared.map(|account| (account, runner)));
    }
    for runner in fleet.runners.iter().filter(|runner| runner.mode().is_kubernetes()) {
        let Some(Holdings { secrets, accounts }) = namespaces.get(runner.namespace.as_str()) else { continue };
        let secret = secrets.iter().find(|(secret, user)| Some(**secret) != runner.secret() && user.url != runner.url);
        let account = accounts.iter().find(|(account, _)| !runner.accounts().any(|used| used == **account));
        let secret = secret.map(|(name, user)| format!("read the Secret `{name}` of `{}`", user.scope.key));
        let account = account.map(|(name, user)| format!("start pods as `{name}`, the account of `{}`", user.title()));
        for reach in secret.into_iter().chain(account) {
            let message = format!("in {}, the hooks of a kubernetes-mode runner can {reach}", runner.namespace);
            report.at(
                &runner.fields().mode().origin,
                message,
                "give the kubernetes-mode runners a `namespace` of their own",
            );
        }
    }
}
