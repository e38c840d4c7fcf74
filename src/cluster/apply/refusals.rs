//! Why a release may not be applied.

use std::collections::BTreeSet;

use super::inventory::Inventory;
use super::{Options, Release, ownership};
use crate::arc::{self, Version, key};
use crate::cluster::live::{Controller, Live};
use crate::cluster::snapshot::Snapshot;
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::kubernetes::{Deployer, Kind, ObjectId};

fn refusal(message: String, help: &str) -> Diagnostic {
    kind::REFUSED.at(&Origin::BUILT_IN, message, help)
}

/// `first (and 4 more)`.
fn some_of<'a>(objects: impl IntoIterator<Item = &'a ObjectId>) -> Option<String> {
    let mut objects = objects.into_iter();
    let first = objects.next()?;
    Some(match objects.count() {
        0 => first.to_string(),
        more => format!("{first} (and {more} more)"),
    })
}

/// `recorded` is the inventory as it was found; `rivals` are others' sets whose scale sets ours would take.
pub(super) fn all(
    release: &Release,
    options: &Options,
    snapshot: &Snapshot,
    recorded: Option<&Inventory>,
    surplus: &[&Live],
    rivals: &[&Live],
) -> Vec<Diagnostic> {
    let touched: Vec<_> =
        release.objects.keys().filter_map(|id| snapshot.get(id)).chain(surplus.iter().copied()).collect();
    let mut refusals = foreign_managers(&touched, options);
    // After a teardown the inventory is still there, and nothing that a wrong fleet could replace.
    let is_in_force =
        |recorded: &&Inventory| recorded.entries.keys().any(|id| !id.is(Kind::NAMESPACE) && !snapshot.lacks(id));
    if !options.allows_replace {
        refusals.extend(recorded.filter(is_in_force).and_then(|recorded| replacement(release, recorded)));
    }
    refusals.extend(some_of(rivals.iter().map(|rival| &rival.id)).map(|rival| {
        let help = "both would share one scale set at GitHub: delete that set first, or choose another `runsOn`";
        refusal(format!("{rival} has the `runs-on` of one of these sets, and is not in the inventory"), help)
    }));
    let homes: BTreeSet<_> = release.sets().map(|set| set.id.namespace.as_str()).collect();
    if snapshot.not_served.is_empty()
        && let Some(why) = homes.iter().find_map(|home| snapshot.blind_spot(&[arc::SET], home))
    {
        refusals.push(refusal(why, "grant that right: a set could otherwise take another's scale set"));
    }
    let ours: BTreeSet<_> = touched.iter().map(|object| &object.id).collect();
    refusals.extend(versions(release, options, snapshot, &ours));
    refusals
}

fn foreign_managers(touched: &[&Live], options: &Options) -> Vec<Diagnostic> {
    let reconciled =
        |tool| some_of(touched.iter().filter(|live| ownership::reconciler(live) == Some(tool)).map(|live| &live.id));
    let reconciled = [Deployer::ArgoCd, Deployer::Flux].into_iter().filter_map(|tool| {
        let help = "change the fleet in git; or stop that tool from managing it, and remove its labels and annotations";
        Some(refusal(format!("{tool} manages {}, and would undo this", reconciled(tool)?), help))
    });
    let is_helms =
        |live: &&&Live| !options.adopts && ownership::is_helms(live) && ownership::reconciler(live).is_none();
    let helms = some_of(touched.iter().filter(is_helms).map(|live| &live.id));
    reconciled
        .chain(helms.map(|object| refusal(format!("Helm manages {object}"), "add `--adopt` to take it over")))
        .collect()
}

fn replacement(release: &Release, recorded: &Inventory) -> Option<Diagnostic> {
    let sets: Vec<_> = recorded.entries.keys().filter(|id| id.is(arc::SET)).collect();
    let name = |environment: &Option<String>| {
        environment.as_ref().map_or("no environment".to_owned(), |name| format!("the environment `{name}`"))
    };
    let message = if recorded.environment != release.environment {
        format!("the cluster has {}, and this is {}", name(&recorded.environment), name(&release.environment))
    } else if !sets.iter().any(|id| release.objects.contains_key(id)) {
        format!("this keeps none of the recorded sets, such as {}", sets.first()?)
    } else {
        return None;
    };
    Some(refusal(message, "check `--context` and `--env`; if this is meant, add `--allow-replace`"))
}

/// The live controller that `release` replaces with one of another minor version, and that version.
pub(super) fn minor_upgrade<'s>(release: &Release, snapshot: &'s Snapshot) -> Option<(Controller<'s>, Version)> {
    release.objects.values().filter(|object| object.id.is(Kind::DEPLOYMENT)).filter_map(Controller::of).find_map(
        |new| {
            let (old, version) = (Controller::of(snapshot.get(&new.0.id)?)?, new.version()?);
            (!version.spares(&old.version()?.to_string())).then_some((old, version))
        },
    )
}

fn versions(release: &Release, options: &Options, snapshot: &Snapshot, ours: &BTreeSet<&ObjectId>) -> Vec<Diagnostic> {
    let mut refusals = Vec::new();
    if let Some((old, version)) = minor_upgrade(release, snapshot) {
        if options.crds.is_empty() && !release.objects.contains_key(&arc::crd_of(arc::SET)) {
            let help = "give them with `--crds`: `runner-fleet crds` prints their kustomization";
            refusals.push(refusal(format!("the upgrade to ARC {version} needs that version's CRDs"), help));
        }
        let is_doomed = |set: &&Live| old.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION));
        let others =
            some_of(snapshot.of(arc::SET).filter(is_doomed).map(|set| &set.id).filter(|id| !ours.contains(id)));
        let unknown = snapshot.blind_spot(&[arc::SET], old.watched_namespace().unwrap_or_default());
        let doomed = others.map(|set| format!("ARC {version} would delete {set}, which is another fleet's"));
        let help = "tear the other fleets down first and apply them afterwards, or apply all together under one \
            `--inventory`";
        refusals.extend(doomed.or(unknown).map(|message| refusal(message, help)));
    }
    // A controller that stays as it is deletes a set of another version as soon as it sees it.
    let staying = snapshot.controllers().into_iter().filter(|own| own.is_active() && !ours.contains(&own.0.id));
    for (controller, version) in staying.filter_map(|controller| Some((controller, controller.version()?))) {
        let doomed = release
            .sets()
            .filter(|set| controller.serves(&set.id.namespace) && !version.spares(set.label(key::VERSION)));
        refusals.extend(some_of(doomed.map(|set| &set.id)).map(|set| {
            let help = format!("write `arcVersion: {version}`, or upgrade the controller's fleet first");
            refusal(format!("the controller is {version}, and would delete {set}"), &help)
        }));
    }
    refusals
}
