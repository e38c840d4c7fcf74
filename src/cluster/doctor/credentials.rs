//! Secrets that lack the keys that ARC reads.

use std::collections::BTreeSet;

use super::{Context, Finding};
use crate::arc::{APP_KEYS, TOKEN_KEY};
use crate::cluster::live::{Live, Set};
use crate::kubernetes::Kind;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let finding = |set: Set<'_>| {
        let secret = context.snapshot.get(&Kind::SECRET.id(&set.id.namespace, &set.spec.github_config_secret))?;
        let keys = keys_of(secret)?;
        let missing = Vec::from_iter(APP_KEYS.into_iter().filter(|key| !keys.contains(key)));
        (!keys.contains(TOKEN_KEY) && !missing.is_empty()).then(|| {
            let cause =
                format!("{} has no `github_token`, and of an App's keys it lacks {}", secret.id, missing.join(", "));
            Finding::new("malformed-secret", Some(&set.id), cause, "add those keys, then run `runner-fleet restart`")
        })
    };
    context.snapshot.sets().filter(|set| set.spec.vault_config.is_none()).filter_map(finding).collect()
}

/// From the record of who wrote which field, so that no value has to be read. Nothing if there is no such record.
fn keys_of(secret: &Live) -> Option<BTreeSet<&str>> {
    let written =
        secret.managers().iter().flat_map(|write| ["f:data", "f:stringData"].map(|field| &write.fields()[field]));
    let keys = written.flat_map(|fields| fields.keys()).filter_map(|key| key.strip_prefix("f:")).collect();
    (!secret.managers().is_empty()).then_some(keys)
}
