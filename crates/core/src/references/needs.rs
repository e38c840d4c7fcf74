//! All that some sets and runners need, also by way of other objects.

use std::collections::HashMap;

use super::Purpose;
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::diagnostic::Diagnostics;
use crate::kubernetes::{Kind, ObjectId};
use crate::view::{Binding, Contents, PodTemplate, Subject};
use crate::yaml::{self, Dialect, Node};

/// Each needed object, with one holder that needs it.
pub struct Needs(HashMap<ObjectId, ObjectId>);

impl Needs {
    /// `objects` are all that exist around the `holders`. Through those, a job template needs its pod's account, an
    /// account its bindings, a binding its role, and anything its owner.
    pub fn of<'a>(holders: impl IntoIterator<Item = &'a Node>, objects: impl IntoIterator<Item = &'a Node>) -> Self {
        let objects: HashMap<_, _> = objects.into_iter().map(|object| (ObjectId::of(object), object)).collect();
        let bindings = Bindings::among(&objects);
        let mut needs = HashMap::new();
        for holder in holders {
            let id = ObjectId::of(holder);
            let named = super::of(holder);
            // A set that names no manager Role lives on whichever one its namespace has.
            let is_unmanaged = id.is(arc::SET) && named.iter().all(|(_, purpose)| *purpose != Purpose::Manager);
            let mut pending: Vec<_> = named.into_iter().map(|(needed, _)| needed).collect();
            if is_unmanaged {
                pending.extend(bindings.managers.get(id.namespace.as_str()).into_iter().flatten().cloned());
            }
            while let Some(needed) = pending.pop() {
                if needs.contains_key(&needed) {
                    continue;
                }
                pending.extend(objects.get(&needed).into_iter().flat_map(|object| named_by(&needed, object)));
                pending.extend(bindings.of_account.get(&needed).into_iter().flatten().cloned());
                needs.insert(needed, id.clone());
            }
        }
        Self(needs)
    }

    pub fn user_of(&self, id: &ObjectId) -> Option<&ObjectId> {
        self.0.get(id)
    }

    /// Adds what `object`, which stays, names: a binding its role, for one.
    pub fn keep(&mut self, object: &Node) {
        let id = ObjectId::of(object);
        for needed in named_by(&id, object) {
            self.0.entry(needed).or_insert_with(|| id.clone());
        }
    }
}

#[derive(Default)]
struct Bindings<'a> {
    of_account: HashMap<ObjectId, Vec<ObjectId>>,
    /// By namespace.
    managers: HashMap<&'a str, Vec<ObjectId>>,
}

impl<'a> Bindings<'a> {
    fn among(objects: &'a HashMap<ObjectId, &Node>) -> Self {
        let mut bindings = Self::default();
        for (id, binding) in objects.iter().filter(|(id, _)| id.is_binding()) {
            let subjects = Binding(binding).subjects().items().iter().map(Subject);
            for account in subjects.filter(|who| who.kind().text() == Kind::ACCOUNT.name) {
                let account =
                    Kind::ACCOUNT.id(account.namespace().as_str().unwrap_or(&id.namespace), account.name().text());
                bindings.of_account.entry(account).or_default().push(id.clone());
            }
            if binding.metadata().label(key::COMPONENT) == ours::MANAGER_COMPONENT {
                bindings.managers.entry(&id.namespace).or_default().push(id.clone());
            }
        }
        bindings
    }
}

fn named_by(id: &ObjectId, object: &Node) -> Vec<ObjectId> {
    let beside = |kind: Kind<'_>, name: &Node| kind.id(&id.namespace, name.text());
    let owners = object.metadata().owners().items().iter();
    let mut named: Vec<_> = owners.map(|owner| beside(Kind::of(owner), &owner["name"])).collect();
    if id.is_binding() {
        named.push(super::role_of(id, object));
    } else if id.is(Kind::ACCOUNT) {
        named.extend(object["imagePullSecrets"].items().iter().map(|secret| beside(Kind::SECRET, &secret["name"])));
    } else if id.is(Kind::CONFIG_MAP) {
        for template in Contents(object).data().values().flat_map(documents) {
            named.extend(super::of_pod(PodTemplate(&template).spec().0, &id.namespace));
        }
    }
    named
}

/// A file that is not YAML is no template for job pods: the hooks could not read it either.
pub fn documents(file: &Node) -> Vec<Node> {
    yaml::parse_file("", file.text().as_bytes(), Dialect::Helm, &mut Diagnostics::default()).unwrap_or_default()
}
