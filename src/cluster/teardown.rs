//! Deletes a fleet in the one order that does not hang: sets, shared objects, guard, controller.

use std::collections::{BTreeSet, HashSet};
use std::thread::sleep;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;

use super::client::{Cluster, Error};
use super::doctor;
use super::live::{Kind, Live};
use super::snapshot::Snapshot;
use crate::api::key as ours;
use crate::pipeline::Rendered;
use crate::render::{self, Object, ObjectId, Stage};

const POLL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Sets,
    Shared,
    Guard,
    Controller,
}

impl Step {
    const ALL: [(Self, &str); 4] = [
        (Self::Sets, "Delete the sets, and wait until the controller has removed them from GitHub"),
        (Self::Shared, "Delete the shared objects that no other set needs"),
        (Self::Guard, "Delete the guard"),
        (Self::Controller, "Delete the controller, unless other sets need it"),
    ];

    /// In the order of deletion: the reverse of applying.
    fn objects(self, rendered: &Rendered) -> Vec<&Object> {
        let of = |object: &Object| match object.stage {
            Stage::Sets => Some(Self::Sets),
            Stage::Shared => Some(Self::Shared),
            Stage::Controller if object.id.kind.starts_with("ValidatingAdmissionPolicy") => Some(Self::Guard),
            Stage::Controller => Some(Self::Controller),
            Stage::Namespaces => None,
        };
        rendered.objects.iter().rev().filter(|object| of(object) == Some(self)).collect()
    }
}

/// What [`Teardown::run`] would do. It needs no cluster.
pub fn steps(rendered: &Rendered) -> String {
    let steps = Step::ALL
        .iter()
        .map(|(step, title)| (title, step.objects(rendered)))
        .filter(|(_, objects)| !objects.is_empty());
    let mut text = String::new();
    for (number, (title, objects)) in (1..).zip(steps) {
        text += &format!("{number}. {title}:\n");
        objects.iter().for_each(|object| text += &format!("     {}\n", object.id));
    }
    text + "Namespaces and CRDs are never deleted.\n"
}

pub enum Ending {
    Done,
    /// With what is holding it up.
    Unfinished(String),
}

pub struct Teardown<'a> {
    pub cluster: &'a Cluster,
    pub rendered: &'a Rendered,
    /// Nothing for never.
    pub deadline: Option<Instant>,
    pub report: &'a dyn Fn(&str),
}

impl Teardown<'_> {
    /// Keeps no state but the cluster's, so a second run carries on where the first stopped.
    pub fn run(&self) -> Result<Ending, Error> {
        self.delete(Step::Sets, &HashSet::new())?;
        if let Some(holding) = self.wait_for_sets()? {
            return Ok(Ending::Unfinished(holding));
        }
        self.delete(Step::Shared, &self.needed_by_others()?)?;
        let others = self.served_by_controller()?;
        if !others.is_empty() {
            let others: String = others.iter().map(|id| format!("  {id}\n")).collect();
            return Ok(Ending::Unfinished(format!(
                "The controller and its guard stay, since these still need them:\n{others}"
            )));
        }
        self.delete(Step::Guard, &HashSet::new())?;
        self.delete(Step::Controller, &HashSet::new())?;
        Ok(Ending::Done)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn is_ours(&self, object: &Live) -> bool {
        self.rendered.fleets.iter().any(|fleet| fleet.name == object.label(ours::FLEET))
    }

    fn delete(&self, step: Step, needed: &HashSet<ObjectId>) -> Result<(), Error> {
        for object in step.objects(self.rendered) {
            match self
                .cluster
                .get(object.manifest["apiVersion"].text(), &object.id)?
                .filter(|live| !live.is_terminating())
            {
                None => {}
                Some(live) if !self.is_ours(&live) => {
                    (self.report)(&format!("kept {}: this fleet did not apply it", live.id))
                }
                Some(live) if needed.contains(&live.id) => {
                    (self.report)(&format!("kept {}: another set needs it", live.id))
                }
                Some(live) => self.delete_past_guard(&live)?,
            }
        }
        Ok(())
    }

    /// The guard goes by a cache, and refuses for a moment after the last set has gone.
    fn delete_past_guard(&self, object: &Live) -> Result<(), Error> {
        const PATIENCE: usize = 10;
        let mut deleted = self.cluster.delete(object);
        for _ in 0..PATIENCE {
            if !matches!(&deleted, Err(Error::Forbidden(reason)) if reason.contains(ours::ALLOW_DELETE)) {
                break;
            }
            sleep(POLL);
            deleted = self.cluster.delete(object);
        }
        deleted.map(|()| (self.report)(&format!("deleted {}", object.id)))
    }

    /// A kind whose CRD is gone has no objects. One that we may not list is an error: we would be guessing.
    fn list(&self, kind: Kind, namespace: &str) -> Result<Vec<Live>, Error> {
        match self.cluster.list(kind, namespace) {
            Err(Error::NotFound) => Ok(Vec::new()),
            other => other,
        }
    }

    fn list_beside_sets(&self, kind: Kind) -> Result<Vec<Live>, Error> {
        let namespaces: BTreeSet<_> = Step::Sets.objects(self.rendered).iter().map(|set| &set.id.namespace).collect();
        let lists: Result<Vec<_>, _> = namespaces.into_iter().map(|namespace| self.list(kind, namespace)).collect();
        Ok(lists?.concat())
    }

    /// Nothing once the sets and their runners are gone; at the deadline, what is holding them.
    fn wait_for_sets(&self) -> Result<Option<String>, Error> {
        let ours: HashSet<_> = Step::Sets.objects(self.rendered).iter().map(|set| &set.id).collect();
        let mut reported = 0;
        loop {
            let (sets, ephemeral) = (self.list_beside_sets(Kind::SET)?, self.list_beside_sets(Kind::EPHEMERAL_SET)?);
            let kept: HashSet<_> = sets.iter().filter(|set| !set.is_terminating()).map(|set| &set.id).collect();
            let is_going = |object: &&Live| object.set().is_some_and(|set| ours.contains(&set) && !kept.contains(&set));
            let waiting: Vec<_> = sets.iter().chain(&ephemeral).filter(is_going).collect();
            let Some(first) = waiting.first() else {
                let reapplied = sets.iter().find(|set| ours.contains(&set.id) && self.is_ours(set));
                return Ok(reapplied.map(|set| {
                    format!("{} is back. Stop whatever applies the fleet, such as Argo CD's self-heal.\n", set.id)
                }));
            };
            if self.is_late() {
                return self.holding(&waiting).map(Some);
            }
            if std::mem::replace(&mut reported, waiting.len()) != waiting.len() {
                (self.report)(&format!("waiting for {} to go, such as {}", waiting.len(), first.id));
            }
            sleep(POLL);
        }
    }

    fn holding(&self, waiting: &[&Live]) -> Result<String, Error> {
        let mut text = String::from("Timed out. These are still there:\n");
        for object in waiting {
            let running = object["status"]["runningEphemeralRunners"].as_int().filter(|running| *running > 0);
            let running = running.map(|running| format!(", with {running} running runners")).unwrap_or_default();
            text += &format!(
                "  {}, held by [{}]{running}\n",
                object.id,
                object.finalizers().collect::<Vec<_>>().join(", ")
            );
        }
        let fleets = &self.rendered.fleets;
        let findings = doctor::examine(&Snapshot::read(self.cluster, doctor::scope(fleets))?, fleets, Timestamp::now());
        let is_relevant =
            |finding: &&doctor::Finding| waiting.iter().any(|object| finding.object.as_ref() == Some(&object.id));
        Ok(findings.iter().filter(is_relevant).fold(text, |text, finding| format!("{text}{finding}")))
    }

    fn needed_by_others(&self) -> Result<HashSet<ObjectId>, Error> {
        let sets = self.list_beside_sets(Kind::SET)?;
        let mut needed: HashSet<_> = sets.iter().flat_map(|set| render::needs(set)).collect();
        if needed.is_empty() {
            return Ok(needed);
        }
        let shared = Step::Shared.objects(self.rendered);
        // A set of this fleet that its file no longer lists may use any of them.
        let with_strays: HashSet<_> =
            sets.iter().filter(|set| self.is_ours(set)).map(|set| &set.id.namespace).collect();
        needed.extend(
            shared.iter().filter(|object| with_strays.contains(&object.id.namespace)).map(|object| object.id.clone()),
        );
        for config_map in self.list_beside_sets(Kind::CONFIG_MAP)?.iter().filter(|config_map| !self.is_ours(config_map))
        {
            let lines = config_map["data"].values().flat_map(|file| file.text().lines());
            let job_accounts = lines.filter_map(|line| line.trim().strip_prefix("serviceAccountName: "));
            needed.extend(
                job_accounts.map(|account| Kind::ACCOUNT.id(&config_map.id.namespace, account.trim_matches('"'))),
            );
        }
        for binding in self.list_beside_sets(Kind::BINDING)?.iter().filter(|binding| !self.is_ours(binding)) {
            needed.insert(Kind::ROLE.id(&binding.id.namespace, binding["roleRef"]["name"].text()));
        }
        Ok(needed)
    }

    /// The sets, and the children that only a controller can finalize, that a controller of ours still serves.
    fn served_by_controller(&self) -> Result<Vec<ObjectId>, Error> {
        let mut served = Vec::new();
        for fleet in self.rendered.fleets.iter().filter(|fleet| fleet.spec.controller.install) {
            let watched = fleet.spec.controller.flags.watch_single_namespace.as_deref().unwrap_or_default();
            let places = [
                (Kind::SET, watched),
                (Kind::EPHEMERAL_SET, watched),
                (Kind::LISTENER, fleet.controller.namespace.as_str()),
            ];
            for (kind, namespace) in places {
                served.extend(self.list(kind, namespace)?.into_iter().map(|object| object.id));
            }
        }
        Ok(served)
    }
}
