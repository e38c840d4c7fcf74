//! The next steps of an apply, from a snapshot alone.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::inventory::{Entry, Inventory};
use super::preview::Preview;
use super::prune::{Fate, Usage};
use super::{Phase, order, ownership, refusals};
use crate::arc::{self, ScaleSetIdentity, Version, key};
use crate::cluster::executor::{Ending, Next, Step};
use crate::cluster::live::Live;
use crate::cluster::snapshot::Snapshot;
use crate::inspect::plan;
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

/// `Err` is what to do before the next phase can start.
type Progress = Result<(), Next<Ending>>;

const MOST_SHOWN: usize = 10;

pub(super) fn next(preview: &Preview<'_>, snapshot: &Snapshot, made: &[Step], now: Timestamp) -> Next<Ending> {
    let applied = made
        .iter()
        .filter_map(|step| if let Step::Apply(manifest) = step { Some((&manifest.id, manifest)) } else { None });
    let run = Run {
        applied: applied.collect(),
        usage: Usage::new(preview.release, &preview.inventory, snapshot, &preview.busy),
        preview,
        snapshot,
        made,
        now,
    };
    run.phases().unwrap_or_else(|next| next)
}

struct Run<'a> {
    preview: &'a Preview<'a>,
    snapshot: &'a Snapshot,
    made: &'a [Step],
    now: Timestamp,
    /// The last form in which this run applied each object.
    applied: HashMap<&'a ObjectId, &'a Live>,
    usage: Usage<'a>,
}

fn unless_empty(steps: impl IntoIterator<Item = Step>) -> Progress {
    let steps = Vec::from_iter(steps);
    if steps.is_empty() { Ok(()) } else { Err(Next::Do(steps)) }
}

impl<'a> Run<'a> {
    fn phases(&self) -> Result<Next<Ending>, Next<Ending>> {
        let fates = self.usage.fates();
        if self.made.iter().filter(|step| matches!(step, Step::Write(_))).count() > 1 {
            return Ok(self.ending(&fates));
        }
        // The inventory's own namespace may be among these, and they are never pruned.
        self.apply(Phase::Namespaces, |_| true)?;
        self.claim_inventory()?;
        self.clear_old_version()?;
        self.apply(Phase::Crds, |_| true)?;
        self.try_the_rest()?;
        self.apply(Phase::Controller, |_| true)?;
        self.apply(Phase::Shared, |_| true)?;
        self.await_new_controller()?;
        self.sets()?;
        let users = fates.iter().filter_map(|(_, fate)| if let Fate::Wait(user) = fate { Some(user) } else { None });
        let held =
            self.manifests(Phase::Shared).flat_map(|manifest| self.held_subjects(manifest)).map(|(_, user)| user);
        self.wait_for("old runners", users.chain(held).filter_map(|user| self.snapshot.get(user)).collect())?;
        let due = fates.iter().filter(|(_, fate)| matches!(fate, Fate::Prune));
        unless_empty(due.map(|(object, _)| Step::Delete((*object).clone())))?;
        Ok(Next::Do(self.write(&self.final_inventory(&fates))))
    }

    fn stored(&self) -> Option<&'a Live> {
        self.snapshot.get(self.preview.release.inventory.as_ref()?)
    }

    fn write(&self, inventory: &Inventory) -> Vec<Step> {
        self.preview.release.inventory.iter().map(|id| Step::Write(inventory.config_map(id, self.stored()))).collect()
    }

    /// Records all that is about to be made, so that a run which is killed loses track of nothing. Of two runs at once,
    /// the one that wrote last goes on.
    fn claim_inventory(&self) -> Progress {
        let stored = self.stored();
        if stored.is_some_and(|stored| stored["data"]["run"].text() == self.preview.run) {
            return Ok(());
        }
        let is_as_planned = stored.map(|stored| stored["metadata"]["resourceVersion"].text())
            == self.preview.inventory_version.as_deref();
        if is_as_planned && !self.made.iter().any(|step| matches!(step, Step::Write(_))) {
            return Err(Next::Do(
                self.write(&Inventory { run: Some(self.preview.run.clone()), ..self.preview.inventory.clone() }),
            ));
        }
        let text =
            "Stopped: another apply has written the inventory. When it has finished, run this again.\n".to_owned();
        Err(Next::End(Ending { is_finished: false, text }))
    }

    /// A controller deletes the sets of another minor version carelessly, so they go while their own still runs.
    fn clear_old_version(&self) -> Progress {
        let Some((_, version)) = refusals::minor_upgrade(self.preview.release, self.snapshot) else { return Ok(()) };
        let old: Vec<_> = self.our_sets().filter(|set| !version.spares(set.label(key::VERSION))).collect();
        self.delete(&old)?;
        self.wait_for("the sets of the old version", old)
    }

    fn try_the_rest(&self) -> Progress {
        if let Some(kind) = self
            .manifests(Phase::Sets)
            .chain(self.manifests(Phase::Shared))
            .map(|manifest| &manifest.id.kind)
            .find(|kind| self.snapshot.not_served.contains(*kind))
        {
            return Err(self.waiting(format!("waiting for the cluster to serve {kind}")));
        }
        let tried: HashSet<_> = self.made.iter().filter(|step| matches!(step, Step::Try(_))).map(Step::id).collect();
        let untried = self.preview.untried.iter().filter(|id| !tried.contains(id));
        unless_empty(untried.filter_map(|id| self.preview.release.objects.get(id)).cloned().map(Step::Try))
    }

    /// A pod of the old controller would delete a new set.
    fn await_new_controller(&self) -> Progress {
        let versions: HashSet<_> = self.preview.release.sets().map(|set| set.label(key::VERSION)).collect();
        let is_old = |pod: &&Live| {
            let image = pod["spec"]["containers"].items().first().map_or("", |container| container["image"].text());
            Version::of_image(image).is_some_and(|version| versions.iter().any(|label| !version.spares(label)))
        };
        let is_ours = |pod: &&Live| {
            self.manifests(Phase::Controller).any(|own| {
                own.id.is(Kind::DEPLOYMENT)
                    && own.id.namespace == pod.id.namespace
                    && pod.id.name.starts_with(own.id.name.as_str())
            })
        };
        self.wait_for("the old controller", self.snapshot.of(Kind::POD).filter(is_ours).filter(is_old).collect())
    }

    fn our_sets(&self) -> impl Iterator<Item = &'a Live> {
        let kept = self.preview.release.sets().filter_map(|set| self.snapshot.get(&set.id));
        kept.chain(self.usage.surplus.iter().copied().filter(|object| object.id.is(arc::SET)))
    }

    /// A set waits only for the one whose name or scale set it takes.
    fn sets(&self) -> Progress {
        let release = self.preview.release;
        let heirs: HashMap<_, _> = release.sets().map(|set| (ScaleSetIdentity::of(set), &set.id)).collect();
        let is_going = |live: &&Live| {
            let has_heir = heirs.get(&ScaleSetIdentity::of(live)).is_some_and(|heir| **heir != live.id);
            has_heir
                || live.is_terminating()
                || release.objects.get(&live.id).is_none_or(|new| plan::replacement(live, new).is_some())
        };
        let going: Vec<_> = self.our_sets().filter(is_going).collect();
        let taken: HashSet<_> = going
            .iter()
            .flat_map(|set| heirs.get(&ScaleSetIdentity::of(set)).copied().into_iter().chain([&set.id]))
            .collect();
        self.apply(Phase::Sets, |set| !taken.contains(&set.id))?;
        self.delete(&going)?;
        self.wait_for("old sets", going)
    }

    fn delete(&self, objects: &[&Live]) -> Progress {
        unless_empty(
            objects.iter().filter(|object| !object.is_terminating()).map(|&object| Step::Delete(object.clone())),
        )
    }

    fn manifests(&self, phase: Phase) -> impl Iterator<Item = &'a Live> + use<'a> {
        self.preview
            .release
            .objects
            .values()
            .chain(&self.preview.crds)
            .filter(move |manifest| Phase::of(manifest) == phase)
    }

    /// The subjects that a binding is about to lose while something still runs as them, each with that user.
    fn held_subjects(&self, binding: &Live) -> Vec<(&'a Node, &ObjectId)> {
        let live = self.snapshot.get(&binding.id).map_or(&[][..], |live| live["subjects"].items());
        let is_same =
            |one: &Node, other: &Node| ["kind", "name", "namespace"].iter().all(|field| one[field] == other[field]);
        let dropped =
            live.iter().filter(|subject| !binding["subjects"].items().iter().any(|kept| is_same(kept, subject)));
        dropped.filter_map(|subject| Some((subject, self.usage.leaving_user(subject, &binding.id)?))).collect()
    }

    fn apply(&self, phase: Phase, is_ready: impl Fn(&Live) -> bool) -> Progress {
        let mut manifests: Vec<_> = self.manifests(phase).filter(|manifest| is_ready(manifest)).collect();
        manifests.sort_by_key(|manifest| order(manifest));
        let (mut steps, mut terminating) = (Vec::new(), Vec::new());
        for manifest in manifests {
            let mut wanted = Node::clone(manifest);
            let held = self.held_subjects(manifest);
            if !held.is_empty() {
                wanted.set(
                    &["subjects"],
                    Node::from_iter(
                        manifest["subjects"].items().iter().chain(held.iter().map(|(subject, _)| *subject)),
                    ),
                );
            }
            let live = self.snapshot.get(&manifest.id);
            let is_done = self
                .applied
                .get(&manifest.id)
                .map_or(!self.preview.stale.contains(&manifest.id), |applied| ***applied == wanted);
            match live {
                Some(live) if live.is_terminating() => terminating.push(live),
                Some(_) if is_done => {}
                _ => {
                    steps.extend(live.and_then(ownership::takeover).into_iter().chain([Step::Apply(Live::new(wanted))]))
                }
            }
        }
        unless_empty(steps)?;
        self.wait_for("objects that are being deleted", terminating)
    }

    fn waiting(&self, progress: String) -> Next<Ending> {
        let text = format!(
            "Timed out {progress}\nNothing more was pruned. Run this again to carry on; `runner-fleet doctor` says why \
                a deletion hangs.\n"
        );
        Next::Wait { progress, if_late: Ending { is_finished: false, text } }
    }

    fn wait_for(&self, what: &str, objects: Vec<&Live>) -> Progress {
        let Some(first) = objects.first() else { return Ok(()) };
        let sets: HashSet<_> = objects.iter().filter_map(|object| object.set()).collect();
        let is_holding = |runner: &&Live| runner.has_job() && runner.set().is_some_and(|set| sets.contains(&set));
        let busy: Vec<_> = self.snapshot.of(arc::RUNNER).filter(is_holding).collect();
        let mut progress = format!("waiting for {what} to go, such as {}; busy runners: {}", first.id, busy.len());
        for runner in busy.iter().take(MOST_SHOWN) {
            let minutes = runner.busy_since().map_or(0, |since| self.now.duration_since(since).as_mins().max(0));
            let job = ["jobRepositoryName", "jobDisplayName"]
                .map(|field| runner["status"][field].text().escape_debug().to_string());
            progress += &format!(
                "\n  {}/{} has been busy for {minutes} min: {}",
                runner.id.namespace,
                runner.id.name,
                job.join(" ")
            );
        }
        Err(self.waiting(progress))
    }

    fn final_inventory(&self, fates: &[(&Live, Fate)]) -> Inventory {
        let manifests = self.preview.release.objects.values().filter(|manifest| !manifest.id.is(Kind::CRD));
        let applied = manifests.filter_map(|manifest| {
            Some((manifest.id.clone(), Entry::applied(manifest, self.snapshot.get(&manifest.id)?)))
        });
        let kept = fates.iter().filter(|(_, fate)| matches!(fate, Fate::Keep(_)));
        let kept = kept.map(|(object, _)| (object.id.clone(), Entry::new(object, Some(object.uid()))));
        Inventory {
            environment: self.preview.release.environment.clone(),
            run: None,
            entries: applied.chain(kept).collect(),
        }
    }

    fn ending(&self, fates: &[(&Live, Fate)]) -> Next<Ending> {
        let line = |(object, fate): &(&Live, Fate)| match fate {
            Fate::Keep(why) | Fate::Forget(why) => format!("kept {}: {why}\n", object.id),
            Fate::Prune | Fate::Wait(_) => String::new(),
        };
        let deleted = self.made.iter().filter_map(Step::deleted).count();
        let text = format!(
            "{}Applied {} and deleted {deleted}.\n",
            fates.iter().map(line).collect::<String>(),
            self.applied.len()
        );
        Next::End(Ending { is_finished: true, text })
    }
}
