//! Deletes a fleet in the one order that does not hang: sets, shared objects, the user's own, guard, controller.

mod decide;
mod others;

use jiff::Timestamp;

use super::client::Cluster;
use super::error::Error;
use super::executor::{Ending, Executor};
use super::snapshot::Snapshot;
use super::survey::{ARC_KINDS, Survey, namespaces_of};
use crate::kubernetes::Kind;
use crate::pipeline::Rendered;
use crate::render::{Object, Stage, is_guard};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Sets,
    Shared,
    Own,
    Guard,
    Controller,
}

impl Phase {
    const ALL: [(Self, &str); 5] = [
        (Self::Sets, "Delete the sets, and wait until the controller has removed them from GitHub"),
        (Self::Shared, "Delete the shared objects that no other set needs"),
        (Self::Own, "Delete your own objects, but for volume claims and what another set needs"),
        (Self::Guard, "Delete the guard, unless another fleet of this name has it too"),
        (Self::Controller, "Delete the controller, unless other sets need it"),
    ];

    fn of(object: &Object) -> Option<Self> {
        match object.stage {
            Stage::Sets => Some(Self::Sets),
            Stage::Shared if object.is_own => Some(Self::Own),
            Stage::Shared => Some(Self::Shared),
            Stage::Controller if is_guard(&object.id) => Some(Self::Guard),
            Stage::Controller => Some(Self::Controller),
            Stage::Namespaces => None,
        }
    }

    /// In the order of deletion: the reverse of applying.
    fn objects(self, rendered: &Rendered) -> impl Iterator<Item = &Object> {
        rendered.objects.iter().rev().filter(move |object| Self::of(object) == Some(self))
    }
}

/// What [`run`] would do. It needs no cluster.
pub fn steps(rendered: &Rendered) -> String {
    let phases = Phase::ALL.iter().filter(|(phase, _)| phase.objects(rendered).next().is_some());
    let mut text = String::new();
    for (number, (phase, title)) in (1..).zip(phases) {
        text += &format!("{number}. {title}:\n");
        phase.objects(rendered).for_each(|object| text += &format!("     {}\n", object.id));
    }
    text + "Namespaces and CRDs are never deleted.\n"
}

pub fn run(executor: &Executor<'_>, rendered: &Rendered) -> Result<Ending, Error> {
    executor.run(
        |cluster| read(cluster, rendered),
        |snapshot, made| decide::next(rendered, snapshot, made, Timestamp::now()),
    )
}

fn read(cluster: &Cluster, rendered: &Rendered) -> Result<Snapshot, Error> {
    let (mut survey, mut namespaces) = (Survey::new(cluster), namespaces_of(&rendered.fleets));
    namespaces.extend(Phase::Own.objects(rendered).map(|object| object.id.namespace.as_str()));
    for kind in ARC_KINDS.into_iter().chain([Kind::DEPLOYMENT]) {
        survey.list_widely(kind, &namespaces)?;
    }
    for kind in [Kind::ACCOUNT, Kind::BINDING, Kind::ROLE, Kind::CONFIG_MAP, Kind::SECRET] {
        survey.list(kind, &namespaces)?;
    }
    let objects = rendered.objects.iter().filter(|object| Phase::of(object).is_some());
    survey.find(objects.map(|object| (object.kind(), &object.id)))?;
    Ok(survey.snapshot)
}
