//! Secrets that ARC cannot use. Where only the metadata was read, that tells their keys.

use std::collections::BTreeSet;

use super::{Context, Finding, Problem};
use crate::arc::credentials;
use crate::cluster::live::{Live, Set};
use crate::kubernetes::Kind;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let finding = |set: Set<'_>| {
        let secret = context.snapshot.get(&Kind::SECRET.id(&set.id.namespace, set.fields().secret().text()))?;
        let flaw = match secret.tree().get("data") {
            Some(data) => credentials::flaw(data),
            None => keys_of(secret).and_then(|keys| credentials::missing_keys(|key| keys.contains(key))),
        };
        let cure = "correct the Secret, then run `runner-fleet restart`";
        Some(Finding::new(Problem::MalformedSecret, Some(&set.id), format!("{} {}", secret.id, flaw?), cure))
    };
    context.snapshot.sets().filter(|set| set.fields().vault().is_null()).filter_map(finding).collect()
}

/// The Secret's keys, from its `managedFields`, so that no value has to be read. It is `None` if the Secret has no such
/// record.
fn keys_of(secret: &Live) -> Option<BTreeSet<&str>> {
    let written =
        secret.managers().iter().flat_map(|write| ["f:data", "f:stringData"].map(|field| &write.fields()[field]));
    let keys = written.flat_map(|fields| fields.keys()).filter_map(|key| key.strip_prefix("f:")).collect();
    (!secret.managers().is_empty()).then_some(keys)
}
