//! Runs the preflight for an apply: it lists the sets that change, each with the working set that it would replace.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use runner_fleet_core::arc::ScaleSetIdentity;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::inspect::plan::{self, Action};
use runner_fleet_core::kubernetes::{ENFORCED_LEVEL, Kind, ObjectId};
use runner_fleet_core::render::Stage;
use runner_fleet_core::yaml::Node;

use super::assessment::{Assessment, Item};
use super::versions::Serving;
use crate::api::{Cluster, Error};
use crate::live::{Live, Set};
use crate::preflight::{Candidate, Coming, Preflight, Stake, Verdict, gated_namespace};
use crate::snapshot::Lives;
use crate::wording::some_of;

/// How long to wait for a Secret that an operator is to make, if only new sets need it. They replace nothing, so the
/// wait is short.
const PATIENCE: Duration = Duration::from_secs(10);

/// The preflight of one run, which is made again at each look.
#[derive(Default)]
pub struct PreflightState {
    /// The sets that could not work at the last look before they were applied.
    pub hopeless: BTreeSet<ObjectId>,
    preflight: Preflight,
    warnings: HashSet<Message>,
    /// The time of the first look at which the run was waiting for nothing but such a Secret.
    awaits_secrets_since: Option<Duration>,
}

impl PreflightState {
    /// Runs the preflight on this look. A warning that an earlier look gave is not repeated.
    pub fn check(&mut self, cluster: &Cluster<'_>, assessment: &Assessment<'_>) -> Result<Verdict, Error> {
        if assessment.options.skips_preflight {
            return Ok(Verdict::default());
        }
        let (candidates, bystanders) = (candidates(assessment), beside_new_rules(assessment));
        if candidates.is_empty() && bystanders.is_empty() {
            return Ok(Verdict::default());
        }
        let (coming, now) = (coming(assessment), cluster.elapsed());
        let mut verdict = self.preflight.run(cluster, &candidates, &bystanders, &coming)?;
        self.hopeless.retain(|id| !coming.due.contains(id));
        self.hopeless.append(&mut verdict.hopeless);
        let is_ordered = assessment.items.iter().all(|item| !item.is_due || item.manifest.stage != Stage::Shared);
        if let Some(secrets) = some_of(&verdict.awaited)
            && is_ordered
            && !verdict.must_wait
            && now > *self.awaits_secrets_since.get_or_insert(now) + PATIENCE
        {
            verdict
                .warnings
                .push(Message::note(format!("preflight: {secrets} is not made yet, and its sets start when it is")));
            verdict.awaited.clear();
        }
        verdict.warnings.retain(|warning| self.warnings.insert(warning.clone()));
        Ok(verdict)
    }
}

fn coming<'a>(assessment: &Assessment<'a>) -> Coming<'a> {
    let due = assessment.items.iter().filter(|item| item.is_due).map(|item| &item.manifest.id).collect();
    Coming { objects: &assessment.desired.objects, due, sets: assessment.desired.sets().map(|set| &set.tree).collect() }
}

fn candidates<'a>(assessment: &Assessment<'a>) -> Vec<Candidate<'a>> {
    let Assessment { desired, snapshot, going, successors, .. } = assessment;
    let (serving, listeners) = (Serving::after(desired, snapshot), snapshot.listeners().by_set());
    let is_working = |live: &Live| live.as_set().is_some_and(|set| set.is_in_service(listeners.has(&set.id)));
    let is_dropped = |live: &&Live| !desired.objects.contains_key(&live.id) && is_working(live);
    let dropped: Vec<_> = going.iter().map(|set| set.live).filter(is_dropped).collect();
    let dropped: Vec<_> = dropped.into_iter().map(|live| (ScaleSetIdentity::of(live.tree()).url, live)).collect();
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
            has_listener: replaces.is_some_and(|(live, _)| listeners.has(&live.id)),
            controller: serving.controller(&item.manifest.id.namespace),
        }
    };
    assessment.sets().filter(|item| item.is_due).map(candidate).collect()
}

/// The working sets, the fleet's or not, whose pods meet a new level, LimitRange or quota. Those that change are judged
/// as they will be.
fn beside_new_rules<'a>(assessment: &Assessment<'a>) -> Vec<Candidate<'a>> {
    let Assessment { desired, snapshot, .. } = assessment;
    let changes_rules = |item: &&Item<'a>| {
        let level = |namespace: &Node| namespace.metadata().label(ENFORCED_LEVEL).to_owned();
        let keeps_level = item.manifest.id.is(Kind::NAMESPACE)
            && item.live.is_none_or(|live| level(live.tree()) == level(&item.outcome));
        item.is_due && !keeps_level
    };
    let namespaces: HashSet<_> =
        assessment.items.iter().filter(changes_rules).filter_map(|item| gated_namespace(&item.manifest.id)).collect();
    if namespaces.is_empty() {
        return Vec::new();
    }
    let (serving, listeners) = (Serving::after(desired, snapshot), snapshot.listeners().by_set());
    let candidate = |set: Set<'a>| {
        let (id, has_listener) = (&set.live.id, listeners.has(&set.id));
        let (controller, wanted) = (serving.controller(&id.namespace), desired.objects.get(id));
        let is_gated =
            namespaces.contains(id.namespace.as_str()) || controller.is_some_and(|(home, _)| namespaces.contains(home));
        let stays = wanted.is_some() || !assessment.is_going(id);
        let tree = wanted.map_or(set.live.tree(), |manifest| &manifest.tree);
        let replaces = Some((set.live, Stake::Everything));
        (is_gated && stays && set.is_in_service(has_listener)).then_some(Candidate {
            id,
            tree,
            replaces,
            has_listener,
            controller,
        })
    };
    snapshot.sets().filter_map(candidate).collect()
}
