//! What a run asks the preflight: the sets that it changes, and what each would replace.

use super::assessment::{Assessment, Item};
use super::versions::Serving;
use crate::arc::ScaleSetIdentity;
use crate::cluster::live::Live;
use crate::cluster::preflight::{Candidate, Coming, Stake};
use crate::cluster::snapshot::by_set;
use crate::inspect::plan::{self, Action};

pub fn coming<'a>(assessment: &Assessment<'a>) -> Coming<'a> {
    let due = assessment.items.iter().filter(|item| item.is_due).map(|item| &item.manifest.id).collect();
    Coming { objects: &assessment.desired.objects, due }
}

pub fn candidates<'a>(assessment: &Assessment<'a>) -> Vec<Candidate<'a>> {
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
        // A runner that is renamed along with its `runs-on` is a new set, beside one that goes.
        (None, None) => {
            let url = ScaleSetIdentity::of(&item.manifest.tree).url;
            dropped.iter().find(|(own, _)| *own == url).map(|(_, live)| (*live, Stake::Everything))
        }
    };
    let candidate = |item: &Item<'a>| Candidate {
        id: &item.manifest.id,
        tree: &item.manifest.tree,
        replaces: replaced_by(item).filter(|(live, _)| is_working(live)),
        controller: serving.controller(&item.manifest.id.namespace),
    };
    assessment.sets().filter(|item| item.is_due).map(candidate).collect()
}
