use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::api::key as ours;
use crate::arc::{self, key};
use crate::kubernetes::{Kind, ObjectId, without_hash};
use crate::references::{self, Holder, TABLE};
use crate::resolve::{BuiltIn, Pod, PodRole, Set};
use crate::rules::rendered::label;
use crate::rules::{Manifests, Report, rule};
use crate::yaml::Node;

rule! {
    /// A set, a job template or the controller names an object that is there only under another name or in another
    /// namespace, or one that the fleet made and that is gone. A name that is nowhere in the manifests is taken for an
    /// object that the cluster has.
    ///
    /// ```yaml kustomization
    /// generators: [fleet.yaml]
    /// namePrefix: dev-
    /// ```
    "dangling-reference", Error, Manifests
}

const FOLLOW: &str =
    "add `components: [function-config]`, a folder that `runner-fleet init` writes, so that the name follows";
const RENDER_LAST: &str = "kustomize cannot rename it here: list the fleet under `resources`, and \
    `function-config/render` under this kustomization's `transformers`";

fn check(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    let with_more = manifests.objects.iter().filter(|(id, _)| !id.is(arc::SET));
    let fleets_with_more = with_more.filter_map(|(_, manifest)| label(manifest, ours::FLEET).as_str()).collect();
    let by_kind = manifests.objects.keys().into_group_map_by(|id| id.kind.as_str());
    let mut judge = Judge { manifests, by_kind, fleets_with_more, seen: HashSet::new(), report };
    for (set, manifest) in &manifests.sets {
        for reference in TABLE {
            let section = Holder::SET.section(reference.purpose).unwrap_or_default();
            for name in reference.names(manifest.dig(section)) {
                judge.name(reference.kind.id(&set.namespace, name.text()), name, manifest, FOLLOW);
            }
        }
        judge.text_of(set, manifest);
    }
    for (pod, deployment) in manifests.workloads(PodRole::Controller) {
        let arguments = pod.containers.iter().flat_map(|container| container.fields().args().items());
        let pulled_with: Vec<_> = references::names_in_pod(&pod.fields, Kind::SECRET).map(Node::text).collect();
        for (argument, name) in
            arguments.filter_map(|argument| Some((argument, argument.text().strip_prefix(arc::PULL_SECRET_FLAG)?)))
        {
            if label(deployment, ours::FLEET).as_str().is_some() && !pulled_with.contains(&name) {
                judge.report.at(
                    &argument.origin,
                    format!("the Secret `{name}` has been renamed, but not in this flag"),
                    RENDER_LAST,
                );
            }
        }
    }
}

struct Judge<'a, 'r> {
    manifests: &'a Manifests<'a>,
    by_kind: HashMap<&'a str, Vec<&'a ObjectId>>,
    /// The fleets of which there is more here than sets.
    fleets_with_more: HashSet<&'a str>,
    seen: HashSet<ObjectId>,
    report: &'a mut Report<'r>,
}

impl Judge<'_, '_> {
    /// The job template and the listener, which kustomize does not look into.
    fn text_of(&mut self, set: &Set, manifest: &Node) {
        let controller = self.manifests.controller_for(&set.namespace);
        let listener = controller.map(|(_, deployment)| (&set.listener, deployment.metadata().namespace().text()));
        let pods: Vec<(&Pod, &str)> = set.job.iter().map(|job| (job, set.namespace.as_str())).chain(listener).collect();
        for (pod, namespace) in pods {
            for (reference, name) in pod.named() {
                self.name(reference.kind.id(namespace, name.text()), name, manifest, RENDER_LAST);
            }
        }
    }

    fn name(&mut self, id: ObjectId, name: &Node, set: &Node, help: &str) {
        if self.manifests.objects.contains_key(&id) || !self.seen.insert(id.clone()) {
            return;
        }
        let origin = name.origin.or(&set.origin);
        let of_kind = || {
            self.by_kind.get(id.kind.as_str()).into_iter().flatten().copied().filter(|other| other.group == id.group)
        };
        let renamed = |other: &&ObjectId| other.name != id.name && is_renamed(&id.name, &other.name, set);
        if let Some(other) = of_kind().filter(|other| other.namespace == id.namespace).find(renamed) {
            self.report.at(origin, format!("this names {id}, which is now `{}`", other.name), help);
        } else if let Some(other) = of_kind().find(|other| {
            other.namespace.is_empty() && is_renamed(&id.name, &other.name, set)
                || without_hash(&other.name) != other.name && renamed(other)
        }) {
            let help = format!("give it `namespace: {}`", id.namespace);
            self.report.at(origin, format!("this names {id}, and there is only {other}"), help);
        } else if self.is_made_by_fleet(&id, set) {
            self.report.at(
                origin,
                format!("this names {id}, which the fleet makes and which is not here"),
                "keep all of a fleet's objects together, under their names",
            );
        }
    }

    fn is_made_by_fleet(&self, id: &ObjectId, set: &Node) -> bool {
        if !self.manifests.fleets.is_empty() {
            return self.manifests.made.contains(&(&id.kind, &id.name));
        }
        let fleet = label(set, ours::FLEET).text();
        let is_file = ["job", "dind"]
            .iter()
            .any(|purpose| id.is(Kind::CONFIG_MAP) && id.name.starts_with(&format!("{fleet}-{purpose}-")));
        let is_account = BuiltIn::ACCOUNTS.iter().any(|account| id.is(Kind::ACCOUNT) && id.name == account.name(fleet));
        self.fleets_with_more.contains(fleet) && (is_file || is_account || id.is(Kind::ROLE) || id.is(Kind::BINDING))
    }
}

/// Whether `now` is `name` with a hash, or with the outer prefixes and suffixes that `set` has.
fn is_renamed(name: &str, now: &str, set: &Node) -> bool {
    let (prefix, suffix) = set
        .metadata()
        .name()
        .text()
        .split_once(label(set, key::NAME).text())
        .filter(|_| label(set, key::NAME).as_str().is_some())
        .unwrap_or_default();
    [now, without_hash(now)].iter().any(|now| {
        now.match_indices(name)
            .any(|(at, _)| prefix.starts_with(&now[..at]) && suffix.ends_with(&now[at + name.len()..]))
    })
}
