//! The next steps of a teardown, from a snapshot alone.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::others::Others;
use super::{Ending, Phase};
use crate::arc;
use crate::cluster::doctor;
use crate::cluster::executor::{Next, Step};
use crate::cluster::live::Live;
use crate::cluster::snapshot::Snapshot;
use crate::kubernetes::Kind;
use crate::pipeline::Rendered;

/// `Err` is what to do before the next phase can start.
type Progress = Result<(), Next<Ending>>;

pub(super) fn next(rendered: &Rendered, snapshot: &Snapshot, made: &[Step], now: Timestamp) -> Next<Ending> {
    let mut teardown =
        Teardown { rendered, snapshot, made, now, others: Others::new(rendered, snapshot), kept: String::new() };
    match teardown.phases() {
        Ok(()) => Next::End(teardown.ending()),
        Err(next) => next,
    }
}

struct Teardown<'a> {
    rendered: &'a Rendered,
    snapshot: &'a Snapshot,
    made: &'a [Step],
    now: Timestamp,
    others: Others<'a>,
    /// A line for each object that stays.
    kept: String,
}

fn lines<'a>(objects: impl IntoIterator<Item = &'a Live>) -> String {
    objects.into_iter().map(|object| format!("  {}\n", object.id)).collect()
}

impl<'a> Teardown<'a> {
    fn phases(&mut self) -> Progress {
        self.sets()?;
        self.shared()?;
        self.own()?;
        self.controller_is_free()?;
        self.guard()?;
        let needs = self.others.controllers_need();
        self.delete(Phase::Controller, |_, object| Some(format!("{} needs it", needs.holder_of(&object.id)?)))
    }

    fn unfinished(&self, why: &str) -> Ending {
        Ending { is_finished: false, text: format!("{}{why}", self.kept) }
    }

    fn require_sight(&self, kinds: &[Kind<'_>], namespace: &str) -> Progress {
        match self.snapshot.blind_spot(kinds, namespace) {
            Some(why) => {
                Err(Next::End(self.unfinished(&format!("Stopped, since what is still needed is unknown: {why}.\n"))))
            }
            None => Ok(()),
        }
    }

    fn live(&self, phase: Phase) -> impl Iterator<Item = &'a Live> + use<'a> {
        let snapshot = self.snapshot;
        phase.objects(self.rendered).filter_map(|object| snapshot.get(&object.id)).filter(|live| !live.is_terminating())
    }

    fn namespaces(&self, phase: Phase) -> BTreeSet<&'a str> {
        phase.objects(self.rendered).map(|object| object.id.namespace.as_str()).collect()
    }

    fn delete(&mut self, phase: Phase, reason_to_keep: impl Fn(&Others<'_>, &Live) -> Option<String>) -> Progress {
        let mut steps = Vec::new();
        for object in self.live(phase) {
            let foreign = (!self.others.is_ours(object)).then(|| "this fleet did not apply it".to_owned());
            match foreign.or_else(|| reason_to_keep(&self.others, object)) {
                Some(reason) => self.kept += &format!("kept {}: {reason}\n", object.id),
                None => steps.push(Step::Delete(object.clone())),
            }
        }
        if steps.is_empty() { Ok(()) } else { Err(Next::Do(steps)) }
    }

    fn sets(&mut self) -> Progress {
        for namespace in self.namespaces(Phase::Sets) {
            self.require_sight(&[arc::SET, arc::EPHEMERAL_SET], namespace)?;
        }
        let was_deleted = |set: &&Live| self.made.iter().any(|step| *step.id() == set.id);
        if let Some(set) = self.live(Phase::Sets).find(was_deleted) {
            let why = format!("{} is back. Stop whatever applies the fleet, such as Argo CD's self-heal.\n", set.id);
            return Err(Next::End(self.unfinished(&why)));
        }
        self.delete(Phase::Sets, |_, _| None)?;
        let going: Vec<_> = self.snapshot.arcs().filter(|object| self.others.is_going(object)).collect();
        // The controller forgets a listener when its set's group or URL changes, and needs its Role to remove one.
        let is_forgotten = |object: &&&Live| {
            object.id.is(arc::LISTENER)
                && !object.is_terminating()
                && object.set().is_some_and(|set| self.snapshot.lacks(&set))
        };
        let forgotten: Vec<_> =
            going.iter().filter(is_forgotten).map(|&listener| Step::Delete(listener.clone())).collect();
        match going.first() {
            _ if !forgotten.is_empty() => Err(Next::Do(forgotten)),
            Some(first) => {
                let busy = going.iter().filter(|object| object.has_job()).count();
                let progress = format!("waiting for {} to go, such as {}; busy runners: {busy}", going.len(), first.id);
                Err(Next::Wait { progress, if_late: self.unfinished(&self.holding(&going)) })
            }
            None => Ok(()),
        }
    }

    fn holding(&self, going: &[&Live]) -> String {
        let mut text = String::from("Timed out. These are still there:\n");
        for object in going {
            let job = if object.has_job() { ", running a job" } else { "" };
            text += &format!("  {}, held by [{}]{job}\n", object.id, Vec::from_iter(object.finalizers()).join(", "));
        }
        let ids: BTreeSet<_> = going.iter().map(|object| &object.id).collect();
        let findings = doctor::examine(self.snapshot, &self.rendered.fleets, self.now);
        let relevant = findings.iter().filter(|finding| finding.objects.iter().any(|id| ids.contains(id)));
        relevant.fold(text, |text, finding| format!("{text}{finding}"))
    }

    fn shared(&mut self) -> Progress {
        for namespace in self.namespaces(Phase::Shared) {
            if self.snapshot.arcs().any(|object| object.id.namespace == namespace) {
                self.require_sight(&[arc::RUNNER, Kind::ACCOUNT, Kind::BINDING, Kind::CONFIG_MAP], namespace)?;
            }
        }
        let needs = self.others.needs();
        self.delete(Phase::Shared, |_, object| Some(format!("{} needs it", needs.holder_of(&object.id)?)))
    }

    fn own(&mut self) -> Progress {
        for namespace in self.namespaces(Phase::Own) {
            if self.snapshot.arcs().any(|object| object.id.namespace == namespace) {
                // Deleting the owner of a Secret, such as an ExternalSecret, deletes the Secret.
                self.require_sight(&[arc::RUNNER, Kind::SECRET], namespace)?;
            }
        }
        let needs = self.others.needs();
        self.delete(Phase::Own, |_, object| match needs.holder_of(&object.id) {
            Some(holder) => Some(format!("{holder} needs it")),
            None => object.id.is(Kind::VOLUME_CLAIM).then(|| "it holds data".to_owned()),
        })
    }

    fn controller_is_free(&self) -> Progress {
        if !self.live(Phase::Controller).any(|object| self.others.is_ours(object)) {
            return Ok(());
        }
        for fleet in self.rendered.fleets.iter().filter(|fleet| fleet.spec.controller.install) {
            self.require_sight(&[arc::SET, arc::EPHEMERAL_SET], fleet.watched_namespace().unwrap_or_default())?;
            self.require_sight(&[arc::LISTENER, Kind::DEPLOYMENT], &fleet.controller.namespace)?;
            let served = lines(self.others.served_by(fleet));
            if !served.is_empty() {
                let why = format!("The controller and its guard stay, since these still need them:\n{served}");
                return Err(Next::End(self.unfinished(&why)));
            }
        }
        Ok(())
    }

    fn guard(&mut self) -> Progress {
        if self.live(Phase::Guard).next().is_some() {
            self.require_sight(&[arc::SET, Kind::DEPLOYMENT], "")?;
        }
        self.delete(Phase::Guard, |others, object| Some(format!("it also guards {}", others.guarded_by(object)?.id)))
    }

    fn ending(mut self) -> Ending {
        let needs = self.others.needs();
        for object in self.others.leftovers().filter(|object| needs.holder_of(&object.id).is_none()) {
            self.kept += &format!("kept {}: it has the fleet's label, but the file does not list it\n", object.id);
        }
        let (strays, namesakes): (Vec<_>, Vec<_>) =
            self.others.namesakes().into_iter().partition(|namesake| self.others.is_stray(namesake));
        if !strays.is_empty() {
            return self.unfinished(&format!(
                "These sets have the fleet's label, but the file does not list them, so they and what they need \
                    stay:\n{}\
                 If they are this fleet's, tear down the version of the file that lists them.\n",
                lines(strays)
            ));
        }
        let summary = match namesakes.is_empty() {
            true => "The fleet is gone. Its namespaces and ARC's CRDs remain.\n".to_owned(),
            false => format!(
                "What the file lists is deleted. These are taken for another fleet of its name:\n{}",
                lines(namesakes)
            ),
        };
        Ending { is_finished: true, text: self.kept + &summary }
    }
}
