//! Runs the preflight for an apply: it lists the sets that change, each with the working set that it would replace.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::assessment::{Assessment, Item};
use super::versions::Serving;
use crate::arc::ScaleSetIdentity;
use crate::cluster::api::{Cluster, Error};
use crate::cluster::live::Live;
use crate::cluster::preflight::{Candidate, Coming, Preflight, Stake, Verdict};
use crate::cluster::snapshot::by_set;
use crate::cluster::wording::some_of;
use crate::inspect::plan::{self, Action};
use crate::kubernetes::ObjectId;
use crate::render::Stage;

/// How long to wait for a Secret that an operator is to make, if only new sets need it. They replace nothing, so the
/// wait is short.
const PATIENCE: Duration = Duration::from_secs(10);

/// The preflight of one run, which is made again at each look.
#[derive(Default)]
pub struct Precaution {
    /// The sets that could not work at the last look before they were applied.
    pub hopeless: BTreeSet<ObjectId>,
    preflight: Preflight,
    warnings: HashSet<String>,
    /// The time of the first look at which the run was waiting for nothing but such a Secret.
    awaits_secrets_since: Option<Duration>,
}

impl Precaution {
    /// Runs the preflight on this look. A warning that an earlier look gave is not repeated.
    pub fn check(&mut self, cluster: &Cluster<'_>, assessment: &Assessment<'_>) -> Result<Verdict, Error> {
        if assessment.options.skips_preflight || !assessment.sets().any(|item| item.is_due) {
            return Ok(Verdict::default());
        }
        let (coming, now) = (coming(assessment), cluster.elapsed());
        let mut verdict = self.preflight.run(cluster, &candidates(assessment), &coming)?;
        self.hopeless.retain(|id| !coming.due.contains(id));
        self.hopeless.append(&mut verdict.hopeless);
        let is_ordered = assessment.items.iter().all(|item| !item.is_due || item.manifest.stage != Stage::Shared);
        if let Some(secrets) = some_of(&verdict.awaited).filter(|_| is_ordered && !verdict.must_wait)
            && now > *self.awaits_secrets_since.get_or_insert(now) + PATIENCE
        {
            verdict
                .warnings
                .push(format!("warning: preflight: {secrets} is not made yet, and its sets start when it is"));
            verdict.awaited.clear();
        }
        verdict.warnings.retain(|warning| self.warnings.insert(warning.clone()));
        Ok(verdict)
    }
}

fn coming<'a>(assessment: &Assessment<'a>) -> Coming<'a> {
    let due = assessment.items.iter().filter(|item| item.is_due).map(|item| &item.manifest.id).collect();
    Coming { objects: &assessment.desired.objects, due }
}

fn candidates<'a>(assessment: &Assessment<'a>) -> Vec<Candidate<'a>> {
    let Assessment { desired, snapshot, going, successors, .. } = assessment;
    let (serving, listeners) = (Serving::after(desired, snapshot), by_set(snapshot.listeners()));
    let is_working = |live: &Live| live.as_set().is_some_and(|set| set.is_in_service(listeners.contains_key(&set.id)));
    let is_dropped = |live: &&Live| !desired.objects.contains_key(&live.id) && is_working(live);
    let dropped = Vec::from_iter(going.iter().map(|set| set.live).filter(is_dropped));
    let dropped = Vec::from_iter(dropped.into_iter().map(|live| (ScaleSetIdentity::of(live.tree()).url, live)));
    let replaced_by = |item: &Item<'a>| match (successors.get(&item.manifest.id), item.live) {
        (Some(old), _) => Some((old.live, Stake::Everything)),
        (None, Some(live)) => match plan::update(&live.content(), &item.outcome)?.0 {
            Action::Update => None,
            Action::RestartListener => Some((live, Stake::Listener)),
            _ => Some((live, Stake::Everything)),
        },
        // A runner that is renamed along with its `runs-on` becomes a new set, while the old set is deleted.
        (None, None) => {
            let url = ScaleSetIdentity::of(&item.manifest.tree).url;
            dropped.iter().find(|(own, _)| *own == url).map(|(_, live)| (*live, Stake::Everything))
        }
    };
    let candidate = |item: &Item<'a>| {
        let replaces = replaced_by(item).filter(|(live, _)| is_working(live));
        Candidate {
            id: &item.manifest.id,
            tree: &item.manifest.tree,
            replaces,
            has_listener: replaces.is_some_and(|(live, _)| listeners.contains_key(&live.id)),
            controller: serving.controller(&item.manifest.id.namespace),
        }
    };
    assessment.sets().filter(|item| item.is_due).map(candidate).collect()
}
