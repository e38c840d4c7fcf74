//! What applying each manifest would do: known from its digest, or asked of the server in a dry run.

use std::collections::HashMap;

use runner_fleet_core::inspect::plan;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::{Contents, PodFields};
use runner_fleet_core::yaml::{self, Node, node};
use runner_fleet_core::{arc, references};

use crate::api::{Cluster, Denial, Error, Request, Verb};
use crate::desired::{Desired, Manifest};
use crate::difference::merge_patch;
use crate::field_set;
use crate::inventory::Inventory;
use crate::live::Live;
use crate::snapshot::Snapshot;
use crate::step::Journal;
use crate::takeover::{self, Takeover};

const PRIORITY_CLASS: Kind<'_> = Kind::new("scheduling.k8s.io/v1", "PriorityClass");
const RUNTIME_CLASS: Kind<'_> = Kind::new("node.k8s.io/v1", "RuntimeClass");

#[derive(Clone)]
pub enum DryRun {
    /// The live object still has the values from the last apply of this same manifest. The text is its [`digest`].
    Settled(String),
    Outcome(Outcome),
    /// It needs a namespace, a CRD, a role, an account, a class or a policy that this run is yet to apply.
    Deferred,
    Failed(Error),
}

/// The server's answer to a dry run.
#[derive(Clone)]
pub struct Outcome {
    pub content: Node,
    /// The object with its managers, before any fields are taken over.
    pub applied: Live,
    /// The live object on which the dry run was made.
    basis: Option<Live>,
}

pub type DryRuns = HashMap<ObjectId, DryRun>;

/// A hash of the manifest, of which fields we manage, and of their live values. A Secret's values are left out, and
/// compared directly.
pub fn digest(manifest: &Manifest, live: &Live) -> String {
    let fields = live.our_fields();
    let mut values = fields.map(|fields| field_set::values(live.tree(), fields)).unwrap_or_default();
    if live.id.is(Kind::SECRET) {
        values.remove(&["f:data"]);
    }
    yaml::digest(&node!([(manifest.digest()), fields, values]), 16)
}

/// Whether another tool's fields are yet to be taken over.
pub fn has_predecessor(live: &Live, adopts: bool) -> bool {
    Takeover::of(live, adopts).is_some_and(|takeover| !takeover.from.is_empty())
}

/// Whether `live` is a set that has to be deleted and made again, since ARC cannot turn it into `outcome`.
pub fn is_replaced(live: &Live, outcome: &Node, keeps_sets: bool) -> bool {
    let is_lost = || !keeps_sets && plan::crosses_minor_version(live.tree(), outcome);
    live.as_set().is_some() && (plan::replacement(live.tree(), outcome).is_some() || is_lost())
}

pub struct Tester<'a> {
    pub cluster: &'a Cluster<'a>,
    pub desired: &'a Desired,
    pub snapshot: &'a Snapshot,
    pub recorded: &'a Inventory,
    pub adopts: bool,
    pub keeps_sets: bool,
    /// A plan goes on without the dry run of a role that grants more than this account has.
    pub is_only_a_plan: bool,
}

impl Tester<'_> {
    /// `earlier` are the dry runs of the last look.
    pub fn run(&self, journal: &Journal, mut earlier: DryRuns) -> Result<DryRuns, Error> {
        let applied: HashMap<_, _> = journal.applied().map(|applied| (&applied.0.id, applied)).collect();
        let (mut dry_runs, mut unknown) = (DryRuns::new(), Vec::new());
        for manifest in self.desired.objects.values() {
            let (id, live) = (&manifest.id, self.snapshot.get(&manifest.id));
            let namespace = Kind::NAMESPACE.id("", &id.namespace);
            if let Some(digest) = live.and_then(|live| self.settled(manifest, live, applied.get(id))) {
                dry_runs.insert(id.clone(), DryRun::Settled(digest));
                continue;
            }
            let dry_run = match earlier.remove(id) {
                Some(DryRun::Outcome(outcome)) if is_same(outcome.basis.as_ref(), live) => DryRun::Outcome(outcome),
                // A dry run without the namespace could only find an unknown field, and a rendered set has none.
                _ if id.is(arc::SET) && self.snapshot.serves(arc::SET) && self.is_yet_to_come(&namespace) => {
                    DryRun::Deferred
                }
                _ => {
                    unknown.push(manifest);
                    continue;
                }
            };
            dry_runs.insert(id.clone(), dry_run);
        }
        // CRDs are tried first. If one is about to change, the server's refusal of an object of that kind may only be
        // temporary.
        let (crds, others): (Vec<_>, Vec<_>) = unknown.into_iter().partition(|manifest| manifest.id.is(Kind::CRD));
        for manifests in [crds, others] {
            for (manifest, answer) in manifests.iter().zip(self.dry_run(&manifests)) {
                let dry_run = match answer {
                    Ok(outcome) => DryRun::Outcome(outcome),
                    Err(error) if error.is_fatal() => return Err(error),
                    Err(error) if self.is_early(manifest, &error, &dry_runs) => DryRun::Deferred,
                    Err(error) => DryRun::Failed(error),
                };
                dry_runs.insert(manifest.id.clone(), dry_run);
            }
        }
        Ok(dry_runs)
    }

    /// Returns the digest if the object is unchanged since the last apply. `applied` is what this run last sent, with
    /// the server's answer.
    fn settled(&self, manifest: &Manifest, live: &Live, applied: Option<&(&Manifest, &Live)>) -> Option<String> {
        let has_values = || {
            Contents(&manifest.tree).data().entries().all(|(key, value)| Contents(live.tree()).data()[key] == *value)
        };
        let has_other_secret =
            live.id.is(Kind::SECRET) && (!has_values() || Contents(&manifest.tree).string_data().is_present());
        if has_other_secret || live.is_terminating() || has_predecessor(live, self.adopts) {
            return None;
        }
        let known = match applied {
            Some((sent, answer)) => digest(sent, answer),
            None => self.recorded.entries.get(&manifest.id)?.digest.clone()?,
        };
        (known == digest(manifest, live)).then_some(known)
    }

    fn is_yet_to_come(&self, id: &ObjectId) -> bool {
        self.desired.objects.contains_key(id) && self.snapshot.get(id).is_none_or(Live::is_terminating)
    }

    /// Whether the refusal may only mean that something which this run applies first is still missing.
    fn is_early(&self, manifest: &Manifest, error: &Error, dry_runs: &DryRuns) -> bool {
        let changes = |crd: &Manifest| match dry_runs.get(&crd.id) {
            Some(DryRun::Outcome(Outcome { content, basis, .. })) => {
                basis.as_ref().is_none_or(|live| live.tree()["spec"] != content["spec"])
            }
            _ => false,
        };
        let crd = self.desired.crd_of(manifest.kind());
        match error {
            // The server asks whether this account may read the policy's parameters, so it needs the policy.
            Error::Invalid(_) if manifest.id.is(Kind::POLICY_BINDING) => {
                self.is_yet_to_come(&Kind::POLICY.id("", manifest.tree["spec"]["policyName"].text()))
            }
            Error::NotServed { .. } | Error::Invalid(_) => crd.is_some_and(changes),
            Error::Gone(_) | Error::Forbidden(_)
                if self.is_yet_to_come(&Kind::NAMESPACE.id("", &manifest.id.namespace)) =>
            {
                true
            }
            Error::Gone(_) => self.is_yet_to_come(&references::role_of(&manifest.id, &manifest.tree)),
            Error::Forbidden(message) if self.is_only_a_plan && matches!(Denial::of(message), Denial::Escalation) => {
                true
            }
            Error::Forbidden(_) if manifest.id.is(Kind::POD) => {
                let pod = PodFields(&manifest.tree["spec"]);
                let account = Kind::ACCOUNT.id(&manifest.id.namespace, pod.account().as_str().unwrap_or("default"));
                let classes = [
                    PRIORITY_CLASS.id("", pod.priority_class().text()),
                    RUNTIME_CLASS.id("", pod.runtime_class().text()),
                ];
                classes.iter().chain([&account]).any(|id| self.is_yet_to_come(id))
            }
            _ => false,
        }
    }

    fn dry_run(&self, manifests: &[&Manifest]) -> Vec<Result<Outcome, Error>> {
        let applying: Vec<_> =
            manifests.iter().map(|manifest| Request::write(Verb::Apply, &manifest.tree).dry_run()).collect();
        let outcome = |(manifest, answer): (&&Manifest, Result<Vec<Live>, Error>)| {
            let applied = answer?.pop().ok_or_else(|| Error::Unexpected(format!("it left out {}", manifest.id)))?;
            let basis = self.snapshot.get(&manifest.id);
            let content = match basis {
                Some(live) => {
                    let updated = self.try_taking_over(live, &applied, self.adopts)?;
                    if live.is_terminating() || is_replaced(live, &updated, self.keeps_sets) {
                        self.try_creating(manifest)?;
                        // What others have added to the old object goes with it.
                        self.try_taking_over(live, &applied, true)?
                    } else {
                        updated
                    }
                }
                None => applied.content(),
            };
            Ok(Outcome { content, applied, basis: basis.cloned() })
        };
        manifests.iter().zip(self.cluster.send_each(&applying)).map(outcome).collect()
    }

    /// Tries to create a set that has to be replaced, since rights and admission may differ from those of an update.
    /// "Already exists" means success, as the server says that only after both have passed.
    fn try_creating(&self, manifest: &Manifest) -> Result<(), Error> {
        match self.cluster.send(Request::write(Verb::Create, &manifest.tree).dry_run()) {
            Ok(_) | Err(Error::Conflict(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The takeover removes fields. A second dry run tells whether the server accepts that, and what it fills in again.
    fn try_taking_over(&self, live: &Live, applied: &Live, takes_edits: bool) -> Result<Node, Error> {
        let outcome = takeover::outcome(applied, Takeover::of(live, takes_edits).as_ref());
        if outcome == applied.content() {
            return Ok(outcome);
        }
        let patch = Verb::Patch(merge_patch(&live.content(), &outcome));
        // If the object has gone meanwhile, its step fails, and the run looks again.
        let answer = self.cluster.get(Request::new(applied.kind(), &live.id, patch).dry_run())?;
        Ok(answer.map_or(outcome, |patched| patched.content()))
    }
}

fn is_same(one: Option<&Live>, other: Option<&Live>) -> bool {
    let managers = |live| {
        Live::managers(live)
            .iter()
            .filter(|manager| !manager.is_for_subresource())
            .map(|manager| (manager.name(), manager.fields()))
    };
    match (one, other) {
        (Some(one), Some(other)) => {
            one.uid() == other.uid() && one.content() == other.content() && managers(one).eq(managers(other))
        }
        (one, other) => one.is_none() && other.is_none(),
    }
}
