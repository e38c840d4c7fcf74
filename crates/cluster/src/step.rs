//! One change to a cluster, and the record of those that a run has made.

use std::collections::{BTreeSet, HashSet};

use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::yaml::{Node, node};
use serde_json::{Value as Json, json};

use super::api::{Request, Verb};
use super::desired::Manifest;
use super::live::{Live, SCHEDULE_MANAGER};

/// One write. It fails if its object has changed since it was read, so that what happens is what was decided.
#[derive(Clone)]
pub enum Step {
    Apply {
        manifest: Manifest,
        /// `None` if there must be no such object yet.
        over: Option<Live>,
        /// As for [`super::takeover::Takeover::of`].
        takes_edits: bool,
        /// The object as it is expected to be afterwards.
        outcome: Node,
    },
    /// A merge patch, and what to say once it is made.
    Patch(Live, Json, String),
    /// Gives a set the minimum of its schedule; with `None`, gives the field back to the fleet.
    Minimum(Live, Option<i64>),
    Delete(Live),
    /// A write to an inventory.
    Record(Request),
}

impl Step {
    pub fn patch_metadata(object: &Live, metadata: Json, outcome: impl Into<String>) -> Self {
        let mut patch = json!({"metadata": metadata});
        // An EphemeralRunnerSet made by ARC 0.8 has no `spec.patchID`. Later CRDs require it, so every patch must add it.
        if object.as_ephemeral_set().is_some_and(|ephemeral| ephemeral.spec.patch_id.is_none()) {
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
            Self::Apply { manifest, .. } => &manifest.id,
            Self::Patch(object, ..) | Self::Minimum(object, _) | Self::Delete(object) => &object.id,
            Self::Record(request) => &request.id,
        }
    }

    /// The object as it was seen.
    pub fn object(&self) -> Option<&Live> {
        match self {
            Self::Apply { over, .. } => over.as_ref(),
            Self::Patch(object, ..) | Self::Minimum(object, _) | Self::Delete(object) => Some(object),
            Self::Record(_) => None,
        }
    }

    /// The same step for a later version of its object.
    pub fn on(&self, later: Live) -> Self {
        let mut step = self.clone();
        if let Self::Apply { over: Some(object), .. }
        | Self::Patch(object, ..)
        | Self::Minimum(object, _)
        | Self::Delete(object) = &mut step
        {
            *object = later;
        }
        step
    }

    pub fn request(&self) -> Request {
        match self {
            Self::Apply { manifest, over, .. } => {
                let mut tree = manifest.tree.clone();
                // This makes the apply fail if the object exists: none has the version 1, and the server ignores a
                // version when it creates.
                tree.set(&["metadata", "resourceVersion"], over.as_ref().map_or("1", Live::resource_version));
                tree.remove(&["metadata", "uid"]);
                tree.set(&["metadata", "uid"], over.as_ref().map(Live::uid));
                Request::write(Verb::Apply, &tree)
            }
            Self::Patch(object, patch, _) => Request::patch(object, patch.clone()),
            Self::Minimum(set, minimum) => {
                let (namespace, name) = (set.id.namespace.as_str(), set.id.name.as_str());
                let part = node!({
                    "apiVersion": (set.kind().api_version),
                    "kind": (set.kind().name),
                    "metadata": {"namespace": namespace, "name": name, "uid": (set.uid()), "resourceVersion": (set.resource_version())},
                    "spec": (minimum.map(|count| node!({"minRunners": count}))),
                });
                Request { manager: SCHEDULE_MANAGER, ..Request::write(Verb::Apply, &part) }
            }
            Self::Delete(object) => Request::delete(object),
            Self::Record(request) => request.clone(),
        }
    }

    pub fn outcome(&self) -> String {
        match self {
            Self::Apply { manifest, .. } => format!("applied {}", manifest.id),
            Self::Patch(object, _, outcome) => format!("{}: {outcome}", object.id),
            Self::Minimum(set, Some(minimum)) => format!("{}: minimum set to {minimum} by its schedule", set.id),
            Self::Minimum(set, None) => format!("{}: minimum given back to the fleet", set.id),
            Self::Record(Request { id, verb: Verb::Delete { .. }, .. }) | Self::Delete(Live { id, .. }) => {
                format!("deleted {id}")
            }
            Self::Record(request) => format!("wrote {}", request.id),
        }
    }
}

/// What a run has done so far. All other state is the cluster's, so a second run carries on.
#[derive(Default)]
pub struct Journal {
    /// Each step, with the object that it left.
    pub made: Vec<(Step, Option<Live>)>,
    /// The UIDs of the objects that the run has deleted, or may have deleted because the request got no answer.
    pub doomed: HashSet<String>,
}

impl Journal {
    pub fn deleted(&self) -> impl Iterator<Item = &Live> {
        self.made.iter().filter_map(|(step, _)| if let Step::Delete(object) = step { Some(object) } else { None })
    }

    /// Each object that has been applied, or given a minimum.
    pub fn updated(&self) -> BTreeSet<&ObjectId> {
        let steps = self.made.iter().map(|(step, _)| step);
        steps.filter(|step| matches!(step, Step::Apply { .. } | Step::Minimum(..))).map(Step::id).collect()
    }

    /// Each manifest, with what the server made of it.
    pub fn applied(&self) -> impl Iterator<Item = (&Manifest, &Live)> {
        self.made.iter().filter_map(|made| match made {
            (Step::Apply { manifest, .. }, Some(result)) => Some((manifest, result)),
            _ => None,
        })
    }
}
