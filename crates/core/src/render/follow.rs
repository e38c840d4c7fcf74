//! Makes references follow the names that kustomize gives: to what a fleet makes, and to the objects beside it.
//!
//! kustomize does the same for the fields that it knows, when the build ends, and only then adds a generator's hash.
//! It knows none in a job template, an argument or a listener, which is in another namespace than its set.

use std::rc::Rc;

use super::object::{Body, Object};
use crate::api::key as ours;
use crate::arc::{self, key};
use crate::kubernetes::Kind;
use crate::references::{self, CLASSES, Holder, Purpose, TABLE};
use crate::resolve::{Fleet, JOB_TEMPLATE, Renamed, Target};
use crate::view::{Binding, Subject};
use crate::yaml::{self, Node, Style};

pub(super) fn follow_names(fleets: &Rc<[Fleet]>, objects: &mut [Object]) {
    // The fleets of a run have the same objects beside them.
    let Some(beside) = fleets.first().map(|fleet| &fleet.kustomized.beside) else { return };
    if beside.is_empty() && fleets.iter().all(|fleet| fleet.kustomized.affixes.is_empty()) {
        return;
    }
    let mut names = Renamed::clone(beside);
    for object in objects.iter() {
        let secret = if object.is_own { references::secret_named_after(&object.manifest()) } else { None };
        for id in secret.into_iter().chain([object.id.clone()]) {
            for affixes in object.makers.iter().map(|maker| fleets[*maker].kustomized.affixes.clone()) {
                names.add([&*object.plain_name], Target { id: id.clone(), affixes, generated: None, is_hashed: false });
            }
        }
    }
    let names = Rc::new(names);
    for object in objects {
        let Some(&maker) = object.makers.first() else { continue };
        let (fleets, names, id, is_own) = (fleets.clone(), names.clone(), object.id.clone(), object.is_own);
        let body = std::mem::replace(&mut object.body, Body::Made(Node::default()));
        object.body = Body::OnDemand(Box::new(move || {
            let (mut manifest, follower) = (body.manifest(), Follower { fleet: &fleets[maker], names: &names });
            if is_own {
                follower.selectors(&mut manifest, &id.namespace);
            } else {
                follower.object(&mut manifest, &id.namespace);
            }
            manifest
        }));
    }
}

struct Follower<'a> {
    fleet: &'a Fleet,
    names: &'a Renamed,
}

impl Follower<'_> {
    fn name(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Option<&str> {
        Some(&self.names.find(kind, namespace, name, &self.fleet.kustomized.affixes)?.id.name)
    }

    fn at(&self, node: &mut Node, path: &[&str], kind: Kind<'_>, namespace: &str) {
        node.change(path, &mut |name| {
            let followed =
                self.name(kind, namespace, name.text()).map(|followed| Node::from(followed).at(&name.origin));
            name.set(&[], followed);
        });
    }

    fn object(&self, manifest: &mut Node, namespace: &str) {
        let before = manifest.clone();
        let mut pod = |path: &[&str]| manifest.change(path, &mut |spec| self.pod(spec, namespace));
        match Kind::of(&before) {
            arc::SET => self.set(manifest, namespace),
            Kind::CRON_JOB => pod(&["spec", "jobTemplate", "spec", "template", "spec"]),
            Kind::DEPLOYMENT => {
                pod(&["spec", "template", "spec"]);
                self.at(manifest, &["metadata", "labels", key::CONTROLLER_ACCOUNT], Kind::ACCOUNT, namespace);
                let arguments = ["spec", "template", "spec", "containers", "*", "args", "*"];
                manifest.change(&arguments, &mut |argument| {
                    let secret = argument.text().strip_prefix(arc::PULL_SECRET_FLAG);
                    let secret = secret.and_then(|name| self.name(Kind::SECRET, namespace, name));
                    argument.set(&[], secret.map(|name| format!("{}{name}", arc::PULL_SECRET_FLAG)));
                });
            }
            Kind::BINDING | Kind::CLUSTER_BINDING => {
                let is_role = Binding(&before).role_ref().0.kind().text() == Kind::ROLE.name;
                let role = if is_role { Kind::ROLE } else { Kind::CLUSTER_ROLE };
                self.at(manifest, &["roleRef", "name"], role, namespace);
                manifest.change(&["subjects", "*"], &mut |subject| {
                    let namespace = Subject(subject).namespace().clone();
                    self.at(subject, &["name"], Kind::ACCOUNT, namespace.text());
                });
            }
            Kind::POLICY_BINDING => self.at(manifest, &["spec", "policyName"], Kind::POLICY, ""),
            Kind::CONFIG_MAP => manifest.change(&["data", JOB_TEMPLATE.1], &mut |file| {
                for mut template in references::documents(file) {
                    template.change(&["spec"], &mut |spec| self.pod(spec, namespace));
                    *file = yaml::to_yaml(&template, Style::Manifest).into();
                }
            }),
            _ => {}
        }
    }

    fn set(&self, manifest: &mut Node, namespace: &str) {
        let before = manifest.clone();
        // A Role and its binding have one name, in one annotation.
        let is_repeat = |kind, path: &[&str]| kind == Kind::BINDING && path == [ours::MANAGER_ROLE];
        for reference in TABLE.iter().filter(|row| row.purpose != Purpose::Pod && !is_repeat(row.kind, row.path)) {
            let section = Holder::SET.section(reference.purpose).unwrap_or_default();
            if !reference.names(before.dig(section)).is_empty() {
                self.at(manifest, &[section, reference.path].concat(), reference.kind, namespace);
            }
        }
        self.at(manifest, &["metadata", "labels", key::SET_NAME], arc::SET, namespace);
        manifest.change(&["spec", "template", "spec"], &mut |spec| self.pod(spec, namespace));
        let beside_controller = &self.fleet.controller.namespace;
        manifest.change(&["spec", "listenerTemplate", "spec"], &mut |spec| self.pod(spec, beside_controller));
    }

    fn pod(&self, spec: &mut Node, namespace: &str) {
        for reference in TABLE.iter().chain(CLASSES).filter(|reference| reference.purpose == Purpose::Pod) {
            self.at(spec, reference.path, reference.kind, namespace);
        }
    }

    /// In the user's `objects` kustomize follows the names. This is for selectors, which find a set's pods by its name.
    fn selectors(&self, node: &mut Node, namespace: &str) {
        let mut follow = |name: &mut Node| {
            let affixes = &self.fleet.kustomized.affixes;
            // One for listeners is in the controller's namespace, away from the set.
            let anywhere = || self.names.all(arc::SET, name.text()).find(|set| set.affixes == *affixes);
            let set = self.names.find(arc::SET, namespace, name.text(), affixes).or_else(anywhere);
            name.set(&[], set.map(|set| set.id.name.as_str()));
        };
        node.change(&[key::SET_NAME], &mut follow);
        if node["key"].text() == key::SET_NAME {
            node.change(&["values", "*"], &mut follow);
        }
        for child in node.children_mut() {
            self.selectors(child, namespace);
        }
    }
}
