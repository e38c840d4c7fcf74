//! The list of an apply, and that of a teardown. Each is a pure function of an assessment.
//!
//! Nothing is deleted before all that is wanted has passed a dry run, and all that need not wait has been applied.

use std::collections::BTreeSet;

use k8s_openapi::api::rbac::v1::Subject;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, key};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::render::{self, Stage};
use runner_fleet_core::view::Binding;
use runner_fleet_core::yaml::{Node, node};
use serde_json::json;

use super::assessment::{Assessment, Item};
use super::dry_run::DryRun;
use super::list::{Awaited, Entry, List};
use super::minimums;
use super::options::Goal;
use super::prune::PruneDecision;
use super::survival::SetSurvival;
use super::versions::{self, MinorUpgrade};
use crate::desired::Manifest;
use crate::live::{Live, Set};
use crate::step::{Journal, Step};
use crate::{outlived, takeover};

/// `secrets` have to be there before a set is touched.
pub fn of_apply<'a>(assessment: &'a Assessment<'a>, journal: &Journal, secrets: &BTreeSet<ObjectId>) -> List<'a> {
    let mut order = Order { assessment, journal, list: List::default() };
    let is_controller = |item: &Item<'_>| item.manifest.as_controller().is_some();
    let is_support = |item: &Item<'_>| matches!(item.manifest.stage, Stage::Controller | Stage::Shared);
    order.list.delete(&assessment.helm_records());
    let is_held_back =
        |item: &Item<'a>| assessment.waits_for_sets(item) || !assessment.jobs_holding_back(item).is_empty();
    order.apply(|item| item.manifest.stage == Stage::Namespaces && !is_held_back(item));
    order.apply(|item| is_support(item) && !is_controller(item));
    order.require_dry_runs(|_| true);
    if !secrets.is_empty() {
        order.list.require(Awaited::Secrets(secrets.iter().cloned().collect()));
    }
    if matches!(assessment.observation.survival, SetSurvival::AfterRoleUpdate | SetSurvival::InDoubt(_)) {
        order.list.require(Awaited::NarrowRole);
    }
    order.clear_old_version();
    order.apply(is_controller);
    order.update_sets();
    order.remove_sets();
    order.prune();
    order.list
}

pub fn of_teardown<'a>(assessment: &'a Assessment<'a>, journal: &Journal) -> List<'a> {
    let mut order = Order { assessment, journal, list: List::default() };
    order.retire_old_children();
    order.remove_sets();
    order.list.await_removal("what is left of the sets", assessment.in_use.leaving().collect());
    order.prune();
    order.list
}

struct Order<'a, 'j> {
    assessment: &'a Assessment<'a>,
    journal: &'j Journal,
    list: List<'a>,
}

impl<'a> Order<'a, '_> {
    fn due(&self, is_chosen: impl Fn(&Item<'a>) -> bool) -> Vec<&'a Item<'a>> {
        self.assessment.items.iter().filter(|item| item.is_due && is_chosen(item)).collect()
    }

    fn require_dry_runs(&mut self, is_chosen: impl Fn(&Item<'a>) -> bool) {
        if let Some(item) = self.due(|item| is_chosen(item) && matches!(item.dry_run, DryRun::Deferred)).first() {
            self.list.require(Awaited::DryRun(&item.manifest.id));
        }
    }

    /// Applies the chosen items that are due. One that is being deleted, or that has had no dry run yet, comes later.
    fn apply(&mut self, is_chosen: impl Fn(&Item<'a>) -> bool) {
        let is_terminating = |item: &Item<'a>| item.live.is_some_and(Live::is_terminating);
        let (later, now): (Vec<_>, Vec<_>) = self
            .due(&is_chosen)
            .into_iter()
            .partition(|item| is_terminating(item) || matches!(item.dry_run, DryRun::Deferred));
        let steps: Vec<_> = now.into_iter().filter_map(|item| self.first_step(item)).collect();
        self.list.write(steps);
        let terminating: Vec<_> =
            later.iter().filter_map(|item| item.live).filter(|live| live.is_terminating()).collect();
        self.list.delete(&terminating);
        self.list.await_removal("objects that are being deleted", terminating);
        self.require_dry_runs(is_chosen);
        self.list.write(later.into_iter().map(|item| self.assessment.step_for(item, item.manifest.clone())));
    }

    /// A binding keeps the subjects that are still in use, until [`Self::prune`] takes them out.
    fn first_step(&self, item: &Item<'a>) -> Option<Step> {
        let held = self.held_subjects(item);
        if held.is_empty() {
            return Some(self.assessment.step_for(item, item.manifest.clone()));
        }
        let mut tree = item.manifest.tree.clone();
        let own = Binding(&item.manifest.tree).subjects().items().iter().cloned();
        tree.set(&["subjects"], own.chain(held.iter().map(|(subject, _)| Node::from_typed(subject))).collect::<Node>());
        let last = self.journal.applied().filter(|(sent, _)| sent.id == item.manifest.id).last();
        let is_made = last
            .is_some_and(|(sent, answer)| sent.tree == tree && item.live.map(Live::content) == Some(answer.content()));
        (!is_made).then(|| self.assessment.step_for(item, Manifest::new(tree)))
    }

    /// The subjects that a binding would lose although something still runs as them, each with the object that does.
    fn held_subjects(&self, item: &Item<'a>) -> Vec<(&'a Subject, &'a ObjectId)> {
        let is_kept = |subject: &Subject| {
            Binding(&item.manifest.tree).subjects().items().iter().any(|kept| {
                kept.kind().text() == subject.kind
                    && kept["name"].text() == subject.name
                    && kept["namespace"].as_str() == subject.namespace.as_deref()
            })
        };
        let dropped = item.live.into_iter().flat_map(Live::subjects).filter(|subject| !is_kept(subject));
        let in_use = &self.assessment.in_use;
        dropped.filter_map(|subject| Some((subject, in_use.leaving_user(subject, &item.manifest.id)?))).collect()
    }

    /// Deletes the sets that cannot be kept through an upgrade. The old controller must still be running, because only
    /// it waits for their jobs.
    fn clear_old_version(&mut self) {
        let Assessment { desired, snapshot, going, observation, .. } = self.assessment;
        let upgrade = MinorUpgrade::of(desired, snapshot).filter(|_| !observation.survival.keeps_sets());
        let is_old = |set: &&Set<'_>| upgrade.is_some_and(|upgrade| !upgrade.to.spares(set.label(key::VERSION)));
        let old: Vec<_> = going.iter().filter(is_old).map(|set| set.live).collect();
        self.list.delete(&old);
        self.list.await_removal("the sets of the old version", old);
    }

    fn require_new_controller(&mut self) {
        if let Some(pod) = versions::old_pods(self.assessment.desired, self.assessment.snapshot).first() {
            self.list.require(Awaited::OldController(pod));
        }
    }

    /// Applies the sets that take no old set's name or scale set.
    fn update_sets(&mut self) {
        let Assessment { successors, observation, options, .. } = self.assessment;
        if observation.survival != SetSurvival::Kept && self.assessment.sets().any(|item| item.is_due) {
            self.require_new_controller();
        }
        let is_ours_to_apply = options.goal == Goal::Apply;
        if is_ours_to_apply {
            self.list.write(minimums::steps(self.assessment));
        }
        self.apply(|item| item.manifest.stage == Stage::Sets && !successors.contains_key(&item.manifest.id));
        if is_ours_to_apply {
            self.retire_old_children();
        }
    }

    /// Removes the ephemeral sets and listeners that a new controller has no use for.
    fn retire_old_children(&mut self) {
        let (outlived, snapshot) = (self.assessment.outlived(), self.assessment.snapshot);
        let (retired, steps): (Vec<_>, Vec<_>) =
            outlived.iter().filter_map(|live| Some(((&live.id, *live), outlived::retirement(live, snapshot)?))).unzip();
        if !steps.is_empty() {
            self.require_new_controller();
        }
        self.list.removed.extend(retired);
        self.list.write(steps);
        // From 0.15 the controller would remove a scale set from under the jobs of an ephemeral set that it did not make.
        let is_draining = |live: &&Live| {
            live.id.is(arc::EPHEMERAL_SET)
                && live.set().is_some_and(|set| self.assessment.is_going(&set))
                && outlived::may_have_jobs(live, snapshot)
        };
        let draining = outlived.into_iter().filter(is_draining).collect();
        self.list.await_removal("the jobs of the old version", draining);
    }

    /// Deletes the old sets. Each that has a successor is followed by that as soon as it has gone.
    fn remove_sets(&mut self) {
        let assessment = self.assessment;
        let going: Vec<_> = assessment.going.iter().map(|set| set.live).collect();
        self.list.delete(&going.iter().copied().chain(assessment.forgotten_listeners()).collect::<Vec<_>>());
        if !assessment.successors.is_empty() {
            let predecessors = assessment.successors.values().map(|set| set.live).collect();
            self.list.entries.push(Entry::Await(Awaited::AnyGone(predecessors)));
            let successors = assessment.sets().filter(|item| assessment.successors.contains_key(&item.manifest.id));
            self.list.write(successors.map(|item| assessment.step_for(item, item.manifest.clone())));
        }
        self.list.await_removal("old sets", going);
    }

    /// Takes away what old runners need, once those have gone: objects, places in bindings, and a namespace's lower level.
    fn prune(&mut self) {
        let assessment = self.assessment;
        let (mut users, mut held_back) = (Vec::new(), Vec::new());
        for item in self.due(|_| true) {
            let of_subjects =
                self.held_subjects(item).into_iter().filter_map(|(_, user)| assessment.snapshot.get(user));
            let own: Vec<_> = of_subjects.chain(assessment.jobs_holding_back(item)).collect();
            if !own.is_empty() || assessment.waits_for_sets(item) {
                held_back.push(assessment.step_for(item, item.manifest.clone()));
            }
            users.extend(own);
        }
        let mut surplus = Vec::new();
        for (live, decision) in assessment.decisions.iter().filter(|(_, decision)| decision.is_deletion()) {
            if let PruneDecision::Wait(user) = decision {
                users.extend(assessment.snapshot.get(user));
            }
            if !live.id.is(arc::SET) {
                surplus.push(*live);
            }
        }
        self.list.await_removal("old runners", users);
        self.list.write(held_back);
        let (built_in, surplus): (Vec<_>, Vec<_>) =
            surplus.into_iter().partition(|live| takeover::is_built_in(&live.id));
        self.list.write(built_in.into_iter().map(without_our_fields));
        // While sets exist, the guard refuses to delete anything named like the controller, even a role that it no
        // longer needs.
        let is_guarded = assessment.items.iter().any(|item| render::is_guard(&item.manifest.id));
        let is_outgrown = |live: &&&Live| {
            is_guarded
                && live.label(key::PART_OF) == key::CONTROLLER_PART
                && live.annotation(ours::ALLOW_DELETE).is_empty()
        };
        let release = |live: &&Live| {
            Step::patch_metadata(live, json!({"annotations": {ours::ALLOW_DELETE: "true"}}), "let past the guard")
        };
        self.list.write(surplus.iter().filter(is_outgrown).map(release));
        self.list.delete(&surplus);
    }
}

/// An apply of nothing but the object's name removes the fields that only we have set.
fn without_our_fields(live: &Live) -> Step {
    let metadata = node!({"name": (live.id.name.as_str()), "namespace": (live.id.namespace.as_str())});
    let name_only = node!({"apiVersion": (live.kind().api_version), "kind": (live.kind().name), "metadata": metadata});
    let outcome = takeover::estimate(live, &name_only, None);
    Step::Apply { manifest: Manifest::new(name_only), over: Some(live.clone()), takes_edits: false, outcome }
}
