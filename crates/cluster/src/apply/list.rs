//! All that a run still has to do, as data. The preview prints this list, and the executor runs nothing else.

use std::collections::BTreeMap;

use runner_fleet_core::kubernetes::ObjectId;

use crate::live::Live;
use crate::step::Step;

/// The cluster is read again after each entry, and the list is worked out anew.
pub enum Entry<'a> {
    Write(Vec<Step>),
    Await(Awaited<'a>),
}

pub enum Awaited<'a> {
    /// The dry run of this object, which was put off until what it needs is there.
    DryRun(&'a ObjectId),
    /// Secrets that an operator makes from objects of the fleet.
    Secrets(Vec<ObjectId>),
    /// The server's word that the controller may no longer delete sets.
    NarrowRole,
    /// The end of this pod. It can end and stay listed.
    OldController(&'a Live),
    /// The removal of all of these objects, with a phrase for them.
    AllGone(&'static str, Vec<&'a Live>),
    /// The removal of any of these sets, each of which keeps a wanted one waiting.
    AnyGone(Vec<&'a Live>),
}

#[derive(Default)]
pub struct List<'a> {
    pub entries: Vec<Entry<'a>>,
    /// What the list deletes, and what it waits for because that is being deleted already.
    pub removed: BTreeMap<&'a ObjectId, &'a Live>,
    /// Waits that matter only if a write follows them.
    conditions: Vec<Awaited<'a>>,
}

impl<'a> List<'a> {
    pub fn write(&mut self, steps: impl IntoIterator<Item = Step>) {
        let steps: Vec<_> = steps.into_iter().collect();
        if !steps.is_empty() {
            self.entries.extend(self.conditions.drain(..).map(Entry::Await));
            self.entries.push(Entry::Write(steps));
        }
    }

    pub fn delete(&mut self, objects: &[&'a Live]) {
        self.removed.extend(objects.iter().map(|live| (&live.id, *live)));
        self.write(objects.iter().filter(|live| !live.is_terminating()).map(|&live| Step::Delete(live.clone())));
    }

    /// No later write is made before `awaited`.
    pub fn require(&mut self, awaited: Awaited<'a>) {
        self.conditions.push(awaited);
    }

    pub fn await_removal(&mut self, what: &'static str, objects: Vec<&'a Live>) {
        if !objects.is_empty() {
            self.entries.push(Entry::Await(Awaited::AllGone(what, objects)));
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.entries.iter().flat_map(|entry| match entry {
            Entry::Write(steps) => steps.as_slice(),
            Entry::Await(_) => &[],
        })
    }
}
