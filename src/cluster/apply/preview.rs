//! The first look at the cluster: what would change, by a server-side dry run, and whether it may.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

use super::inventory::{Entry, Inventory};
use super::{Options, Release, decide, ownership, prune, refusals};
use crate::api::key as ours;
use crate::arc::{self, ScaleSetIdentity};
use crate::cluster::client::Cluster;
use crate::cluster::error::Error;
use crate::cluster::executor::{Ending, Executor};
use crate::cluster::live::Live;
use crate::cluster::snapshot::Snapshot;
use crate::diagnostic::Diagnostic;
use crate::inspect::plan::{Action, Plan, Side};
use crate::kubernetes::{Kind, ObjectId};
use crate::render;
use crate::yaml::Node;

pub struct Preview<'a> {
    pub plan: Plan,
    /// What the plan does not say.
    pub notes: String,
    /// Why it may not be applied.
    pub refusals: Vec<Diagnostic>,
    pub(super) release: &'a Release,
    pub(super) options: &'a Options,
    pub(super) crds: Vec<Live>,
    /// The objects that applying would create or change.
    pub(super) stale: BTreeSet<ObjectId>,
    /// Those whose dry run has to wait for a namespace or a CRD.
    pub(super) untried: BTreeSet<ObjectId>,
    /// As it was found, with what is adopted and what is about to be applied.
    pub(super) inventory: Inventory,
    /// The resource version of the ConfigMap that was read.
    pub(super) inventory_version: Option<String>,
    /// The UIDs of the runners that had a job.
    pub(super) busy: HashSet<String>,
    pub(super) run: String,
    is_noop: bool,
}

impl<'a> Preview<'a> {
    pub fn new(cluster: &Cluster, release: &'a Release, options: &'a Options) -> Result<Self, Error> {
        let snapshot = release.read(cluster, options)?;
        let recorded = release.inventory_in(&snapshot)?;
        let crds: Vec<_> = options.crds.iter().map(|crd| Live::new(crd.without_nulls())).collect();
        let (mut old, mut new, mut stale, untried) =
            (Side::default(), Side::default(), BTreeSet::new(), &mut BTreeSet::new());
        new.teams = release.teams.clone();
        for (manifest, outcome) in outcomes(cluster, release, &crds, &snapshot, recorded.as_ref(), untried)? {
            let before = match snapshot.get(&manifest.id) {
                Some(secret) if secret.id.is(Kind::SECRET) => cluster.get_secret(&secret.id)?,
                live => live.cloned(),
            };
            let is_ours = |live: &Live| ownership::our_fields(live).is_some() && !live.is_terminating();
            let is_same = |live: &Live| {
                is_ours(live) && content(live) == content(&outcome) && ownership::takeover(live).is_none()
            };
            stale.extend((!before.as_ref().is_some_and(is_same)).then(|| manifest.id.clone()));
            old.extend(before.iter().map(content));
            new.extend([content(&outcome)]);
        }

        let mut inventory =
            Inventory { environment: release.environment.clone(), ..recorded.clone().unwrap_or_default() };
        let elsewhere = prune::in_other_inventories(release, &snapshot);
        let strays = strays(release, &snapshot, &inventory, &elsewhere);
        let takes_strays = options.adopts || options.only_plans && recorded.is_none();
        if takes_strays {
            inventory
                .entries
                .extend(strays.iter().map(|stray| (stray.id.clone(), Entry::new(stray, Some(stray.uid())))));
        }
        for manifest in release.objects.values().filter(|manifest| !manifest.id.is(Kind::CRD)) {
            let live = snapshot.get(&manifest.id);
            let is_recorded =
                inventory.entries.get(&manifest.id).zip(live).is_some_and(|(entry, live)| entry.is_for(live));
            if !is_recorded || stale.contains(&manifest.id) {
                // It may yet be deleted and made again, so until the run ends it is known by our fields.
                inventory.entries.insert(manifest.id.clone(), Entry::new(manifest, None));
            }
        }
        let surplus = prune::surplus(release, &inventory, &snapshot, &elsewhere);
        let is_pruned = |object: &&&Live| prune::is_ever_pruned(object);
        old.extend(surplus.iter().filter(is_pruned).map(|object| content(object)));
        // Another's set is in the plan only if one of ours would take its scale set.
        let identities: HashSet<_> = release.sets().map(|set| ScaleSetIdentity::of(set)).collect();
        let is_rival =
            |set: &&Live| !old.objects.contains_key(&set.id) && identities.contains(&ScaleSetIdentity::of(set));
        let rivals: Vec<_> = snapshot.of(arc::SET).filter(is_rival).collect();
        [&mut old, &mut new].into_iter().for_each(|side| side.extend(rivals.iter().map(|rival| content(rival))));

        let mut plan = Plan::new(&old, &new);
        if !options.only_plans {
            as_applied_in_order(&mut plan);
        }
        let same_entries = |recorded: &Inventory| {
            recorded.entries == inventory.entries && recorded.environment == inventory.environment
        };
        Ok(Self {
            is_noop: stale.is_empty()
                && surplus.is_empty()
                && recorded.as_ref().is_some_and(|own| own.run.is_none() && same_entries(own)),
            notes: notes_on(if takes_strays { &[] } else { &strays }, &surplus),
            refusals: refusals::all(release, options, &snapshot, recorded.as_ref(), &surplus, &rivals),
            inventory_version: release
                .inventory
                .as_ref()
                .and_then(|id| snapshot.get(id))
                .map(|stored| stored["metadata"]["resourceVersion"].text().to_owned()),
            busy: snapshot
                .of(arc::RUNNER)
                .filter(|runner| runner.has_job())
                .map(|runner| runner.uid().to_owned())
                .collect(),
            run: format!("{} {}", Timestamp::now(), std::process::id()),
            untried: std::mem::take(untried),
            plan,
            release,
            options,
            crds,
            stale,
            inventory,
        })
    }

    pub fn apply(&self, executor: &Executor<'_>) -> Result<Ending, Error> {
        if self.is_noop {
            return Ok(Ending { is_finished: true, text: "The cluster is up to date.\n".to_owned() });
        }
        let read = |cluster: &Cluster| self.release.read(cluster, self.options);
        executor.run(read, |snapshot, made| decide::next(self, snapshot, made, Timestamp::now()))
    }
}

/// Each manifest, and what the cluster would make of it. One that cannot be tried yet stands for itself.
fn outcomes<'m>(
    cluster: &Cluster,
    release: &'m Release,
    crds: &'m [Live],
    snapshot: &Snapshot,
    recorded: Option<&Inventory>,
    untried: &mut BTreeSet<ObjectId>,
) -> Result<Vec<(&'m Live, Live)>, Error> {
    let settled = |manifest: &Live| {
        let (entry, live) = (recorded?.entries.get(&manifest.id)?, snapshot.get(&manifest.id)?);
        entry.is_settled(manifest, live).then(|| live.clone())
    };
    let all: BTreeMap<_, _> = release.objects.values().chain(crds).map(|manifest| (&manifest.id, manifest)).collect();
    let (mut outcomes, mut unknown) = (Vec::new(), Vec::new());
    for manifest in all.values().copied() {
        match settled(manifest) {
            Some(live) => outcomes.push((manifest, live)),
            None => unknown.push(manifest),
        }
    }
    let is_upgrade = refusals::minor_upgrade(release, snapshot).is_some();
    let brings_crd = |manifest: &Live| {
        let is_its = |crd: &&Live| {
            crd["spec"]["group"].text() == manifest.id.group && crd["spec"]["names"]["kind"].text() == manifest.id.kind
        };
        all.values().copied().filter(|object| object.id.is(Kind::CRD)).any(|crd| is_its(&crd))
    };
    for (manifest, answer) in unknown.iter().copied().zip(cluster.dry_run(&unknown)) {
        let namespace = Kind::NAMESPACE.id("", &manifest.id.namespace);
        let awaits_namespace = all.contains_key(&namespace) && snapshot.get(&namespace).is_none();
        let awaits_role =
            || all.keys().any(|id| id.name == manifest["roleRef"]["name"].text() && snapshot.get(id).is_none());
        let outcome = match answer {
            Ok(outcome) => outcome,
            Err(error) => {
                let is_early = match &error {
                    Error::Gone(reason) => awaits_namespace || awaits_role() && !reason.starts_with("namespaces"),
                    Error::NotServed(_) => brings_crd(manifest),
                    // The old CRD may lack a field of the new version's.
                    Error::Refused { message, .. } => {
                        (is_upgrade || brings_crd(manifest)) && message.contains("not declared in schema")
                    }
                    _ => false,
                };
                if !is_early {
                    return Err(error);
                }
                untried.insert(manifest.id.clone());
                manifest.clone()
            }
        };
        outcomes.push((manifest, outcome));
    }
    Ok(outcomes)
}

/// Without what the server keeps for itself.
fn content(object: &Live) -> Node {
    let mut content = Node::clone(object);
    content.remove(&["status"]);
    for field in ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"] {
        content.remove(&["metadata", field]);
    }
    content
}

/// What has the label of one of these fleets, and is in no inventory. The controller copies it to what it makes.
fn strays<'s>(
    release: &Release,
    snapshot: &'s Snapshot,
    inventory: &Inventory,
    elsewhere: &prune::Elsewhere,
) -> Vec<&'s Live> {
    let fleets: HashSet<_> = release.objects.values().map(|object| object.label(ours::FLEET)).collect();
    let namespaces: HashSet<_> =
        release.objects.keys().chain(inventory.entries.keys()).map(|id| &id.namespace).collect();
    let is_the_controllers = |object: &Live| {
        object["metadata"].has("ownerReferences")
            || !object.label("auto-scaling-listener-name").is_empty()
            || object.is_arcs() && !object.id.is(arc::SET)
    };
    let is_listed =
        |id| release.objects.contains_key(id) || inventory.entries.contains_key(id) || elsewhere.contains_key(id);
    let is_near = |object: &&Live| !object.id.namespace.is_empty() && namespaces.contains(&object.id.namespace);
    let labelled = snapshot
        .all()
        .filter(is_near)
        .filter(|object| render::is_ours(object) && fleets.contains(object.label(ours::FLEET)));
    labelled
        .filter(|object| !is_listed(&object.id) && !is_the_controllers(object) && !object.is_terminating())
        .collect()
}

fn notes_on(strays: &[&Live], surplus: &[&Live]) -> String {
    let never_pruned = surplus.iter().filter(|object| !prune::is_ever_pruned(object));
    let kept: String = never_pruned.map(|object| format!("kept {}: it is never pruned\n", object.id)).collect();
    let lines: String = strays.iter().map(|stray| format!("  {}\n", stray.id)).collect();
    let title =
        "These have the fleet's label and are in no inventory, so they stay. --adopt takes them in and prunes them:";
    if lines.is_empty() { kept } else { format!("{kept}{title}\n{lines}") }
}

/// What is unsafe in one go is here a deletion, a wait and a creation.
fn as_applied_in_order(plan: &mut Plan) {
    plan.advice.clear();
    for change in plan.changes.iter_mut().filter(|change| change.action <= Action::Recreate) {
        change.action = Action::Recreate;
        change.notes =
            vec!["The old set is deleted first, and this one is made when its running jobs have finished.".to_owned()];
    }
}
