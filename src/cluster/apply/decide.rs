//! The next steps of a run, from an assessment alone.
//!
//! Nothing is deleted before all that is wanted has passed a dry run, and all that need not wait has been applied.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use k8s_openapi::api::rbac::v1::Subject;
use serde_json::json;

use super::assessment::{Assessment, Item};
use super::keeping::Keeping;
use super::options::Goal;
use super::prune::{Fate, is_never_pruned};
use super::trial::Trial;
use super::versions::{self, MinorUpgrade};
use super::{ending, minimums, waiting};
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::cluster::api::Request;
use crate::cluster::desired::Manifest;
use crate::cluster::executor::{Ending, Next};
use crate::cluster::inventory::{Entry, Fence, Inventory};
use crate::cluster::live::{Live, Set};
use crate::cluster::outlived;
use crate::cluster::step::{Journal, Step};
use crate::kubernetes::{Kind, ObjectId};
use crate::render::{self, Stage};
use crate::yaml::Node;

/// The result of one phase of a run. `Continue` means that the phase is complete, and `Break` holds what it still has
/// to do.
type Progress = ControlFlow<Next<Ending>>;

fn namespace_of(id: &ObjectId) -> ObjectId {
    Kind::NAMESPACE.id("", &id.namespace)
}

pub struct Run<'a> {
    pub assessment: &'a Assessment<'a>,
    pub journal: &'a Journal,
    /// The id under which this run is recorded in the inventory.
    pub id: &'a str,
    /// Whether the inventory has named this run at any time.
    pub has_registered: bool,
    /// Whether the user has been told of fields that others have added to the fleet's objects.
    pub has_additions: bool,
    /// The Secrets that have to be there before a set is touched.
    pub awaited_secrets: &'a BTreeSet<ObjectId>,
}

impl<'a> Run<'a> {
    pub fn next(&self) -> Next<Ending> {
        match self.phases() {
            Break(next) => next,
            Continue(()) => self.finish(),
        }
    }

    fn phases(&self) -> Progress {
        if self.has_nothing_to_do() {
            return Continue(());
        } else if self.has_registered && self.registration().is_none() {
            return Break(Next::Finish(Vec::new(), ending::overtaken()));
        }
        // The inventory cannot be written before its own namespace.
        let Assessment { ownership, .. } = self.assessment;
        let home = ownership.address.as_ref().filter(|_| ownership.own.is_none());
        self.apply(|item| item.live.is_none() && home.is_some_and(|home| item.manifest.id == namespace_of(home)))?;
        self.register_run()?;
        self.apply(|item| item.manifest.stage == Stage::Namespaces)?;
        let is_controller = |item: &Item<'_>| item.manifest.as_controller().is_some();
        let is_support = |item: &Item<'_>| matches!(item.manifest.stage, Stage::Controller | Stage::Shared);
        self.apply(|item| is_support(item) && !is_controller(item))?;
        self.await_trials()?;
        if !self.awaited_secrets.is_empty() {
            return Break(waiting::for_secrets(self.awaited_secrets));
        }
        self.await_narrow_role()?;
        self.clear_old_version()?;
        self.apply(is_controller)?;
        self.sets()?;
        self.prune()
    }

    fn has_nothing_to_do(&self) -> bool {
        let Assessment { items, fates, going, ownership, usage, options, .. } = self.assessment;
        // Another run may be about to make a step. Writing our id stops it, and the next look shows what it did
        // meanwhile.
        let is_contested = !self.has_registered && ownership.own.is_some_and(|own| own.inventory.run.is_some());
        !is_contested
            && items.iter().all(|item| !item.is_due)
            && going.is_empty()
            && minimums::steps(self.assessment).is_empty()
            && self.retirements().is_empty()
            && !fates.iter().any(|(_, fate)| fate.is_deletion())
            && self.assessment.forgotten_listeners().next().is_none()
            && (options.goal != Goal::Teardown || usage.leaving().next().is_none())
    }

    /// The inventory's ConfigMap, if it still names this run as the one under way.
    fn registration(&self) -> Option<&'a Live> {
        let own = self.assessment.ownership.own?;
        (own.inventory.run.as_deref() == Some(self.id)).then_some(&own.config_map)
    }

    fn steps(&self, steps: impl IntoIterator<Item = Step>) -> Progress {
        let steps = Vec::from_iter(steps);
        if steps.is_empty() { Continue(()) } else { Break(Next::Do(steps, self.fence())) }
    }

    fn fence(&self) -> Option<Fence> {
        let ownership = &self.assessment.ownership;
        if ownership.sees_all_inventories() {
            Some(Fence::around_all(ownership.inventories))
        } else {
            self.registration().map(Fence::around)
        }
    }

    fn writing(&self, inventory: &Inventory, id: &ObjectId) -> Vec<Request> {
        let metadata = self.assessment.desired.common_metadata();
        self.assessment.ownership.inventories.writing(inventory, id, &metadata, self.assessment.options.part_bytes)
    }

    /// Writes this run's id into the inventory. Of two runs at once, the one that wrote last goes on. A teardown does
    /// not create an inventory for this.
    fn register_run(&self) -> Progress {
        let ownership = &self.assessment.ownership;
        let place = ownership.address.as_ref().filter(|_| self.assessment.options.goal == Goal::Apply);
        let Some(current) = ownership.own.map(|own| own.id()).or(place) else { return Continue(()) };
        let claimed = self.assessment.inventory_at_start(self.id);
        let is_recorded = |stored: &Inventory| {
            let has_entry = |(id, entry): (&ObjectId, &Entry)| {
                stored.entries.get(id).is_some_and(|own| own.is_dropped == entry.is_dropped)
            };
            stored.run == claimed.run && claimed.entries.iter().all(has_entry)
        };
        let record = |requests: Vec<Request>| self.steps(requests.into_iter().map(Step::Record));
        if !ownership.own.is_some_and(|own| is_recorded(&own.inventory)) {
            return record(self.writing(&claimed, current));
        }
        Continue(())
    }

    /// Applies those of the chosen items that have passed their dry run.
    fn apply(&self, is_chosen: impl Fn(&Item<'a>) -> bool) -> Progress {
        let due = Vec::from_iter(self.assessment.items.iter().filter(|item| item.is_due && is_chosen(item)));
        let (terminating, due): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|item| item.live.is_some_and(Live::is_terminating));
        let tried = due.into_iter().filter(|item| !matches!(item.trial, Trial::Deferred));
        self.steps(tried.filter_map(|item| self.step_for(item)))?;
        self.wait_for("objects that are being deleted", terminating.iter().filter_map(|item| item.live).collect())
    }

    /// The step that applies `item`. A binding keeps the subjects that are still in use, so there may be nothing to
    /// apply yet.
    fn step_for(&self, item: &Item<'a>) -> Option<Step> {
        let (mut manifest, held) = (item.manifest.clone(), self.held_subjects(item));
        if !held.is_empty() {
            let own = item.manifest.tree["subjects"].items().iter().cloned();
            let mut tree = item.manifest.tree.clone();
            tree.set(
                &["subjects"],
                Node::from_iter(own.chain(held.iter().map(|(subject, _)| Node::from_typed(subject)))),
            );
            manifest = Manifest::new(tree);
            let last = self.journal.applied().filter(|(sent, _)| sent.id == manifest.id).last();
            if last.is_some_and(|(sent, answer)| {
                sent.tree == manifest.tree && item.live.map(Live::content) == Some(answer.content())
            }) {
                return None;
            }
        }
        Some(Step::Apply { manifest, over: item.live.cloned(), takes_edits: self.assessment.options.adopts })
    }

    /// The subjects that a binding would lose although something still runs as them, each with the object that does.
    fn held_subjects(&self, item: &Item<'a>) -> Vec<(&'a Subject, &ObjectId)> {
        let is_kept = |subject: &Subject| {
            item.manifest.tree["subjects"].items().iter().any(|kept| {
                kept["kind"].text() == subject.kind
                    && kept["name"].text() == subject.name
                    && kept["namespace"].as_str() == subject.namespace.as_deref()
            })
        };
        let dropped = item.live.into_iter().flat_map(Live::subjects).filter(|subject| item.is_due && !is_kept(subject));
        dropped
            .filter_map(|subject| Some((subject, self.assessment.usage.leaving_user(subject, &item.manifest.id)?)))
            .collect()
    }

    /// Waits for the objects whose dry run had to be put off. What they needed has been applied by now, so the next
    /// look tries them.
    fn await_trials(&self) -> Progress {
        match self.assessment.items.iter().find(|item| item.is_due && matches!(item.trial, Trial::Deferred)) {
            Some(item) => Break(waiting::for_server(&item.manifest.id)),
            None => Continue(()),
        }
    }

    /// Waits until the server confirms that the controller may no longer delete sets. Until then, no version may
    /// change.
    fn await_narrow_role(&self) -> Progress {
        match self.assessment.observation.keeping {
            Keeping::OnceNarrowed | Keeping::InDoubt(_) => Break(waiting::for_narrow_role()),
            _ => Continue(()),
        }
    }

    fn retirements(&self) -> Vec<Step> {
        self.assessment
            .outlived()
            .iter()
            .filter_map(|live| outlived::retirement(live, self.assessment.snapshot))
            .collect()
    }

    /// Deletes the sets that cannot be kept through an upgrade. The old controller must still be running, because only
    /// it waits for their jobs.
    fn clear_old_version(&self) -> Progress {
        let Assessment { desired, snapshot, going, observation, .. } = self.assessment;
        let upgrade = MinorUpgrade::of(desired, snapshot).filter(|_| !observation.keeping.keeps_sets());
        let is_old = |set: &Set<'_>| upgrade.is_some_and(|upgrade| !upgrade.to.spares(set.label(key::VERSION)));
        let old = Vec::from_iter(going.iter().copied().filter(is_old).map(|set| set.live));
        self.delete(&old)?;
        self.wait_for("the sets of the old version", old)
    }

    /// Applies the sets. One that takes the name or the scale set of an old set waits until that one has gone.
    fn sets(&self) -> Progress {
        let Assessment { snapshot, going, successors, options, observation, .. } = self.assessment;
        if observation.keeping != Keeping::Kept && self.assessment.sets().any(|item| item.is_due) {
            self.await_old_controller()?;
        }
        self.steps(minimums::steps(self.assessment))?;
        self.apply(|item| item.manifest.stage == Stage::Sets && !successors.contains_key(&item.manifest.id))?;
        let retirements = self.retirements();
        if !retirements.is_empty() {
            self.await_old_controller()?;
            self.steps(retirements)?;
        }
        // From 0.15 the controller would remove a scale set from under the jobs of an ephemeral set that it did not make.
        let is_draining = |live: &&Live| {
            live.id.is(arc::EPHEMERAL_SET)
                && live.set().is_some_and(|set| self.assessment.is_going(&set))
                && outlived::may_have_jobs(live, snapshot)
        };
        self.wait_for(
            "the jobs of the old version",
            self.assessment.outlived().into_iter().filter(is_draining).collect(),
        )?;
        let deleted = HashSet::<_>::from_iter(self.journal.deleted().map(|live| &live.id));
        let is_back = |set: &&Set<'_>| deleted.contains(&set.id) && !self.journal.doomed.contains(set.uid());
        if let Some(set) = going.iter().find(is_back) {
            return Break(Next::Finish(Vec::new(), ending::came_back(&set.id)));
        }
        self.delete(&Vec::from_iter(going.iter().map(|set| set.live).chain(self.assessment.forgotten_listeners())))?;
        let awaited = Vec::from_iter(going.iter().map(|set| set.live));
        if !successors.is_empty() {
            return Break(waiting::for_any(
                self.assessment,
                "old sets",
                &awaited,
                successors.values().map(|set| set.live),
            ));
        }
        self.wait_for("old sets", awaited)?;
        let leaving = self.assessment.usage.leaving().filter(|_| options.goal == Goal::Teardown);
        self.wait_for("what is left of the sets", leaving.collect())
    }

    /// Waits until no pod of the old controller runs. A pod can end and stay listed, so this looks again instead of
    /// watching for a deletion.
    fn await_old_controller(&self) -> Progress {
        match versions::old_pods(self.assessment.desired, self.assessment.snapshot).first() {
            Some(pod) => Break(waiting::for_old_controller(pod)),
            None => Continue(()),
        }
    }

    fn prune(&self) -> Progress {
        let Assessment { fates, items, snapshot, .. } = self.assessment;
        let users = fates.iter().filter_map(|(_, fate)| if let Fate::Wait(user) = fate { Some(user) } else { None });
        let held = items.iter().flat_map(|item| self.held_subjects(item)).map(|(_, user)| user);
        self.wait_for("old runners", users.chain(held).filter_map(|user| snapshot.get(user)).collect())?;
        let due = Vec::from_iter(fates.iter().filter(|(_, fate)| matches!(fate, Fate::Prune)).map(|(live, _)| *live));
        // While sets exist, the guard refuses to delete anything named like the controller, even a role that it no
        // longer needs.
        let is_guarded = items.iter().any(|item| render::is_guard(&item.manifest.id));
        let is_outgrown = |live: &&&Live| {
            is_guarded
                && live.label(key::PART_OF) == key::CONTROLLER_PART
                && live.annotation(ours::ALLOW_DELETE).is_empty()
        };
        let release = |live: &&Live| {
            Step::patch_metadata(live, json!({"annotations": {ours::ALLOW_DELETE: "true"}}), "let past the guard")
        };
        self.steps(due.iter().filter(is_outgrown).map(release))?;
        self.delete(&due)
    }

    fn delete(&self, objects: &[&Live]) -> Progress {
        self.steps(objects.iter().filter(|live| !live.is_terminating()).map(|&live| Step::Delete(live.clone())))
    }

    fn wait_for(&self, what: &str, objects: Vec<&Live>) -> Progress {
        if objects.is_empty() { Continue(()) } else { Break(waiting::for_all(self.assessment, what, &objects)) }
    }

    /// Writes the inventory for the last time, or deletes it. This look has compared every object with its manifest.
    fn finish(&self) -> Next<Ending> {
        let Assessment { ownership, options, .. } = self.assessment;
        let (inventory, ending) =
            (self.assessment.final_inventory(), ending::of(self.assessment, self.journal, self.has_additions));
        let owns_nothing = options.goal == Goal::Teardown && inventory.entries.keys().all(is_never_pruned);
        let (requests, is_last) = match (ownership.own, &ownership.address) {
            // Another run has taken the inventory over. The cluster is nevertheless as this run wanted it.
            (Some(own), _) if self.has_registered && self.registration().is_none() && own.inventory.run.is_some() => {
                (Vec::new(), true)
            }
            (Some(own), _) if owns_nothing => ownership.inventories.removal(own),
            (Some(own), _)
                if own.inventory == inventory && own.has_metadata(&self.assessment.desired.common_metadata()) =>
            {
                (Vec::new(), true)
            }
            (Some(own), _) => (self.writing(&inventory, own.id()), true),
            (None, Some(place)) if options.goal == Goal::Apply => (self.writing(&inventory, place), true),
            (None, _) => (Vec::new(), true),
        };
        let steps = requests.into_iter().map(Step::Record).collect();
        if is_last { Next::Finish(steps, ending) } else { Next::Do(steps, None) }
    }
}
