use std::collections::HashMap;

use crate::arc::{APP_KEYS, TOKEN_KEY};
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};
use crate::view::Contents;

rule! {
    /// One Secret serves the runners of two owners. A token may, but an App is installed for one owner, and cannot
    /// register the other's runners.
    ///
    /// ```yaml
    /// checks: {shared-credentials: warn}
    /// organizations: {globex: {runners: {small: {}}}}
    /// ```
    "shared-credentials", Advice, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for (runner, secret, first) in second_owners(fleet) {
        let inline = Contents(&fleet.written().secrets()[secret]).string_data();
        if !inline.has(TOKEN_KEY) && !inline.has(APP_KEYS[1]) {
            let message = format!("the Secret `{secret}` also serves `{first}`, which is right only for a token");
            report.at(&runner.scope.origin, message, "for an App, give each owner its own `githubConfigSecret`");
        }
    }
}

/// Each runner whose Secret an earlier one of another owner has, with that Secret and that owner.
pub(super) fn second_owners(fleet: &Fleet) -> impl Iterator<Item = (&Runner, &str, &str)> {
    let mut owners = HashMap::new();
    fleet.runners.iter().filter_map(move |runner| {
        let (secret, owner) = (runner.secret()?, runner.scope.key.split('/').next()?);
        // An inline Secret is the same in every namespace.
        let namespace = if fleet.written().secrets().has(secret) { "" } else { &runner.namespace };
        let first = *owners.entry((namespace, secret)).or_insert(owner);
        (!first.eq_ignore_ascii_case(owner)).then_some((runner, secret, first))
    })
}
