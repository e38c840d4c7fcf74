//! The order in which Argo CD syncs, and how it deletes, written from gitops-engine's source.

use std::collections::{BTreeMap, BTreeSet};

use super::{Run, Value, items, text};

fn annotation<'a>(object: &'a Value, name: &str) -> &'a str {
    text(&object["metadata"]["annotations"][format!("argocd.argoproj.io/{name}")])
}

fn wave(object: &Value) -> i64 {
    annotation(object, "sync-wave").parse().unwrap_or(0)
}

/// One attempt to get from `old` to `new`. It ends at the first failure, with kubectl's message.
pub fn sync(
    application: &Value,
    old: &[Value],
    new: &[Value],
    kubectl: &dyn Fn(&str, &[Value]) -> Run,
) -> Result<(), String> {
    let has_option =
        |option: &str| items(&application["spec"]["syncPolicy"]["syncOptions"]).iter().any(|own| own == option);
    let id = |object: &Value| {
        [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]].map(Value::clone)
    };
    let pruned: Vec<_> = old.iter().filter(|object| new.iter().all(|other| id(other) != id(object))).collect();
    // The waves of what is pruned are swapped among themselves, first for last.
    let prune_waves: BTreeSet<_> = pruned.iter().map(|object| wave(object)).collect();
    let swapped: BTreeMap<_, _> = prune_waves.iter().zip(prune_waves.iter().rev()).collect();
    let mut waves: BTreeMap<i64, [Vec<Value>; 2]> = BTreeMap::new();
    for object in pruned {
        let is_last = has_option("PruneLast=true") || annotation(object, "sync-options").contains("PruneLast=true");
        waves.entry(if is_last { i64::MAX } else { *swapped[&wave(object)] }).or_default()[0].push(object.clone());
    }
    for object in new {
        waves.entry(wave(object)).or_default()[1].push(object.clone());
    }
    let cascade = if has_option("PrunePropagationPolicy=background") { "background" } else { "foreground" };
    let lines = [
        &format!("delete --ignore-not-found --wait=false --cascade={cascade}"),
        "apply --server-side --force-conflicts",
    ];
    for (line, objects) in
        waves.values().flat_map(|wave| lines.iter().zip(wave)).filter(|(_, objects)| !objects.is_empty())
    {
        let run = kubectl(line, objects);
        if run.code != 0 {
            return Err(run.stderr);
        }
    }
    Ok(())
}
