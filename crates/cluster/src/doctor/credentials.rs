//! Secrets that ARC cannot use, or has not read since they changed. Where only the metadata was read, that tells their keys.

use std::collections::BTreeSet;

use runner_fleet_core::arc::credentials;

use super::{Context, Finding, Problem};
use crate::live::{Live, Set};
use crate::snapshot::Lives;

const VALUES: [&str; 2] = ["f:data", "f:stringData"];

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let listeners = snapshot.listeners().living().by_set();
    let finding = |set: Set<'_>| {
        let secret = snapshot.get(&set.credentials()?)?;
        let flaw = match secret.tree().get("data") {
            Some(data) => credentials::flaw(data),
            None => keys_of(secret).and_then(|keys| credentials::missing_keys(|key| keys.contains(key))),
        };
        if let Some(flaw) = flaw {
            let cure = "correct the Secret, then run `runner-fleet restart`";
            return Some(Problem::MalformedSecret.at(&set.id, format!("{} {flaw}", secret.id), cure));
        }
        let pods = listeners.of(&set.id).iter().filter_map(|listener| snapshot.pod_of(listener));
        let started = pods.filter_map(|pod| pod.created()).max()?;
        (secret.last_written(&VALUES)? > started).then(|| {
            let cause =
                format!("its listener is older than {}, and so still has the credentials from before", secret.id);
            Problem::StaleCredentials.at(&set.id, cause, "run `runner-fleet restart` before those are revoked")
        })
    };
    snapshot.sets().filter_map(finding).collect()
}

/// The Secret's keys, from its `managedFields`, so that no value has to be read. It is `None` if the Secret has no such
/// record.
fn keys_of(secret: &Live) -> Option<BTreeSet<&str>> {
    let written = secret.managers().iter().flat_map(|write| VALUES.map(|field| &write.fields()[field]));
    let keys = written.flat_map(|fields| fields.keys()).filter_map(|key| key.strip_prefix("f:")).collect();
    (!secret.managers().is_empty()).then_some(keys)
}
