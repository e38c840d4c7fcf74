//! Reads all that a run needs from the cluster. The decisions are made elsewhere, without a cluster.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::dry_run::{DryRuns, Tester};
use super::options::{Goal, Options};
use super::survival::SetSurvival;
use super::versions::controller_pods;
use crate::api::{Cluster, Error, Request};
use crate::desired::Desired;
use crate::inventory::{Inventories, Inventory};
use crate::live::Live;
use crate::ownership::{self, Ownership};
use crate::snapshot::Snapshot;
use crate::step::Journal;
use crate::survey::{ARC_KINDS, EVERYWHERE, Survey, distinct};
use crate::{minimum, takeover};

/// The kinds through which a set needs further objects: an account needs its bindings, for example.
const SURROUNDINGS: [Kind<'_>; 5] = [Kind::ACCOUNT, Kind::BINDING, Kind::ROLE, Kind::CONFIG_MAP, Kind::SECRET];
/// The kinds by which Flux applies objects, each with the prefix of the labels that it puts on them.
const FLUX_SOURCES: [(Kind<'_>, &str); 2] = [
    (Kind::new("kustomize.toolkit.fluxcd.io/v1", "Kustomization"), "kustomize.toolkit.fluxcd.io"),
    (Kind::new("helm.toolkit.fluxcd.io/v2", "HelmRelease"), "helm.toolkit.fluxcd.io"),
];

#[derive(Default)]
pub struct Observation {
    pub snapshot: Snapshot,
    pub inventories: Inventories,
    pub dry_runs: DryRuns,
    pub survival: SetSurvival,
    /// The minimums that a webhook puts in place of those that schedules ask for.
    pub altered_minimums: HashMap<ObjectId, i64>,
    /// The UIDs of the runners that there were at the run's first look.
    pub first_runners: HashSet<String>,
    pub now: Timestamp,
    /// The API server's address.
    pub address: String,
}

/// The Kustomization or HelmRelease by which Flux applies `live`.
pub fn flux_source(live: &Live) -> Option<(Kind<'static>, ObjectId)> {
    FLUX_SOURCES.into_iter().find_map(|(kind, group)| {
        let [namespace, name] = ["namespace", "name"].map(|key| live.label(&format!("{group}/{key}")));
        (!name.is_empty()).then(|| (kind, kind.id(namespace, name)))
    })
}

impl Observation {
    /// Reads the cluster. It sends one list for each kind and namespace, however many sets and runners there are.
    pub fn take(
        cluster: &Cluster<'_>,
        desired: &Desired,
        options: &Options,
        journal: &Journal,
        previous: Option<Self>,
    ) -> Result<Self, Error> {
        let mut survey = Survey::new(cluster);
        let inventories = read_inventories(&mut survey, desired)?;
        let recorded = Ownership::of(desired, &survey.snapshot, &inventories).recorded;
        read_objects(&mut survey, desired, &recorded)?;
        let first_runners = match &previous {
            Some(previous) => previous.first_runners.clone(),
            None => survey.snapshot.runners().map(|runner| runner.uid().to_owned()).collect(),
        };
        let previous = previous.unwrap_or_default();
        let (mut survival, mut altered_minimums, now) = (SetSurvival::NotAtStake, HashMap::new(), cluster.now());
        let dry_runs = if options.goal == Goal::Teardown {
            let sources: BTreeSet<_> =
                survey.snapshot.all().filter(|object| object.fleet().is_some()).filter_map(flux_source).collect();
            let named = sources.iter().filter(|(_, id)| !id.namespace.is_empty());
            survey.get_if_allowed(&named.map(|(kind, id)| Request::get(*kind, id)).collect::<Vec<_>>())?;
            DryRuns::new()
        } else {
            read_for_comparison(&mut survey, desired, journal, &previous.snapshot)?;
            survival = SetSurvival::read(&mut survey, cluster, desired, &previous.survival)?;
            let (snapshot, is_only_a_plan) = (&survey.snapshot, options.goal == Goal::Plan);
            if !is_only_a_plan {
                for manifest in desired.sets() {
                    let Some(set) = snapshot.get(&manifest.id).and_then(Live::as_set) else { continue };
                    let due = minimum::due_before_applying(&manifest.tree, set, now).ok().flatten();
                    altered_minimums
                        .extend(minimum::altered(cluster, set, due)?.map(|kept| (manifest.id.clone(), kept)));
                }
            }
            let (adopts, keeps_sets) = (options.adopts, survival.keeps_sets());
            let tester = Tester { cluster, desired, snapshot, recorded: &recorded, adopts, keeps_sets, is_only_a_plan };
            tester.run(journal, previous.dry_runs)?
        };
        Ok(Self {
            snapshot: survey.snapshot,
            inventories,
            dry_runs,
            survival,
            first_runners,
            altered_minimums,
            now,
            address: cluster.address().to_owned(),
        })
    }
}

/// It is an error if the inventory at the fleet's address cannot be read.
fn read_inventories(survey: &mut Survey<'_>, desired: &Desired) -> Result<Inventories, Error> {
    let (addresses, inventories) = (desired.addresses(), ownership::read_inventories(survey, desired)?);
    survey.find(addresses.iter().take(1).map(|address| (Kind::CONFIG_MAP, address)))?;
    if let [default, _] = addresses.as_slice() {
        survey.get_if_allowed(&[Request::get(Kind::NAMESPACE, &Kind::NAMESPACE.id("", &default.namespace))])?;
    }
    match inventories.unreadable.iter().find(|(own, _)| addresses.contains(&own.id)) {
        Some((_, why)) => Err(Error::Inventory(why.clone())),
        None => Ok(inventories),
    }
}

fn read_objects(survey: &mut Survey<'_>, desired: &Desired, recorded: &Inventory) -> Result<(), Error> {
    let namespaces = distinct(recorded.entries.keys().map(|id| id.namespace.clone()).chain(desired.namespaces()));
    let with_controller = distinct(namespaces.iter().cloned().chain(desired.namespaces_with_controller()));
    for kind in ARC_KINDS.into_iter().chain([Kind::DEPLOYMENT]) {
        survey.list_widely(kind, &with_controller)?;
    }
    survey.list_labelled(Kind::NAMESPACE, EVERYWHERE, ours::FLEET)?;
    for kind in SURROUNDINGS {
        survey.list(kind, &namespaces)?;
    }
    let wanted =
        desired.objects.values().filter(|wanted| !wanted.id.is(Kind::CRD)).map(|wanted| (wanted.kind(), &wanted.id));
    let dropped = recorded.entries.iter().filter(|(id, _)| !desired.objects.contains_key(id));
    survey.find(wanted.chain(dropped.map(|(id, entry)| (Kind::new(&entry.api_version, &id.kind), id))))
}

/// What only an apply needs: the values of its Secrets, its CRDs, its controller's pods, Helm's records, and the quotas
/// where it makes a set.
fn read_for_comparison(
    survey: &mut Survey<'_>,
    desired: &Desired,
    journal: &Journal,
    previous: &Snapshot,
) -> Result<(), Error> {
    let of_kind = |kind| desired.objects.values().filter(move |manifest| manifest.id.is(kind));
    let secrets = of_kind(Kind::SECRET).filter(|secret| survey.snapshot.get(&secret.id).is_some());
    survey.get_each(&secrets.map(|secret| Request::get(Kind::SECRET, &secret.id).whole()).collect::<Vec<_>>())?;
    // ARC's CRDs are large, so one is read again only if it has changed.
    survey.get_each(&of_kind(Kind::CRD).map(|crd| Request::get(Kind::CRD, &crd.id).metadata()).collect::<Vec<_>>())?;
    for crd in survey.snapshot.of(Kind::CRD).cloned().collect::<Vec<_>>() {
        let mut known = previous.get(&crd.id).into_iter().chain(journal.applied().map(|(_, answer)| answer));
        match known.find(|known| known.uid() == crd.uid() && known.resource_version() == crd.resource_version()) {
            Some(known) => survey.snapshot.extend([known.clone()]),
            None => survey.get_each(&[Request::get(Kind::CRD, &crd.id)])?,
        }
    }
    let live = desired.objects.keys().filter_map(|id| survey.snapshot.get(id));
    let with_releases = distinct(live.filter_map(takeover::helm_release).map(|(namespace, _)| namespace.into()));
    survey.list(Kind::SECRET, &with_releases)?;
    survey.list(Kind::CONFIG_MAP, &with_releases)?;
    let new_sets = desired.sets().filter(|set| survey.snapshot.get(&set.id).is_none());
    survey.list(Kind::QUOTA, &distinct(new_sets.map(|set| set.id.namespace.clone())))?;
    let homes = distinct(desired.controllers().map(|controller| controller.id.namespace.clone()));
    survey.list_labelled(Kind::POD, &homes, &controller_pods())
}
