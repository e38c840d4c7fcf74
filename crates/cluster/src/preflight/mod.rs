//! Whether sets can work, asked before anything that does work is replaced.
//!
//! It sends a request for each distinct pod and a few for each namespace, however many sets share them.

mod named;

mod gates;
mod installations;
mod pods;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

pub use gates::gated_namespace;
use runner_fleet_core::arc::ControllerPod;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::yaml::Node;
pub use verdict::{Stake, Verdict};

use super::api::{Cluster, Error};
use super::desired::Manifest;
use super::live::Live;

/// A set as it is about to be.
pub struct Candidate<'a> {
    pub id: &'a ObjectId,
    pub tree: &'a Node,
    /// The working set that it replaces, which may be an earlier form of the same set.
    pub replaces: Option<(&'a Live, Stake)>,
    /// Whether that one has a listener, which goes on with the credentials that it was made with.
    pub has_listener: bool,
    /// The namespace and the pod of its controller, if that can be seen.
    pub controller: Option<(&'a str, ControllerPod<'a>)>,
}

/// The part of a set that a flaw breaks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// The flaw may break nothing.
    Doubtful,
    Runners,
    /// The listener, without which the set takes no job.
    Listener,
}

/// A reason why a set cannot work. Its text names no set, so that all sets with the same flaw get one message.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Flaw {
    part: Part,
    /// Whether the set that is being replaced has the same flaw already.
    is_old: bool,
    message: Message,
}

/// What the checks have found.
#[derive(Default)]
struct Report<'a> {
    flaws: Vec<(&'a Candidate<'a>, Flaw)>,
    /// Secrets that an object of the fleet has yet to make, each with a set that needs it.
    awaited: Vec<(&'a Candidate<'a>, ObjectId)>,
    unchecked: BTreeSet<String>,
}

/// What the run applies before its sets.
pub struct Coming<'a> {
    pub objects: &'a BTreeMap<ObjectId, Manifest>,
    /// Those of them that are not applied yet.
    pub due: BTreeSet<&'a ObjectId>,
    /// Every set of the fleet, also those that do not change.
    pub sets: Vec<&'a Node>,
}

/// It keeps the server's answers about pods from one look to the next.
#[derive(Default)]
pub struct Preflight(pods::Answers);

impl Preflight {
    /// `bystanders` are the working sets whose namespaces get new rules for pods.
    pub fn run(
        &mut self,
        cluster: &Cluster<'_>,
        candidates: &[Candidate<'_>],
        bystanders: &[Candidate<'_>],
        coming: &Coming<'_>,
    ) -> Result<Verdict, Error> {
        let mut report = Report::default();
        let surroundings = named::Surroundings::read(cluster, candidates, coming)?;
        for candidate in candidates {
            surroundings.check(candidate, &mut report);
        }
        pods::check(cluster, candidates, &surroundings, &mut self.0, &mut report)?;
        gates::check(cluster, bystanders, &surroundings, &mut report)?;
        let mut verdict = Verdict::of(report);
        verdict.errors.extend(installations::check(candidates, &surroundings));
        Ok(verdict)
    }
}
