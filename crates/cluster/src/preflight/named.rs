//! The Secrets, ConfigMaps and accounts that a set names must exist, or be on their way.

use std::collections::{BTreeSet, HashMap, HashSet};

use runner_fleet_core::arc::{self, credentials, credentials_of};
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::references;
use runner_fleet_core::view::{Contents, PodFields, SetSpec};
use runner_fleet_core::yaml::Node;

use super::{Candidate, Coming, Flaw, Part, Report};
use crate::api::{Cluster, Error, Request};
use crate::live::Live;
use crate::snapshot::Snapshot;
use crate::survey::Survey;

const CHECKED: [Kind<'_>; 3] = [Kind::SECRET, Kind::CONFIG_MAP, Kind::ACCOUNT];

/// What the sets will find around them.
pub struct Surroundings<'a> {
    pub coming: &'a Coming<'a>,
    snapshot: Snapshot,
    /// The Secrets that an operator makes from an object of the fleet, each with that object.
    ordered: HashMap<ObjectId, &'a ObjectId>,
}

impl<'a> Surroundings<'a> {
    pub fn read(cluster: &Cluster<'_>, candidates: &[Candidate<'_>], coming: &'a Coming<'a>) -> Result<Self, Error> {
        let ordered = coming
            .objects
            .values()
            .filter_map(|manifest| Some((references::ordered_secret(&manifest.tree)?, &manifest.id)))
            .collect();
        let (mut survey, mut own) = (Survey::new(cluster), Self { coming, snapshot: Snapshot::default(), ordered });
        let credentials: HashSet<_> =
            candidates.iter().filter_map(|candidate| credentials_of(candidate.tree)).collect();
        let mut asked = BTreeSet::new();
        // A job template is in a ConfigMap, and names further objects.
        for _ in 0..2 {
            let named = candidates.iter().flat_map(|candidate| own.needs(candidate)).map(|(id, _)| id);
            let new = named.filter(|id| !coming.objects.contains_key(id) && asked.insert(id.clone()));
            let request = |id: ObjectId| {
                let request = Request::get(CHECKED.into_iter().find(|kind| id.is(*kind))?, &id);
                Some(if credentials.contains(&id) { request.whole() } else { request })
            };
            survey.find_if_allowed(&new.filter_map(request).collect::<Vec<_>>())?;
            own.snapshot = survey.snapshot.clone();
        }
        Ok(own)
    }

    /// The object as it will be.
    pub fn get(&self, id: &ObjectId) -> Option<&Node> {
        self.coming.objects.get(id).map(|manifest| &manifest.tree).or_else(|| Some(self.snapshot.get(id)?.tree()))
    }

    /// The ConfigMap with the template that the container hooks make job pods from, and the template's key.
    pub fn job_config_map<'c>(&self, candidate: &Candidate<'c>) -> Option<(&Node, &'c str)> {
        let (config_map, file) = references::job_template_of(SetSpec::of(candidate.tree).pod().spec().0)?;
        Some((self.get(&Kind::CONFIG_MAP.id(&candidate.id.namespace, config_map))?, file))
    }

    pub fn job_template(&self, candidate: &Candidate<'_>) -> Option<Node> {
        let (config_map, file) = self.job_config_map(candidate)?;
        references::documents(&Contents(config_map).data()[file]).pop()
    }

    fn needs(&self, candidate: &Candidate<'_>) -> Vec<(ObjectId, Part)> {
        let (spec, namespace) = (&candidate.tree["spec"], candidate.id.namespace.as_str());
        let mut needs: Vec<_> = references::of_connection(candidate.tree).map(|id| (id, Part::Listener)).collect();
        let job = self.job_template(candidate).unwrap_or_default();
        let listener = candidate.controller.map(|(home, _)| ("listenerTemplate", home, Part::Listener));
        for (field, namespace, part) in listener.into_iter().chain([("template", namespace, Part::Runners)]) {
            // A missing pull Secret does no harm if the image is public. A working set that already names this Secret
            // proves that.
            let before = candidate.replaces.map_or(Node::ABSENT, |(live, _)| &live.tree()["spec"][field]["spec"]);
            let pulls_with = |id: &ObjectId| {
                let mut secrets = PodFields(before).image_pull_secrets().items().iter();
                id.is(Kind::SECRET) && secrets.any(|secret| secret["name"].text() == id.name)
            };
            let named = references::required_by_pod(&spec[field]["spec"], namespace);
            needs.extend(named.map(|id| if pulls_with(&id) { (id, Part::Doubtful) } else { (id, part) }));
        }
        needs.extend(references::required_by_pod(&job["spec"], namespace).map(|id| (id, Part::Runners)));
        let mut seen = HashSet::new();
        needs.retain(|(id, _)| CHECKED.iter().any(|kind| id.is(*kind)) && seen.insert(id.clone()));
        // Kubernetes makes this one in every namespace.
        needs.retain(|(id, _)| !(id.is(Kind::ACCOUNT) && id.name == "default"));
        needs
    }

    pub(super) fn check<'c>(&self, candidate: &'c Candidate<'c>, report: &mut Report<'c>) {
        for (id, part) in self.needs(candidate) {
            let message = match self.get(&id) {
                Some(object) => match flaw_in(candidate, &id, object) {
                    Some(flaw) => Message::new(format!("{id} {flaw}"), format!("correct the {}", id.kind)),
                    None => continue,
                },
                None if !self.snapshot.lacks(&id) => {
                    let (kind, namespace) = (&id.kind, &id.namespace);
                    report.unchecked.insert(format!("the {kind}s in {namespace}, which this account may not read"));
                    continue;
                }
                None if self.ordered.contains_key(&id) => {
                    report.awaited.push((candidate, id));
                    continue;
                }
                None => Message::new(
                    format!("{id} does not exist"),
                    format!("create the {}, or add it to the fleet", id.kind),
                ),
            };
            // The run may be about to put it right.
            let is_reordered = self.ordered.get(&id).is_some_and(|order| self.coming.due.contains(order));
            let part = if is_reordered { Part::Doubtful } else { part };
            let needs_it = |(live, _): (&Live, _)| references::of_connection(live.tree()).any(|needed| needed == id);
            let is_old = !candidate.has_listener && candidate.replaces.is_some_and(needs_it);
            report.flaws.push((candidate, Flaw { part, is_old, message }));
        }
    }
}

fn flaw_in(candidate: &Candidate<'_>, id: &ObjectId, object: &Node) -> Option<String> {
    if credentials_of(candidate.tree).as_ref() == Some(id) {
        return credentials::flaw(Contents(object).data());
    }
    arc::missing_certificate(candidate.tree, id, object).map(|key| format!("has no key `{key}`"))
}
