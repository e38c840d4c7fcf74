//! An API server in memory: UIDs, resource versions, field managers, finalizers and dry runs.

use std::collections::BTreeMap;

use runner_fleet_cluster::api::{Answer, Error, Request, Verb};
use runner_fleet_cluster::live::Live;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::{Node, node};

use super::admission::{self, Admission};
use super::managed::{Managed, merge_patched};

/// The one field that this server does not know.
pub const MISSPELT: &str = "misspelt";
pub const START: &str = "2026-01-01T00:00:00Z";

#[derive(Default)]
pub struct Store {
    objects: BTreeMap<ObjectId, (Managed, Live)>,
    revision: u32,
    pub admission: Admission,
}

impl Store {
    pub fn get(&self, id: &ObjectId) -> Option<&Live> {
        self.objects.get(id).map(|(_, live)| live)
    }

    pub fn managed(&self, id: &ObjectId) -> Option<&Managed> {
        self.objects.get(id).map(|(managed, _)| managed)
    }

    pub fn all(&self) -> impl Iterator<Item = &Live> {
        self.objects.values().map(|(_, live)| live)
    }

    pub fn of(&self, kind: Kind<'_>) -> Vec<Live> {
        self.all().filter(|live| live.id.is(kind)).cloned().collect()
    }

    /// Every ClusterRoleBinding here is the controller's.
    pub fn controller_may_delete_sets(&self) -> bool {
        let has = |list: &Node, word: &str| list.items().iter().any(|own| own.text() == word);
        let roles = self.all().filter(|live| live.id.is(Kind::CLUSTER_BINDING));
        let roles =
            roles.filter_map(|binding| self.get(&Kind::CLUSTER_ROLE.id("", binding.tree()["roleRef"]["name"].text())));
        let mut rules = roles.flat_map(|role| role.tree()["rules"].items());
        rules.any(|rule| has(&rule["resources"], "autoscalingrunnersets") && has(&rule["verbs"], "delete"))
    }

    pub fn answer(&mut self, request: &Request, manager: &str) -> Answer {
        let id = &request.id;
        let shown = |live: &Live| {
            if !request.only_metadata || !id.is(Kind::SECRET) {
                return live.clone();
            }
            let mut tree = self.objects[&live.id].0.served();
            tree.remove(&["data"]);
            Live::read(tree).unwrap()
        };
        match &request.verb {
            Verb::Get => Ok(vec![shown(self.get(id).ok_or_else(|| gone(id))?)]),
            Verb::List(selector) => {
                let is_listed = |live: &&Live| {
                    let has_label = || match selector.split_once('=') {
                        Some((key, value)) => live.label(key) == value,
                        None => selector.is_empty() || !live.label(selector).is_empty(),
                    };
                    let is_there = id.namespace.is_empty() || id.namespace == live.id.namespace;
                    live.id.kind == id.kind && live.id.group == id.group && is_there && has_label()
                };
                Ok(self.all().filter(is_listed).map(shown).collect())
            }
            Verb::Create(review) if id.kind == "SubjectAccessReview" => {
                let mut review = review.clone();
                review.set(&["status", "allowed"], self.controller_may_delete_sets());
                Ok(vec![Live::read(review).unwrap()])
            }
            _ => self.write(request, manager),
        }
    }

    fn write(&mut self, request: &Request, manager: &str) -> Answer {
        let (id, old) = (&request.id, self.managed(&request.id).cloned());
        let conflict = || Err(Error::Conflict(format!("{id} has changed")));
        let differs = |body: &Node, field: &str| {
            body["metadata"].has(field)
                && old.as_ref().is_some_and(|old| old.tree["metadata"][field] != body["metadata"][field])
        };
        let is_creation = matches!((&request.verb, &old), (Verb::Create(_), _) | (Verb::Apply(_), None));
        if is_creation && id.is(arc::SET) && self.is_full_of_sets(&id.namespace) {
            return Err(Error::Forbidden(format!("{id} is forbidden: exceeded quota")));
        }
        let mut new = match (&request.verb, &old) {
            (_, Some(old)) => old.clone(),
            (Verb::Apply(manifest), None) if manifest["metadata"].has("uid") => return conflict(),
            (Verb::Apply(manifest) | Verb::Create(manifest), None) => Managed::empty(manifest),
            _ => return Err(gone(id)),
        };
        let body = match &request.verb {
            Verb::Create(_) if old.is_some() => return conflict(),
            Verb::Patch(patch) => merge_patched(&new.tree, patch),
            Verb::Delete { uid, resource_version } => {
                node!({"metadata": {"uid": uid, "resourceVersion": resource_version}})
            }
            _ => request.manifest().unwrap().clone(),
        };
        let namespace = Kind::NAMESPACE.id("", &id.namespace);
        if body["spec"].has(MISSPELT) {
            return Err(Error::Invalid(format!("{id}: .spec.{MISSPELT}: field not declared in schema")));
        } else if !id.namespace.is_empty() && self.get(&namespace).is_none() {
            return Err(gone(&namespace));
        } else if differs(&body, "resourceVersion") || differs(&body, "uid") {
            return conflict();
        }
        match &request.verb {
            Verb::Apply(_) => new.apply(&body, manager),
            Verb::Delete { .. } => new.tree.set(&["metadata", "deletionTimestamp"], START),
            _ => new.update(&body, manager),
        }
        if matches!(request.verb, Verb::Patch(_)) {
            new.tree.set(&["status"], &body["status"]);
        }
        if !matches!(request.verb, Verb::Delete { .. }) {
            self.admission.mutate(&mut new.tree, self.revision);
            self.admission.validate(&new.tree)?;
        }
        Ok(vec![self.save(new, old.as_ref(), request.is_dry_run)])
    }

    fn is_full_of_sets(&self, namespace: &str) -> bool {
        let there = |kind| self.all().filter(move |live| live.id.is(kind) && live.id.namespace == namespace);
        let mut limits =
            there(Kind::QUOTA).filter_map(|quota| quota.tree()["spec"]["hard"][admission::SETS].text().parse().ok());
        limits.any(|most: usize| there(arc::SET).count() >= most)
    }

    fn save(&mut self, mut new: Managed, old: Option<&Managed>, is_dry_run: bool) -> Live {
        if old != Some(&new) && !is_dry_run {
            // Version 1 is taken, as on a real server.
            self.revision += 2;
            new.tree.set(&["metadata", "resourceVersion"], self.revision.to_string());
            if old.is_none() {
                new.tree.set(&["metadata", "uid"], format!("uid-{}", self.revision));
                new.tree.set(&["metadata", "creationTimestamp"], START);
            }
            if old.is_none_or(|old| old.tree["spec"] != new.tree["spec"]) {
                new.tree.set(&["metadata", "generation"], self.revision);
            }
        }
        let live = Live::read(new.served()).unwrap();
        if is_dry_run {
            return live;
        } else if live.is_terminating() && live.finalizers().next().is_none() {
            self.objects.remove(&live.id);
        } else {
            self.objects.insert(live.id.clone(), (new, live.clone()));
        }
        live
    }
}

fn gone(id: &ObjectId) -> Error {
    Error::Gone(format!("{id} not found"))
}
