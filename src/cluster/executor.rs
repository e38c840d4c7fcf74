//! The one place that changes a cluster: it looks, asks a pure function what to do, does that, and looks again.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use super::client::Cluster;
use super::error::Error;
use super::live::Live;
use super::snapshot::Snapshot;
use crate::api::key as ours;
use crate::arc;
use crate::kubernetes::ObjectId;

const POLL: Duration = Duration::from_secs(1);
/// For one object. The guard goes by a cache, and refuses for a moment after the last set has gone.
const MOST_ATTEMPTS: usize = 15;
const MOST_TRIES: usize = 5;

#[derive(Clone)]
pub enum Step {
    Delete(Live),
    /// A merge patch, and what to say once it is made.
    Patch(Live, Json, String),
    /// Server-side. The manifest need not exist yet.
    Apply(Live),
    /// The same as a dry run.
    Try(Live),
    /// Creates the object or, if it has a resource version, replaces just that version.
    Write(Live),
}

impl Step {
    pub fn patch_metadata(object: &Live, metadata: Json, outcome: impl Into<String>) -> Self {
        let mut patch = json!({"metadata": metadata});
        // Stored before the field was required, it refuses any patch that does not set it.
        if object.id.is(arc::EPHEMERAL_SET) && !object["spec"].has("patchID") {
            patch["spec"] = json!({"patchID": 0});
        }
        Self::Patch(object.clone(), patch, outcome.into())
    }

    pub fn strip_finalizers(object: &Live, is_stripped: impl Fn(&str) -> bool, outcome: impl Into<String>) -> Self {
        let kept: Vec<_> = object.finalizers().filter(|finalizer| !is_stripped(finalizer)).collect();
        Self::patch_metadata(object, json!({"finalizers": kept}), outcome)
    }

    pub fn id(&self) -> &ObjectId {
        match self {
            Self::Delete(object)
            | Self::Patch(object, ..)
            | Self::Apply(object)
            | Self::Try(object)
            | Self::Write(object) => &object.id,
        }
    }

    /// The object, if the step deletes one.
    pub fn deleted(&self) -> Option<&Live> {
        if let Self::Delete(object) = self { Some(object) } else { None }
    }

    fn outcome(&self) -> Option<String> {
        match self {
            Self::Delete(object) => Some(format!("deleted {}", object.id)),
            Self::Patch(object, _, outcome) => Some(format!("{}: {outcome}", object.id)),
            Self::Apply(object) => Some(format!("applied {}", object.id)),
            Self::Write(object) => Some(format!("wrote {}", object.id)),
            Self::Try(_) => None,
        }
    }
}

/// What a command makes of a snapshot.
pub enum Next<T> {
    /// In this order.
    Do(Vec<Step>),
    Wait {
        /// Shown whenever it changes.
        progress: String,
        /// The answer if the time is up.
        if_late: T,
    },
    End(T),
}

/// How a command that changes a cluster ended.
pub struct Ending {
    pub is_finished: bool,
    /// What was done or kept, or what is holding it up.
    pub text: String,
}

pub struct Executor<'a> {
    pub cluster: &'a Cluster,
    /// Nothing for never.
    pub deadline: Option<Instant>,
    /// Told of each step once it is made, and of what is being waited for.
    pub report: &'a dyn Fn(&str),
}

impl Executor<'_> {
    /// `decide` also gets the steps made so far. All other state is the cluster's, so a second run carries on.
    pub(super) fn run<T>(
        &self,
        read: impl Fn(&Cluster) -> Result<Snapshot, Error>,
        decide: impl Fn(&Snapshot, &[Step]) -> Next<T>,
    ) -> Result<T, Error> {
        let (mut made, mut attempts, mut shown) = (Vec::new(), HashMap::new(), String::new());
        loop {
            match decide(&read(self.cluster)?, &made) {
                Next::End(answer) => return Ok(answer),
                Next::Do(steps) => self.make_all(steps, &mut made, &mut attempts)?,
                Next::Wait { if_late, .. } if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                    return Ok(if_late);
                }
                Next::Wait { progress, .. } => {
                    if progress != shown {
                        (self.report)(&progress);
                        shown = progress;
                    }
                    sleep(POLL);
                }
            }
        }
    }

    /// Stops at a step that has to be tried again, since the next may depend on it.
    fn make_all(
        &self,
        steps: Vec<Step>,
        made: &mut Vec<Step>,
        attempts: &mut HashMap<ObjectId, usize>,
    ) -> Result<(), Error> {
        for step in steps {
            let attempt = attempts.entry(step.id().clone()).or_default();
            *attempt += 1;
            let is_last = *attempt >= MOST_ATTEMPTS;
            match self.make(&step) {
                Ok(()) if is_last => {
                    return Err(Error::Conflict(format!("something keeps changing {} back", step.id())));
                }
                Ok(()) => {
                    step.outcome().iter().for_each(|outcome| (self.report)(outcome));
                    made.push(step);
                }
                Err(Error::Conflict(_)) if !is_last => break,
                Err(Error::Forbidden(reason)) if !is_last && reason.contains(ours::ALLOW_DELETE) => {
                    sleep(POLL);
                    break;
                }
                // A CRD takes a moment to come into force.
                Err(Error::Refused { .. }) if matches!(step, Step::Try(_)) && *attempt < MOST_TRIES => {
                    sleep(POLL);
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn make(&self, step: &Step) -> Result<(), Error> {
        match step {
            Step::Delete(object) => self.cluster.delete(object),
            Step::Patch(object, patch, _) => self.cluster.patch(object, patch),
            Step::Apply(object) => self.cluster.apply(object),
            Step::Try(object) => self.cluster.dry_run(&[object]).into_iter().try_for_each(|answer| match answer {
                // It names something that a step before it will have made.
                Ok(_) | Err(Error::Gone(_)) => Ok(()),
                Err(error) => Err(error),
            }),
            Step::Write(object) => self.cluster.write(object),
        }
    }
}
