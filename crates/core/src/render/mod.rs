//! From a [`Fleet`] to objects: one file a kind of object.

mod access;
mod agent;
mod config_map;
mod controller;
mod crds;
mod follow;
mod guard;
mod namespace;
mod object;
mod order;
mod own;
mod pod_monitor;
mod rbac;
mod scale_set;
mod secret;
mod size;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub use crds::{crd_kustomization, pinned_crd_versions};
pub use guard::covers;
pub use object::{Object, is_same_but_for_fleet, prune_last};
pub use order::{Stage, is_guard, order};

use crate::arc::{self, ScaleSetIdentity};
use crate::diagnostic::{Diagnostics, kind};
use crate::resolve::Fleet;

/// The objects of all the fleets, in the order in which to apply them.
///
/// What two fleets both make is made once if it is the same, and is an error if not.
pub fn objects(fleets: &Rc<[Fleet]>, diagnostics: &mut Diagnostics) -> Vec<Object> {
    let mut objects: Vec<Object> = Vec::new();
    let mut positions = HashMap::new();
    let (mut made, mut own) = (Vec::new(), Vec::new());
    for (position, fleet) in fleets.iter().enumerate() {
        let (namespaces, others) = own::objects(fleet, diagnostics).into_iter().partition(namespace::is_one);
        made.push((position, namespace::objects(fleet, namespaces, diagnostics)));
        own.push((position, others));
    }
    let generated = (0..fleets.len()).map(|position| (position, of_fleet(fleets, position)));
    let made = made.into_iter().chain(generated).chain(own);
    let made = made.flat_map(|(maker, objects)| objects.into_iter().map(move |object| (maker, object)));
    for (maker, object) in made {
        match positions.entry(object.id.clone()) {
            Entry::Vacant(vacant) => {
                vacant.insert(objects.len());
                objects.push(Object { makers: vec![maker], ..object });
            }
            Entry::Occupied(first) if object.is_own && !objects[*first.get()].is_own => {
                let message =
                    format!("{} is one that the fleet `{}` generates", object.id, objects[*first.get()].fleet);
                diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, "give yours another name"));
            }
            Entry::Occupied(first) if is_same_but_for_fleet(&objects[*first.get()].manifest(), &object.manifest()) => {
                objects[*first.get()].makers.push(maker);
            }
            Entry::Occupied(first) => {
                let first = &objects[*first.get()];
                let message = format!(
                    "{} is made twice, and differently: by the fleet `{}` and by the fleet `{}`",
                    object.id, first.fleet, object.fleet
                );
                let help = format!(
                    "make it the same in both, labels included, or rename one; the other is at {}",
                    first.origin
                );
                diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, help));
            }
        }
    }
    let runners = fleets.iter().flat_map(|fleet| &fleet.runners).filter(|runner| size::may_be_large(runner));
    let large: HashSet<_> = runners.map(|runner| arc::SET.id(&runner.namespace, &runner.name)).collect();
    let measured = objects.iter().filter(|object| object.stage != Stage::Sets || large.contains(&object.id));
    diagnostics.extend(measured.filter_map(size::check).take(1));
    follow::follow_names(fleets, &mut objects);
    objects.sort_by(|one, other| order(one.stage, &one.id).cmp(&order(other.stage, &other.id)));
    objects
}

/// Objects from several builds, each once and in order. Two that differ, or that adopt one scale set, are an error.
pub fn merged(mut objects: Vec<Object>, diagnostics: &mut Diagnostics) -> Vec<Object> {
    objects.sort_by(|one, other| order(one.stage, &one.id).cmp(&order(other.stage, &other.id)));
    let mut clash = |object: &Object, first: &Object, message: String| {
        let help = format!("give the command one of the two; the other is at {}", first.origin);
        diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, help));
    };
    objects.dedup_by(|object, first| {
        if object.id == first.id && !is_same_but_for_fleet(&first.manifest(), &object.manifest()) {
            clash(object, first, format!("{} is here twice, and differently", object.id));
        }
        object.id == first.id
    });
    let mut scale_sets = HashMap::new();
    for set in objects.iter().filter(|object| object.stage == Stage::Sets) {
        if let Some(first) = scale_sets.insert(ScaleSetIdentity::of(&set.manifest()), set) {
            clash(set, first, format!("{} and {} would adopt one scale set at GitHub", first.id, set.id));
        }
    }
    objects
}

fn of_fleet(fleets: &Rc<[Fleet]>, position: usize) -> Vec<Object> {
    let fleet = &fleets[position];
    let mut objects = controller::objects(fleet);
    objects.extend(pod_monitor::objects(fleet));
    objects.extend(guard::objects(fleet));
    objects.extend(access::objects(fleet));
    objects.extend(agent::objects(fleet));
    objects.extend(secret::objects(fleet));
    objects.extend(config_map::objects(fleet));
    objects.extend(scale_set::objects(fleets, position));
    objects
}
